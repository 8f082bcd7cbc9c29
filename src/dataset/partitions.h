/* Selecting a dataset's shards by their partitions: the directories named KEY=VALUE. */
#ifndef TN_DATASET_PARTITIONS_H
#define TN_DATASET_PARTITIONS_H

#include "dataset/dataset.h"

/* A dataset of the shards that pass every condition, without the splits that have none. It takes
 * over the warnings of `whole`, which must not have been counted or opened as tokens. For a NULL
 * `where` it is `whole` itself. Fails with NOT_FOUND for an unknown key, or if no shard passes.
 * Either way, `whole` gets the columns of its partitions. */
tfdsname_dataset *tn_select_partitions(tfdsname_dataset *whole, const GPtrArray *where,
                                       tfdsname_error **error);

/* Fails with NOT_FOUND. `example` is a path with partitions that did not pass, or NULL. */
bool tn_fail_none_selected(const char *place, const GPtrArray *where, const char *example,
                           tfdsname_error **error);

#endif
