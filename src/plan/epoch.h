/* The steps of tfdsname-epochs(7), on a sequence of slices. */
#ifndef TN_PLAN_EPOCH_H
#define TN_PLAN_EPOCH_H

#include "base/wording.h"
#include "dataset/dataset.h"

/* Whether an option asks for an epoch; and if so, the name of one that does. */
bool tn_is_epoch(const tfdsname_options *options);
tn_wording tn_epoch_option(const tfdsname_options *options);

/* Replaces an array of tn_slice with this worker's, or with this node's if `node_only`. Fails with
 * LIMIT, or with RANGE if there is nothing to pad with. */
bool tn_epoch_apply(GArray **slices, const tfdsname_options *options, bool node_only,
                    tfdsname_error **warnings, tfdsname_error **error);

#endif
