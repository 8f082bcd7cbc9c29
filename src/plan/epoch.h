/* The steps of tfdsname-epochs(7), on a sequence of slices. */
#ifndef TN_PLAN_EPOCH_H
#define TN_PLAN_EPOCH_H

#include "dataset/dataset.h"

/* The name of an option that asks for an epoch, or NULL if none does. */
const char *tn_epoch_option(const tfdsname_options *options);

/* Replaces an array of tn_slice with this worker's, or with this node's if `node_only`. Fails with
 * LIMIT, or with RANGE if there is nothing to pad with. */
bool tn_epoch_apply(GArray **slices, const tfdsname_options *options, bool node_only,
                    tfdsname_error **warnings, tfdsname_error **error);

#endif
