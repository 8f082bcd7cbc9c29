/* Keeping a dataset's index and offsets true through a rename or an undo.
 *
 * The journal holds the index's old and new bytes. It does not hold the offsets: they are resealed
 * in either direction from the names in the metadata and the index. */
#ifndef TN_RENAME_INDEX_H
#define TN_RENAME_INDEX_H

#include "rename/rename.h"
#include "stream/crc32c.h"

/* Adds the edits of the indexes in the dataset's directory to the journal, which has the metadata
 * and the files already. An undo also edits an index that was written after the rename. */
bool tn_prepare_indexes(tfdsname_rename *self, tfdsname_error **error);

/* Fails if the index at a path, which will not be edited, would become untrue. `dataset_dir` is
 * relative to that index, or NULL if the index is in that directory. */
bool tn_require_unaffected(const tfdsname_rename *self, const char *path, const char *dataset_dir,
                           tfdsname_error **error);

/* The same for every index in a directory above the dataset. */
bool tn_require_no_index_above(const tfdsname_rename *self, tfdsname_error **error);

/* Changes the record of the offsets in `edited`, which is the index `current` with the new names.
 * Offsets that contradict their record keep it, and draw a warning. */
bool tn_prepare_offsets(tfdsname_rename *self, const char *index_name, const tn_json *current,
                        tn_json_doc *edited, tfdsname_error **error);

/* Reseals the offsets for the content that an edit gives the index. It can be repeated. */
bool tn_apply_offsets(const tfdsname_rename *self, const tn_edit *index, tfdsname_error **error);

static inline uint32_t tn_content_crc(GBytes *content)
{
    return tn_crc32c(0, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
}

/* Whether a size and a CRC-32C in hex are those of the content. */
static inline bool tn_is_record_of(uint64_t size, const char *crc, GBytes *content)
{
    return size == g_bytes_get_size(content) &&
           g_ascii_strtoull(crc, NULL, 16) == tn_content_crc(content);
}

/* An index's list of files, or NULL. */
static inline tn_json *tn_indexed_files(const tn_json *index)
{
    tn_json *files = tn_json_get(index, "other_files");
    return tn_json_is(files, TN_JSON_LIST) ? files : NULL;
}

static inline const char *tn_indexed_path(const tn_json *file)
{
    return tn_json_text(tn_json_get(file, "path"));
}

#endif
