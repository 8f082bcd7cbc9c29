/* Counts that no manifest has, from the shards' footers and headers, or by reading them. */
#ifndef TN_PLAN_COUNTING_H
#define TN_PLAN_COUNTING_H

#include "dataset/dataset.h"
#include "storage/store.h"

/* Fills in the bytes and the examples of the listed splits that an expression names. Files that
 * take a full read stay uncounted in a store, or if together they hold over 1 GiB. Fails with
 * NOT_FOUND or DAMAGED for a missing or damaged shard, as tn_require_stated() does, or with IO. */
bool tn_count_splits(tn_store *store, tfdsname_dataset *dataset, const char *expression,
                     const tfdsname_options *options, tfdsname_error **error);

/* Counts all splits of a dataset of tokens, and warns of those left over; for any other, it does
 * nothing. Fails as that does, and as tn_find_tokens(). */
bool tn_count_tokens(tn_store *store, tfdsname_dataset *dataset, const tfdsname_options *options,
                     tfdsname_error **error);

/* Fails with CONFLICT if a split's files hold another number of examples than is stated for it. */
bool tn_require_stated(const tfdsname_dataset *dataset, const tn_split *split, uint64_t examples,
                       tfdsname_error **error);

/* Whether a copy that lacks some of a listed split's files can be told from a whole one. If not, a
 * node that holds only its own files would take them for the whole split. */
bool tn_has_fixed_list(const tfdsname_dataset *dataset, const tn_split *split);

#endif
