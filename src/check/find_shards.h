/* The shards of a split that a check is about, and which of them are there. */
#ifndef TN_CHECK_FIND_SHARDS_H
#define TN_CHECK_FIND_SHARDS_H

#include "check/find.h"
#include "inventory/inventory.h"
#include "plan/files.h"

/* Their indexes, as tn_series. Splits are asked for in order, and `next_range` starts at 0. */
GArray *tn_wanted_of(const tn_files *files, const tn_split *split, guint *next_range);

/* One split, and the files that claim to be of it. */
typedef struct {
    const tfdsname_dataset *dataset;
    const tn_split *split;
    const GArray *inventory;
    const GArray *claims;
} tn_claimed;

/* Adds the wanted files that are there, and puts the rest in group->missing without counting
 * through those. Adds their examples to `examples`. Fails with CANCELLED. */
bool tn_add_wanted(tn_job *job, tn_group *group, const tn_claimed *from, const GArray *wanted,
                   uint64_t *examples, tfdsname_error **error);

#endif
