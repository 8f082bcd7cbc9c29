/* Writing an index: a full check that keeps each file's size, count and checksum. */
#ifndef TN_INDEX_INDEXING_H
#define TN_INDEX_INDEXING_H

#include "check/find.h"
#include "index/spool.h"
#include "layout/index.h"
#include "offsets/file.h"
#include "storage/draft.h"

typedef struct {
    /* What is asked for. */
    tn_job *job;
    const char *dir;
    bool records_hidden;
    bool wants_offsets;
    bool is_update;
    bool is_forced;
    GPtrArray *patterns;    /* name, pattern, name, pattern...; or NULL for the layout's splits */
    GHashTable *file_lists; /* as the options' index_files, or NULL */

    /* What an earlier run left. */
    char *old_path;        /* of an index that is there, or NULL */
    char *outdated_path;   /* of one under the second of tn_index_names, or NULL */
    tfdsname_dataset *old; /* NULL if it is absent or can't be read */
    tn_offsets_file old_offsets;
    bool uses_old_offsets; /* an update has found them sound */

    /* What is recorded, and where. */
    tfdsname_dataset *dataset; /* whose splits are recorded; NULL if the index gets none */
    tfdsname_dataset *owner;   /* that keeps its own splits, which the offsets are for; or NULL */
    tfdsname_error *why_no_splits; /* though the directory has shards; or NULL */
    GPtrArray *others;             /* the sorted relative paths of the files to record */
    tn_spool *spool;               /* or NULL if no offsets are written */
    char *path;
    char *offsets_path;
    bool owns_offsets_path; /* what is there, if anything, may be replaced or removed */
} tn_indexing;

/* A file's path from the directory, or NULL if it lies outside. */
const char *tn_relative_path(const tn_indexing *self, const tn_file *file);

/* Finds the old index, and loads it if it is to be replaced. */
bool tn_read_old(tn_indexing *self, const char *manifest, tfdsname_error **error);

/* Unless forced, holds the files to the old index. An update reads none of its shards, and
 * `is_whole` tells whether the recorded names and sizes let it go on. */
bool tn_hold_to_old(const tn_indexing *self, bool *is_whole, tfdsname_error **error);

/* A recorded file that has become a shard has to be counted. */
void tn_distrust_new_shards(const tn_indexing *self);

/* Before hours of reading, whether an index could be written to this path. */
bool tn_require_place(const tn_indexing *self, const char *path, tfdsname_error **error);

/* Whether a file starts as an index or its offsets do. */
bool tn_is_our_file(const tn_indexing *self, const char *path, bool *is_ours,
                    tfdsname_error **error);

/* Sets self->offsets_path for self->path, and tells whether it could be written. */
bool tn_place_offsets(tn_indexing *self, tfdsname_error **error);

/* Sets self->dataset or self->owner, unless the directory has no splits to give. */
bool tn_choose_splits(tn_indexing *self, const tfdsname_options *options, tfdsname_error **error);

/* Adds the directory's files to the check, and sets self->others. Once all witnesses are read,
 * the second adds the hidden files that they name. */
bool tn_add_others(tn_indexing *self, tfdsname_error **error);
bool tn_add_named_hidden(tn_indexing *self, tfdsname_error **error);

/* The index of what the check has read. */
tfdsname_dataset *tn_gather_index(const tn_indexing *self, tfdsname_error **error);

/* Makes the check keep the shards' boundaries and checksums as it reads them. */
bool tn_collect_offsets(tn_indexing *self, tfdsname_error **error);

/* Opens a draft, writes those to it, and records it in the index; unless no shard has any. */
bool tn_write_offsets(tn_indexing *self, tfdsname_dataset *index, tn_draft *draft,
                      tfdsname_error **error);

/* Give notice of the shards that are in no split, and of how an index differs from the old one. */
void tn_tell_left_out(const tn_indexing *self, const tfdsname_dataset *index);
void tn_tell_documentation(const tn_indexing *self, const tfdsname_dataset *index);
void tn_tell_changes(const tn_indexing *self, const tfdsname_dataset *index);

/* Where an index has a file. The split of one of its other files has no name. */
typedef struct {
    const tn_split *split;
    uint64_t index;
} tn_record;

/* The relative paths of an index, which may be NULL, to their tn_record. */
GHashTable *tn_records_of(const tfdsname_dataset *index);

#endif
