/* A worker's share of a sequence. */
#ifndef TN_SHARD_SHARE_H
#define TN_SHARD_SHARE_H

#include "base/options.h"

/* The items at first, first + stride, and so on. */
typedef struct {
    uint64_t first;
    uint64_t stride;
    uint64_t count;
    uint64_t dropped; /* items that drop_remainder took out on the way to this share */
} tn_share;

/* Deals `total` items round the workers, like cards. */
tn_share tn_share_deal(const tfdsname_options *options, uint64_t total);

/* Cuts `total` items into one run per worker, as tfds.even_splits does. */
tn_share tn_share_cut(const tfdsname_options *options, uint64_t total);

/* Run `index` of `count` consecutive ones, of which the first get one item more each. */
tn_share tn_share_run(uint64_t total, uint64_t index, uint64_t count);

static inline uint64_t tn_splitmix64(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* Shuffles an array of items of up to 32 bytes. Returns the generator's next number. The order is a
 * promise to users: it must never change. */
uint64_t tn_shuffle(GArray *items, uint64_t seed, uint64_t epoch);

/* Fails with LIMIT past the most rows or files that can be shuffled. */
bool tn_limit_shuffle(uint64_t count, tfdsname_error **error);

static inline bool tn_share_has(tn_share share, uint64_t item)
{
    return item >= share.first && (item - share.first) % share.stride == 0 &&
           (item - share.first) / share.stride < share.count;
}

/* Warns of a dropped remainder, and of a worker that got nothing. `unit` is a singular noun. */
void tn_share_warn(tn_share share, uint64_t total, const char *unit, tfdsname_error **warnings);

void tn_warn_dropped(uint64_t dropped, uint64_t total, const char *unit, tfdsname_error **warnings);

#endif
