/* Decimal numbers, and arithmetic that stops at UINT64_MAX instead of wrapping. */
#ifndef TN_BASE_NUMBER_H
#define TN_BASE_NUMBER_H

#include <inttypes.h>
#include <stdbool.h>

#include "base/text.h"

static inline uint64_t tn_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t tn_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline bool tn_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline const char *tn_skip_digits(const char *at)
{
    while (tn_is_digit(*at))
        at++;
    return at;
}

/* The value of the digits from `at` to `end`. */
static inline uint64_t tn_number(const char *at, const char *end)
{
    uint64_t value = 0;
    for (; at < end; at++)
        value = tn_add(tn_multiply(value, 10), (uint64_t)(*at - '0'));
    return value;
}

static inline int tn_digit_count(uint64_t value)
{
    int count = 1;
    for (; value >= 10; value /= 10)
        count++;
    return count;
}

/* Puts `value`, padded with zeros to `width`. */
static inline void tn_put_number(tn_buffer *buffer, uint64_t value, int width)
{
    char digits[20];
    int count = 0;
    do
        digits[sizeof digits - (size_t)++count] = (char)('0' + value % 10);
    while (value /= 10);
    for (; width > count; width--)
        tn_put(buffer, "0", 1);
    tn_put(buffer, digits + sizeof digits - count, (size_t)count);
}

static inline int tn_order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

#endif
