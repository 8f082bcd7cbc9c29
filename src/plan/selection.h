/* A split expression applied to a dataset: ranges of examples, and the files they are in. */
#ifndef TN_PLAN_SELECTION_H
#define TN_PLAN_SELECTION_H

#include "dataset/dataset.h"

/* The examples from `from` up to `to` of one split. */
typedef struct {
    const tn_split *split;
    uint64_t from;
    uint64_t to;
    bool whole; /* no slice and no cut, so it names the empty shards too */
} tn_slice;

typedef struct {
    const tfdsname_dataset *dataset;
    const tfdsname_options *options;
    bool by_examples;
    GArray *slices; /* one for each term; a NULL split stands for "all" */
    guint slice;    /* where tn_selection_next() is */
    size_t split;
} tn_selection;

/* `unit` applies unless the options have one. Shares by examples, and all with `need_lengths`,
 * fail with METADATA for a split without shard lengths. */
bool tn_selection_init(tn_selection *selection, const tfdsname_dataset *dataset,
                       const char *expression, const tfdsname_options *options, tfdsname_unit unit,
                       bool need_lengths, tfdsname_error **warnings, tfdsname_error **error);
void tn_selection_clear(tn_selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_selection, tn_selection_clear)

/* The next term, cut to this worker's run if sharing is by examples. After the last it gives
 * false, and starts over. */
bool tn_selection_next(tn_selection *selection, tn_slice *slice);

/* The shards from `first` up to `end` that a slice reaches. Empty ones may lie between. */
void tn_slice_shards(const tn_slice *slice, uint64_t *first, uint64_t *end);

#endif
