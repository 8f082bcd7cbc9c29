/* Where each example of a shard lies, and its checksum, from the file that index wrote.
 *
 * If tn_has_offsets(), open them once, and ask tn_offsets_cover() about each file that is opened.
 * Offsets that are stale, cut, damaged or absent fail with METADATA, and a hint to run index. */
#ifndef TN_OFFSETS_OFFSETS_H
#define TN_OFFSETS_OFFSETS_H

#include "dataset/dataset.h"
#include "storage/store.h"
#include "stream/crc32c.h"

/* It holds one open file and a bounded cache, and is for one thread at a time. */
typedef struct tn_offsets tn_offsets;

/* An example's stored bytes. They start where the example before ends, or at 0. */
typedef struct {
    uint64_t start, end;
    uint32_t crc;
} tn_span;

/* Whether a shard may have offsets. This reads nothing, so only tn_offsets_cover() is sure. */
bool tn_has_offsets(const tfdsname_dataset *dataset, const tn_split *split, uint64_t shard);

/* The store and the dataset must outlast them. It succeeds too if the dataset turns out to have
 * none, and they then cover no shard. */
tn_offsets *tn_offsets_open(tn_store *store, const tfdsname_dataset *dataset,
                            tfdsname_error **error);
void tn_offsets_free(tn_offsets *offsets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_offsets, tn_offsets_free)

/* Sets whether a shard has entries. `size` is its file's, or TFDSNAME_UNKNOWN; if they were made
 * for another, they are stale. */
bool tn_offsets_cover(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t size,
                      bool *is_covered, tfdsname_error **error);

/* An example, by its number in a shard that is covered. The span lies within the size that the
 * file was indexed with. */
bool tn_offsets_find(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t example,
                     tn_span *span, tfdsname_error **error);

#endif
