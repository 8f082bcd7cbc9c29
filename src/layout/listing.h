/* What the layouts that list their shards share. Paths are from the dataset's directory. */
#ifndef TN_LAYOUT_LISTING_H
#define TN_LAYOUT_LISTING_H

#include "layout/layout.h"

/* Starts an empty dataset in a layout; or, for NULL, just frees the last. */
void tn_loading_reset(tn_loading *loading, const tn_layout *layout);

/* These four and tn_read_manifest() keep the first I/O error or passed limit in loading->fault,
 * and answer as for what is absent. tn_load_dir() then fails with it, whatever the layout made of
 * that answer. */

/* The entries of a subdirectory, or of the directory for "". */
GArray *tn_loading_list(tn_loading *loading, const char *subdir);
bool tn_loading_has(tn_loading *loading, const char *relative);
bool tn_loading_is_dir(tn_loading *loading, const tn_entry *entry);

/* Whether a subdirectory, or "", holds a name that fits a wildcard. */
bool tn_loading_holds(tn_loading *loading, const char *subdir, const char *wildcard);

/* Reads a manifest, which messages blame from then on. `sink` may be NULL. */
tn_json_doc *tn_read_manifest(tn_loading *loading, const char *relative, const tn_json_sink *sink,
                              tfdsname_error **error);

/* A member that must be there. They fail with METADATA. */
bool tn_need_text(const tn_json *object, const char *key, const char **text,
                  tfdsname_error **error);
bool tn_need_count(const tn_json *object, const char *key, uint64_t *count, tfdsname_error **error);

/* What MDS and LitData call a compressed shard once they have unpacked it; or NULL. */
char *tn_unpacked_name(const char *path);

/* Copies a shard to the rows, with paths that start in `subdir`. Fails with LIMIT, or with METADATA
 * for a path that leaves it. A NULL `subdir` takes any path, and any number of times. */
bool tn_list_shard(tn_loading *loading, const char *subdir, tn_shard shard, tfdsname_error **error);

/* The number of rows so far. */
size_t tn_listed(const tn_loading *loading);

/* Makes a split of `count` rows from `first`. `file_format` may be NULL for the dataset's.
 * Fails with METADATA for a path that is there twice, unless among alternatives. */
bool tn_list_split(tn_loading *loading, const char *name, const char *file_format, size_t first,
                   size_t count, tfdsname_error **error);

/* Makes `count` rows from `first` the dataset's other files. Fails as tn_list_split() does. */
bool tn_list_others(tn_loading *loading, size_t first, size_t count, tfdsname_error **error);

/* The split that was made last. */
static inline tn_split *tn_last_split(const tn_loading *loading)
{
    return &loading->dataset->splits[loading->dataset->split_count - 1];
}

/* A copy that lasts as long as the dataset; or NULL for NULL. */
static inline const char *tn_keep_text(const tn_loading *loading, const char *text)
{
    return text ? g_string_chunk_insert(loading->dataset->strings, text) : NULL;
}

/* Whether a split expression can name a split. */
bool tn_is_selectable(const char *split);

/* Ends the listing. Fails with NOT_FOUND if another format was asked for. */
tn_outcome tn_list_done(tn_loading *loading, const char *file_format, tfdsname_error **error);

/* Fails with NOT_FOUND, for the temporary file or directory of a write that has not finished. */
bool tn_fail_unfinished(const tn_loading *loading, const char *relative, tfdsname_error **error);

/* Puts the manifest's path before the message of an error that lacks it, and gives TN_BROKEN. */
tn_outcome tn_blame_manifest(const tn_loading *loading, tfdsname_error **error);

#endif
