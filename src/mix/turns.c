#include "mix/turns.h"

/* A cut of some sources in two parts. The light part takes one turn of each round. */
struct tn_cut {
    uint64_t light, total;
    uint64_t key;
    bool is_first_light;
};

static size_t middle_of(size_t first, size_t end)
{
    return first + (end - first + 1) / 2;
}

/* Gives the weight of these sources. */
static uint64_t cut(tn_phase *phase, uint64_t seed, size_t first, size_t end)
{
    if (end - first == 1)
        return phase->weights[first].weight;
    size_t middle = middle_of(first, end);
    uint64_t before = cut(phase, seed, first, middle);
    uint64_t after = cut(phase, seed, middle, end);
    phase->cuts[middle] =
        (struct tn_cut){MIN(before, after), before + after,
                        tn_key(seed, TN_FOR_TURNS, phase->weights[middle].source), before <= after};
    return before + after;
}

void tn_phase_cut(tn_phase *phase, uint64_t seed)
{
    phase->cuts = g_new(struct tn_cut, phase->count);
    cut(phase, seed, 0, phase->count);
}

void tn_phase_clear(tn_phase *phase)
{
    g_free(phase->weights);
    g_free(phase->cuts);
}

/* How many of the turns before `turn` the light part takes, and whether it takes that one. */
static inline uint64_t light_turns(const struct tn_cut *cut, uint64_t turn, bool *is_light)
{
    unsigned __int128 product = (unsigned __int128)turn * cut->light;
    uint64_t rest;
    uint64_t round;
    if (product >> 64) {
        round = (uint64_t)(product / cut->total);
        rest = (uint64_t)product - round * cut->total;
    } else {
        round = tn_divide((uint64_t)product, cut->total, &rest);
    }
    /* The remainder gives the round's first turn and its end as distances from this turn. */
    uint64_t unused;
    uint64_t since_first = tn_divide(rest, cut->light, &unused);
    uint64_t until_end = tn_divide(cut->total - rest - 1, cut->light, &unused) + 1;
    uint64_t chosen = tn_hash(cut->key, round) % (since_first + until_end);
    *is_light = chosen == since_first;
    return round + (chosen < since_first);
}

static int compare_sources(const void *source, const void *weight)
{
    size_t a = *(const size_t *)source;
    size_t b = ((const tn_weight *)weight)->source;
    return (a > b) - (a < b);
}

bool tn_phase_has(const tn_phase *phase, size_t source)
{
    return bsearch(&source, phase->weights, phase->count, sizeof(tn_weight), compare_sources);
}

uint64_t tn_taken(const tn_phase *phase, size_t source, uint64_t turns)
{
    size_t first = 0;
    for (size_t end = phase->count; turns && end - first > 1;) {
        size_t middle = middle_of(first, end);
        bool is_light;
        uint64_t light = light_turns(&phase->cuts[middle], turns, &is_light);
        bool is_first = source < phase->weights[middle].source;
        turns = is_first == phase->cuts[middle].is_first_light ? light : turns - light;
        *(is_first ? &end : &first) = middle;
    }
    return phase->weights[first].source == source ? turns : 0;
}

/* The same as tn_taker(), for a turn of the weights from `first` up to `end`. */
static inline size_t taker_among(const tn_phase *phase, size_t first, size_t end, uint64_t turn,
                                 uint64_t *taken)
{
    while (end - first > 1) {
        size_t middle = middle_of(first, end);
        bool is_light;
        uint64_t light = light_turns(&phase->cuts[middle], turn, &is_light);
        bool is_first = is_light == phase->cuts[middle].is_first_light;
        turn = is_light ? light : turn - light;
        first = is_first ? first : middle;
        end = is_first ? middle : end;
    }
    *taken = turn;
    return phase->weights[first].source;
}

size_t tn_taker(const tn_phase *phase, uint64_t turn, uint64_t *taken)
{
    return taker_among(phase, 0, phase->count, turn, taken);
}

static void tally(const tn_phase *phase, size_t first, size_t end, uint64_t start, uint64_t stop,
                  uint64_t sign, uint64_t *counts)
{
    uint64_t unused;
    if (start == stop)
        return;
    if (end - first == 1 || stop - start == 1) {
        counts[taker_among(phase, first, end, start, &unused)] += sign * (stop - start);
        return;
    }
    size_t middle = middle_of(first, end);
    const struct tn_cut *cut = &phase->cuts[middle];
    bool is_light;
    uint64_t first_start = light_turns(cut, start, &is_light);
    uint64_t first_stop = light_turns(cut, stop, &is_light);
    if (!cut->is_first_light) {
        first_start = start - first_start;
        first_stop = stop - first_stop;
    }
    tally(phase, first, middle, first_start, first_stop, sign, counts);
    tally(phase, middle, end, start - first_start, stop - first_stop, sign, counts);
}

void tn_tally(const tn_phase *phase, uint64_t start, uint64_t stop, int sign, uint64_t *counts)
{
    tally(phase, 0, phase->count, start, stop, (uint64_t)sign, counts);
}
