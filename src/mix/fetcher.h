/* One thread's reading of a mix: from a draw to its example. */
#ifndef TN_MIX_FETCHER_H
#define TN_MIX_FETCHER_H

#include "mix/piece.h"

/* A number that is the same for all draws which must go to one fetcher. */
uint64_t tn_fetcher_key(const tfdsname_walk *walk, const tn_draw *draw);

/* These are the scheduler's `begin`, `run` and `end`, for a tn_fetching and tasks of tn_draw. */
void *tn_fetcher_new(void *all, tn_output *output, tn_store *store, tn_watch *watch);
bool tn_fetch(void *fetcher, const void *task, tfdsname_error **error);
void tn_fetcher_free(void *fetcher);

#endif
