/* The columns that a dataset's files alone don't show: a log's, or those of Hive partitions. */
#ifndef TN_DATASET_COLUMNS_H
#define TN_DATASET_COLUMNS_H

#include "dataset/dataset.h"

/* Makes a column of each KEY=VALUE directory on a relative path. Its type is "integer" as long as
 * all values fit 32 bits, and then "string". It does nothing if a log gives the partitions. */
void tn_note_partitions(tfdsname_dataset *dataset, const char *path);

/* The same for the path of each shard. */
void tn_note_all_partitions(tfdsname_dataset *dataset);

/* Text whose directories are the partitions of a shard. */
const char *tn_shard_partitions(const tfdsname_dataset *dataset, const tn_split *split,
                                uint64_t index);

#endif
