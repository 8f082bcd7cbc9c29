#include "mix/sizes.h"

/* The heaviest source gets 2 to this power. The most sources then add up to less than 2^63. */
enum { WEIGHT_BITS = 48 };

/* A weight, a count of examples and a size multiply to less than 2^253. */
typedef struct {
    tn_wide high, low;
} product;

static product multiply(tn_wide a, tn_wide b)
{
    tn_wide a_low = (uint64_t)a, b_low = (uint64_t)b;
    tn_wide low = a_low * b_low;
    tn_wide first = (a >> 64) * b_low + (low >> 64);
    tn_wide second = a_low * (b >> 64) + (uint64_t)first;
    return (product){(a >> 64) * (b >> 64) + (first >> 64) + (second >> 64),
                     second << 64 | (uint64_t)low};
}

static bool is_less(product a, product b)
{
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

/* 2^WEIGHT_BITS * a / b, rounded down, where a is at most b. */
static uint64_t fraction(product a, product b)
{
    uint64_t quotient = 0;
    for (int bit = 0; bit <= WEIGHT_BITS; bit++) {
        bool fits = !is_less(a, b);
        if (fits)
            a = (product){a.high - b.high - (a.low < b.low), a.low - b.low};
        quotient = quotient << 1 | fits;
        a = (product){a.high << 1 | a.low >> 127, a.low << 1};
    }
    return quotient;
}

/* A source is due weight * examples / size positions. This is that of `a`, times both sizes. */
static product due(const tn_mix_source *sources, tn_weight a, tn_weight b)
{
    return multiply((tn_wide)a.weight * sources[a.source].examples, sources[b.source].size);
}

void tn_weigh_by_sizes(tn_phase *phase, const tn_mix_source *sources)
{
    tn_weight *end = phase->weights + phase->count;
    tn_weight most = phase->weights[0];
    for (const tn_weight *one = phase->weights; one < end; one++)
        most = is_less(due(sources, most, *one), due(sources, *one, most)) ? *one : most;
    uint64_t divisor = (uint64_t)1 << WEIGHT_BITS;
    for (tn_weight *one = phase->weights; one < end; one++) {
        uint64_t weight = fraction(due(sources, *one, most), due(sources, most, *one));
        one->weight = MAX(weight, 1);
        divisor = (uint64_t)tn_gcd(divisor, one->weight);
    }
    for (tn_weight *one = phase->weights; one < end; one++)
        one->weight /= divisor;
}

bool tfdsname_mix_has_sizes(const tfdsname_mix *mix)
{
    return mix->sources[0].size != 0;
}

void tfdsname_mix_shares(const tfdsname_mix *mix, uint64_t end, double *shares)
{
    double sum = 0;
    for (size_t i = 0; i < mix->source_count; i++) {
        const tn_mix_source *source = &mix->sources[i];
        double each = source->size ? (double)source->size / (double)source->examples : 1;
        sum += shares[i] = each * (double)tfdsname_mix_drawn(mix, i, MIN(end, TN_MIX_END));
    }
    for (size_t i = 0; sum > 0 && i < mix->source_count; i++)
        shares[i] /= sum;
}
