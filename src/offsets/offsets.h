/* Where each example of a shard lies, and the checksums of its examples and blocks, from the file
 * that index wrote.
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

/* One of the files through which a shard is read. */
typedef struct {
    const tn_split *split;
    uint64_t shard;
    enum { TN_THE_SHARD, TN_ITS_UNPACKED_COPY, TN_ITS_COMPANION } is;
} tn_shard_file;

/* What the offsets have for such a file. */
typedef struct {
    bool has_entries, has_sums;
    uint64_t size; /* that it must have, if there are either */
} tn_coverage;

/* Whether a dataset may have offsets. This reads nothing, so only tn_offsets_cover() is sure. */
bool tn_has_offsets(const tfdsname_dataset *dataset);

/* The store and the dataset must outlast them. It succeeds too if the dataset turns out to have
 * none, and they then cover no shard. */
tn_offsets *tn_offsets_open(tn_store *store, const tfdsname_dataset *dataset,
                            tfdsname_error **error);
void tn_offsets_free(tn_offsets *offsets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_offsets, tn_offsets_free)

bool tn_offsets_cover(tn_offsets *offsets, tn_shard_file file, tn_coverage *coverage,
                      tfdsname_error **error);

/* Fails if the file at `path` is covered, and was indexed with another size. */
bool tn_offsets_require_size(const tn_offsets *offsets, tn_coverage coverage, const char *path,
                             uint64_t size, tfdsname_error **error);

/* The checksums of blocks of a file that has them. The second fails if any of them is damaged. */
bool tn_offsets_sums(tn_offsets *offsets, tn_shard_file file, uint64_t first, size_t count,
                     uint32_t *sums, tfdsname_error **error);
bool tn_offsets_require_sound_sums(tn_offsets *offsets, tn_shard_file file, tfdsname_error **error);

/* An example, by its number in a shard that has entries. The span lies within the size that the
 * file was indexed with. */
bool tn_offsets_find(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t example,
                     tn_span *span, tfdsname_error **error);

#endif
