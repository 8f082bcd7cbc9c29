/* A stamp is a 64-bit hash of some facts, which shows whether one of them has changed. */
#ifndef TN_BASE_STAMP_H
#define TN_BASE_STAMP_H

#include <stdint.h>

static inline uint64_t tn_stamp_number(uint64_t stamp, uint64_t number)
{
    stamp = (stamp ^ number) * 0x9e3779b97f4a7c15U + 1;
    return stamp ^ stamp >> 32;
}

/* `text` may be NULL. */
static inline uint64_t tn_stamp_text(uint64_t stamp, const char *text)
{
    for (; text && *text; text++)
        stamp = tn_stamp_number(stamp, (unsigned char)*text);
    return tn_stamp_number(stamp, 0);
}

#endif
