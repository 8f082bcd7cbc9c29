/* Brace ranges, as bash and WebDataset read them. */
#include "base/number.h"
#include "pattern/pattern.h"

#define MOST UINT64_C(4000000000000000000) /* so that two ends and their distance fit int64_t */

typedef struct {
    int64_t value;
    size_t length;
    bool padded;
    bool too_large;
} range_end;

static range_end read_end(const char *at, bool is_letter)
{
    if (is_letter)
        return (range_end){.value = g_ascii_isupper(*at) ? *at - 'A' : *at - 'a' + 26,
                           .length = g_ascii_isalpha(*at) != 0};
    const char *digits = at + (*at == '-');
    const char *end = tn_skip_digits(digits);
    uint64_t size = tn_number(digits, end);
    int64_t value = (int64_t)MIN(size, MOST);
    return (range_end){*at == '-' ? -value : value, end > digits ? (size_t)(end - at) : 0,
                       *digits == '0' && end - digits > 1, size > MOST};
}

size_t tn_range_parse(const char *text, const char *closer, tn_range *range)
{
    bool is_letters = g_ascii_isalpha(*text);
    range_end first = read_end(text, is_letters);
    const char *at = text + first.length;
    if (!first.length || strncmp(at, "..", 2) != 0)
        return 0;
    range_end last = read_end(at + 2, is_letters);
    at += 2 + last.length;
    range_end step = {.value = 1, .length = 1};
    if (strncmp(at, "..", 2) == 0) {
        step = read_end(at + 2, false);
        at += 2 + step.length;
    }
    if (!last.length || !step.length || strncmp(at, closer, strlen(closer)) != 0)
        return 0;

    int64_t stride = MAX(ABS(step.value), 1);
    *range = (tn_range){
        .first = first.value,
        .step = last.value < first.value ? -stride : stride,
        .count = first.too_large || last.too_large || step.too_large
                     ? UINT64_MAX
                     : (uint64_t)(ABS(last.value - first.value) / stride) + 1,
        .width = first.padded || last.padded ? (uint32_t)MAX(first.length, last.length) : 0,
        .is_letters = is_letters,
    };
    return (size_t)(at - text) + strlen(closer);
}
