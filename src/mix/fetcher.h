/* One thread's reading of a mix: from a draw to its example. */
#ifndef TN_MIX_FETCHER_H
#define TN_MIX_FETCHER_H

#include "mix/packed.h"
#include "mix/walk.h"
#include "stream/stream.h"

/* What the fetchers of one reader share. */
typedef struct {
    const tfdsname_walk *walk;
    tfdsname_options options; /* only the storage */
    unsigned threads;
    uint64_t budget;
    atomic_uint_least64_t held; /* bytes of files that can't seek */
    atomic_bool stop;
} tn_fetching;

typedef struct tn_fetcher tn_fetcher;

tn_fetcher *tn_fetcher_new(tn_fetching *all);
void tn_fetcher_free(tn_fetcher *fetcher);

/* A number that is the same for all draws which must go to one fetcher. */
uint64_t tn_fetcher_key(const tfdsname_walk *walk, const tn_draw *draw);

/* Adds the example, packed. Draws must come in the order of their positions. */
bool tn_fetch(tn_fetcher *fetcher, const tn_draw *draw, tn_growing *to, tfdsname_error **error);

#endif
