/* What a dataset knows of each shard, for the library's callers. */
#include "dataset/dataset.h"

static const tn_split *split_with(const tfdsname_dataset *dataset, size_t split, uint64_t index)
{
    bool is_there = split < dataset->split_count && index < dataset->splits[split].shards;
    return is_there ? &dataset->splits[split] : NULL;
}

uint64_t tfdsname_dataset_shard_examples(const tfdsname_dataset *dataset, size_t split,
                                         uint64_t index)
{
    const tn_split *found = split_with(dataset, split, index);
    return found ? tn_shard_length(found, index) : TFDSNAME_UNKNOWN;
}

uint64_t tfdsname_dataset_shard_bytes(const tfdsname_dataset *dataset, size_t split, uint64_t index)
{
    const tn_split *found = split_with(dataset, split, index);
    if (!found)
        return TFDSNAME_UNKNOWN;
    if (found->sizes)
        return found->sizes[index];
    /* A size that may lack the header is not one that a caller could hold the file to. */
    tn_form form = tn_shard_at(found, index).form;
    return form.header ? TFDSNAME_UNKNOWN : form.bytes;
}

const char *tfdsname_dataset_shard_digest(const tfdsname_dataset *dataset, size_t split,
                                          uint64_t index)
{
    const tn_split *found = split_with(dataset, split, index);
    return found ? tn_shard_at(found, index).form.digests : NULL;
}
