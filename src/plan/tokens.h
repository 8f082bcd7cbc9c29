/* The tokens of one shard, for those that count or read them. */
#ifndef TN_PLAN_TOKENS_H
#define TN_PLAN_TOKENS_H

#include "container/container.h"
#include "dataset/dataset.h"

/* The container to ask about the tokens of a shard, whose companion the stream then needs. */
const tn_container *tn_container_of_tokens(const tfdsname_dataset *dataset, const tn_split *split,
                                           const char *path);

/* Finds the tokens of shard `index`, in a stream that was just opened, and sets up its
 * decompression. Fails with DAMAGED, METADATA, CONFLICT or IO. */
bool tn_find_tokens(tn_stream *stream, const tfdsname_dataset *dataset, const tn_split *split,
                    uint64_t index, tn_tokens *tokens, tfdsname_error **error);

#endif
