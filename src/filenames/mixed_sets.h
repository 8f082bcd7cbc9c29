/* Sets that differ only in compression, and share one count: x-0.jsonl and x-1.jsonl.gz. */
#ifndef TN_FILENAMES_MIXED_SETS_H
#define TN_FILENAMES_MIXED_SETS_H

#include "sets/set.h"

typedef struct tn_mixed_sets tn_mixed_sets;

/* Finds them among finished sets. Those that have a shard in common are copies, and stay apart. */
tn_mixed_sets *tn_mixed_sets_new(const tfdsname_sets *sets);
void tn_mixed_sets_free(tn_mixed_sets *mixed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_mixed_sets, tn_mixed_sets_free)

/* If the set is one of them, keeps its files to be joined, and gives true. */
bool tn_mixed_sets_take(tn_mixed_sets *mixed, const tn_set *set);

/* The sets of all files that were taken, each with one compression in its names. */
const tfdsname_sets *tn_mixed_sets_join(tn_mixed_sets *mixed);

#endif
