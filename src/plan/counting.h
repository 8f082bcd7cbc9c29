/* Counts that no manifest has, from the footers and headers of the shards. */
#ifndef TN_PLAN_COUNTING_H
#define TN_PLAN_COUNTING_H

#include "dataset/dataset.h"
#include "storage/store.h"

/* Fills in the bytes and, if that takes no full pass, the examples of the listed splits that an
 * expression names. Fails with NOT_FOUND or DAMAGED for a missing or damaged shard, or with IO. */
bool tn_count_splits(tn_store *store, tfdsname_dataset *dataset, const char *expression,
                     const tfdsname_options *options, tfdsname_error **error);

/* Counts all splits of a dataset of tokens, and warns of those left over; for any other, it does
 * nothing. Fails as that does, and as tn_find_tokens(). */
bool tn_count_tokens(tn_store *store, tfdsname_dataset *dataset, const tfdsname_options *options,
                     tfdsname_error **error);

#endif
