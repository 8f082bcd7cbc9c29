/* Counts that another process found, and the stamp that ties them to the files. */
#ifndef TN_PLAN_KNOWN_COUNTS_H
#define TN_PLAN_KNOWN_COUNTS_H

#include "dataset/dataset.h"

/* The stamp of a split with these counts, from each file's tn_store_stat_stamp(). It is never 0. */
uint64_t tn_counts_stamp(const tfdsname_dataset *dataset, const tn_split *split,
                         const uint64_t *starts, const uint64_t *file_stamps);

#endif
