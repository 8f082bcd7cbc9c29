/* Writing an index: a full check that keeps each file's size, count and checksum. */
#ifndef TN_INDEX_INDEXING_H
#define TN_INDEX_INDEXING_H

#include "check/job.h"
#include "layout/index.h"
#include "offsets/draft.h"

typedef struct {
    tn_job *job;
    const char *dir;
    bool records_all;
    bool has_offsets;
    bool is_update;
    bool may_replace;
    GPtrArray *patterns;   /* name, pattern, name, pattern...; or NULL for the layout's splits */
    char *old_path;        /* of an index that is there, or NULL */
    tfdsname_dataset *old; /* what that holds; NULL if it is absent or can't be read */
    tfdsname_dataset *dataset; /* whose splits are recorded; NULL if the directory has none */
    char *path;                /* to write */
    GPtrArray *others;         /* the relative paths of all files, if all are recorded */
    /* A dataset that owns the directory, if offsets are written for its splits; else NULL. */
    tfdsname_dataset *owner;
    char *offsets_path; /* to write, or to remove; NULL for neither */
} tn_indexing;

/* Before hours of reading, whether an index could be written to this path. */
bool tn_require_place(const tn_indexing *self, const char *path, tfdsname_error **error);

/* Sets self->offsets_path for self->path, and tells whether it could be written. */
bool tn_place_offsets(tn_indexing *self, tfdsname_error **error);

/* Sets self->dataset, unless all files are recorded and the directory has no splits to give. */
bool tn_choose_splits(tn_indexing *self, const tfdsname_options *options, tfdsname_error **error);

/* The regular files below the directory, sorted, without those that are never recorded. */
GPtrArray *tn_walk_files(const tn_indexing *self, tfdsname_error **error);

/* The index of what the check has read. */
tfdsname_dataset *tn_gather_index(const tn_indexing *self, tfdsname_error **error);

/* Writes the offsets of an index's shards as a draft, and records that in the index. */
bool tn_draft_offsets(const tn_indexing *self, tfdsname_dataset *index, tn_offsets_draft *draft,
                      tfdsname_error **error);

/* Give notice of the data files that an index lacks, and of how it differs from the old one. */
void tn_tell_left_out(const tn_indexing *self, const tfdsname_dataset *index);
void tn_tell_changes(const tn_indexing *self, const tfdsname_dataset *index);

/* Where an index has a file. The split of one of its other files has no name. */
typedef struct {
    const tn_split *split;
    uint64_t index;
} tn_record;

/* The relative paths of an index, which may be NULL, to their tn_record. */
GHashTable *tn_records_of(const tfdsname_dataset *index);

#endif
