/* Which source takes each turn: hash() and taken() of tfdsname-mix(7). The order is a promise to
 * users, so no result here may ever change. */
#ifndef TN_MIX_TURNS_H
#define TN_MIX_TURNS_H

#include "shard/share.h"

/* The hash of the values behind `h`, and then `value`. That of no values is 0. */
static inline uint64_t tn_hash(uint64_t h, uint64_t value)
{
    uint64_t state = h + value;
    return tn_splitmix64(&state);
}

/* What keeps the uses of a seed apart. */
typedef enum {
    TN_FOR_TURNS,
    TN_FOR_ROWS,
    TN_FOR_WINDOWS,
    TN_FOR_LANES,
    TN_FOR_EXCLUDED
} tn_purpose;

static inline uint64_t tn_key(uint64_t seed, tn_purpose purpose, uint64_t value)
{
    return tn_hash(tn_hash(tn_hash(0, seed), purpose), value);
}

/* On many processors, a division of 32 bits is three times as fast as one of 64. */
static inline uint64_t tn_divide(uint64_t a, uint64_t b, uint64_t *rest)
{
    uint64_t quotient = (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
    *rest = a - quotient * b;
    return quotient;
}

typedef struct {
    size_t source;
    uint64_t weight;
} tn_weight;

/* The weights that are in force from a position on. */
typedef struct {
    uint64_t from;
    size_t count;
    tn_weight *weights;  /* those above 0, by source, in their lowest terms */
    struct tn_cut *cuts; /* one before each weight but the first */
} tn_phase;

void tn_phase_cut(tn_phase *phase, uint64_t seed);
void tn_phase_clear(tn_phase *phase);

bool tn_phase_has(const tn_phase *phase, size_t source);

/* How many of the first `turns` a source takes. */
uint64_t tn_taken(const tn_phase *phase, size_t source, uint64_t turns);

/* The source that takes a turn, and how many it has taken before. */
size_t tn_taker(const tn_phase *phase, uint64_t turn, uint64_t *taken);

/* For each turn from `start` up to `stop`, adds `sign` to the count of the source that takes it. */
void tn_tally(const tn_phase *phase, uint64_t start, uint64_t stop, int sign, uint64_t *counts);

#endif
