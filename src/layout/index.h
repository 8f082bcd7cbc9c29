/* Our own manifest. tfdsname-index(5) gives its format. */
#ifndef TN_LAYOUT_INDEX_H
#define TN_LAYOUT_INDEX_H

#include "layout/listing.h"

extern const tn_layout tn_index_layout;

/* Starts an empty index, for shards to be listed in. */
void tn_index_begin(tn_loading *loading);

/* Its name, unless it is kept elsewhere; and the name under which release 0.3.0 stored one without
 * splits, which is only read. */
extern const char *const tn_index_names[2];

/* The name of the offsets beside it. */
extern const char tn_offsets_name[];

static inline bool tn_only_lists_files(const tfdsname_dataset *index)
{
    return !index->split_count && index->others.listed;
}

/* Loads the index at a path, with splits or without. */
tfdsname_dataset *tn_index_load(tn_store *store, const char *dir, const char *path,
                                tfdsname_error **error);

/* The same, but only its `offsets`. As those come first, little of a large index is read. */
tfdsname_dataset *tn_index_load_offsets(tn_store *store, const char *path, tfdsname_error **error);

/* Whether these first bytes of a file are those of an index. */
bool tn_starts_as_index(const guchar *bytes, size_t length);

/* Where the offsets of the index at a path lie. */
char *tn_offsets_path(const char *index);

/* What an index says of that file, with a path from the index's own directory; or with none. */
tn_shard tn_offsets_as_shard(const tfdsname_dataset *index);

/* The index of a dataset whose shards have their bytes and a digest "crc32c:HEX". */
GBytes *tn_index_bytes(const tfdsname_dataset *dataset, tfdsname_error **error);

#endif
