/* The files that a selection names, each once, in the order they are first needed. */
#ifndef TN_PLAN_FILES_H
#define TN_PLAN_FILES_H

#include "plan/selection.h"

/* `count` shards of a split from `first`, which are the files from `place` on. */
typedef struct {
    const tn_split *split;
    uint64_t first;
    uint64_t count;
    uint64_t place;
} tn_shard_range;

typedef struct {
    GArray *ranges; /* in order of place */
    GArray *sorted; /* the same, by split and shard */
    uint64_t count;
    uint64_t unselected; /* examples that are in the files, but in no term */
    tn_share share;      /* the places that are this worker's */
} tn_files;

/* Fails with LIMIT, if there are too many to shuffle. */
bool tn_files_init(tn_files *files, tn_selection *selection, tfdsname_error **warnings,
                   tfdsname_error **error);
void tn_files_clear(tn_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_files, tn_files_clear)

/* Whether a shard is among the files, and this worker's. */
bool tn_files_has(const tn_files *files, const tn_split *split, uint64_t index);

#endif
