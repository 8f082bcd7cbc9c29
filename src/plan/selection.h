/* A split expression applied to a dataset: ranges of examples, and the files they are in. */
#ifndef TN_PLAN_SELECTION_H
#define TN_PLAN_SELECTION_H

#include "dataset/dataset.h"

typedef struct {
    const tfdsname_dataset *dataset;
    const tfdsname_options *options;
    bool by_examples;
    bool is_cut;    /* the slices are this worker's already */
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

#endif
