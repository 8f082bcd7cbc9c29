/* Opening a dataset as examples of consecutive tokens. */
#ifndef TN_LOOKUP_TOKENS_H
#define TN_LOOKUP_TOKENS_H

#include "dataset/dataset.h"
#include "storage/store.h"

/* Fails with ARGUMENT for a dtype that is unknown, or comes without a number of tokens. */
bool tn_validate_tokens(const tfdsname_options *options, tfdsname_error **error);

/* Does nothing unless the options ask for tokens. Otherwise it sets the dataset's own counts aside,
 * for tn_count_tokens() to give others. It reads no shard. Fails with METADATA if there are none.
 */
bool tn_take_as_tokens(tn_store *store, tfdsname_dataset *dataset, const tfdsname_options *options,
                       tfdsname_error **error);

#endif
