/* The model of a dataset: splits of shards, whatever manifest they came from. */
#ifndef TN_DATASET_DATASET_H
#define TN_DATASET_DATASET_H

#include <tfdsname/dataset.h>

#include "base/dtype.h"
#include "base/options.h"
#include "dataset/shard.h"
#include "template/template.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_dataset, tfdsname_dataset_free)

/* Its shards are stored by column, and tn_shard_at() puts one together. */
typedef struct {
    const char *name;
    const char *template_text; /* this gives the paths, unless they are listed */
    tn_form *listed;
    tn_form *unpacked;       /* NULL if no shard has one */
    const char **members;    /* the same */
    const char *file_format; /* if it is not the dataset's */
    const char *manifest;    /* the same */
    const char *pattern;     /* that named its files when they were indexed, or NULL */
    const char *absent; /* for a check: a pattern for missing files of unknown names; or NULL */
    /* The sum that a manifest gives where the counts come from the files. A deep check compares. */
    bool is_stated;
    uint64_t stated_examples;
    bool is_from_footers; /* its counts are not the manifest's */
    bool gave_no_count;   /* its files were read to count them, and one gave no count */
    uint64_t shards;
    uint64_t examples; /* this and `bytes` may be TFDSNAME_UNKNOWN */
    uint64_t bytes;
    uint64_t *starts;      /* the first example of each shard, then `examples`; NULL if not known */
    uint64_t *sizes;       /* of the files, when they were counted; or NULL */
    uint64_t *rows;        /* in a selection: each shard's place among all those of the whole */
    uint64_t counts_stamp; /* see tfdsname_dataset_counts_stamp() */

    const tn_dtype *dtype;   /* of its tokens, if the manifest or the user gives one */
    uint64_t *tokens;        /* in each shard, if the manifest counts them; or NULL */
    bool is_of_tokens;       /* so `examples` and `starts` count runs of tokens, */
    uint64_t *stored_starts; /* and this is what `starts` was by the manifest */
} tn_split;

/* What an index says of its file of offsets. */
typedef struct {
    tn_form form; /* its path is not relative, and is NULL if there is none */
    uint64_t fingerprint;
} tn_offsets_record;

/* A column of a table, as its log describes it. */
typedef struct {
    const char *name;
    const char *stored_name; /* in the files, or NULL if that is `name` */
    const char *type;        /* in Delta's words, such as "long" */
    bool is_partition;
} tn_column;

/* How to find the documents among its tokens. */
typedef struct {
    enum { TN_NO_DOCUMENTS, TN_MARKED_IN_INDEX, TN_ENDED_BY_TOKEN } are;
    uint64_t end_token;
} tn_documents;

/* It is reference counted, so that streams of paths can outlive the caller's handle. */
struct tfdsname_dataset {
    const struct tn_layout *layout;
    GStringChunk *strings; /* holds all text */
    const char *dir;
    const char *manifest; /* its path */
    const char *parts[TFDSNAME_PART_VERSION + 1];
    const char *file_format;  /* the one in use */
    GPtrArray *formats;       /* the main one, then the alternatives */
    const char *blocked;      /* why its own library refuses it, or NULL */
    const char *absent_split; /* one that its manifest names, and that has no file here; or NULL */
    bool is_indexed;          /* its counts are all that tfdsname index could find */
    uint64_t tokens;          /* in an example, if it was opened so; else 0 */
    tn_documents documents;   /* if it is a source of a mix */
    tn_dialect dialect;       /* by its index, or as it was opened */
    tn_split *splits;
    size_t split_count;
    tn_split others;       /* the files of no split, if `listed` there says that all are recorded */
    bool forgets_removals; /* its log starts at a checkpoint, so `removed` may lack old files */
    GHashTable *removed;   /* the relative paths of files that a log has taken out; or NULL */
    GHashTable *partitions; /* relative paths, to "KEY=VALUE/..." where a log gives that; or NULL */
    GArray *columns;        /* of tn_column; a log's schema, or the keys of the partitions */
    GHashTable *by_name;    /* to a split's place, plus one */
    size_t depth;           /* the most slashes in a relative path that a template gives */
    GPtrArray *manifests;   /* the relative paths of all that were read */
    GPtrArray *configs; /* the names of all that its layout gives here, if they were asked for */
    tn_split all;       /* the sums */
    tn_offsets_record offsets;
    const char *file_list; /* the path of an index without splits that records its files, or NULL */
    bool is_from_reference;
    tfdsname_error *warnings;
    /* If this is a selection of partitions. It owns only its splits, conditions and warnings. */
    tfdsname_dataset *whole;
    GPtrArray *where;
    tfdsname_dataset *original; /* if this is a copy, which owns only its splits and their counts */
};

tfdsname_dataset *tn_dataset_new(const char *dir);
tfdsname_dataset *tn_dataset_ref(const tfdsname_dataset *dataset);

/* A copy whose counts may be filled in. It shares all else. Fails with LIMIT. */
tfdsname_dataset *tn_dataset_copy(const tfdsname_dataset *dataset, tfdsname_error **error);

/* Takes over a split whose texts are the dataset's. Fails with METADATA, or as its template does.
 */
bool tn_dataset_add(tfdsname_dataset *dataset, tn_split split, tfdsname_error **error);

/* Copies the column's texts. */
void tn_dataset_add_column(tfdsname_dataset *dataset, tn_column column);

/* Skips a split's name: letters, numbers, `_` and `-`, with single dots between them. */
const char *tn_skip_split_name(const char *at);

/* A split by its name. Fails with NOT_FOUND, and lists the real ones. */
const tn_split *tn_dataset_split(const tfdsname_dataset *dataset, const char *name,
                                 tfdsname_error **error);

/* Sums the splits up again, after their counts were filled in. */
bool tn_dataset_recount(tfdsname_dataset *dataset, tfdsname_error **error);

/* For a dataset with a log, whose `partitions` has every live file. */
static inline bool tn_is_removed(const tfdsname_dataset *dataset, const char *relative)
{
    return g_hash_table_contains(dataset->removed, relative) ||
           (dataset->forgets_removals && g_str_has_suffix(relative, ".parquet") &&
            !g_hash_table_contains(dataset->partitions, relative));
}

static inline const char *tn_split_format(const tfdsname_dataset *dataset, const tn_split *split)
{
    return split->file_format ? split->file_format : dataset->file_format;
}

static inline uint64_t tn_shard_length(const tn_split *split, uint64_t index)
{
    return split->starts ? split->starts[index + 1] - split->starts[index] : TFDSNAME_UNKNOWN;
}

/* What the dataset's manifest says of a shard. Where a template gives the paths, its own is NULL,
 * and a tn_namer has it. Its examples are those that the file stores, never runs of tokens. */
tn_shard tn_shard_at(const tn_split *split, uint64_t index);

/* The examples from `from` up to `to` of one split. */
typedef struct {
    const tn_split *split;
    uint64_t from;
    uint64_t to;
    bool whole; /* no slice and no cut, so it names the empty shards too */
} tn_slice;

/* The shards from `first` up to `end` that a slice reaches. Empty ones may lie between. */
void tn_slice_shards(const tn_slice *slice, uint64_t *first, uint64_t *end);

/* Gives the paths of a dataset's shards in one of its formats. */
typedef struct {
    const tfdsname_dataset *dataset;
    const char *file_format;
    bool relative;
    const tn_split *split;   /* the last one asked for, */
    tfdsname_template *tmpl; /* and its template */
} tn_namer;

void tn_namer_clear(tn_namer *namer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_namer, tn_namer_clear)

/* Sets `run` to shard `index`, and to as many as it can of the `count` from there. */
void tn_name_shards(tn_namer *namer, const tn_split *split, uint64_t index, uint64_t count,
                    tn_run *run);

/* For those that match or rename files by it. NULL for a listed split. */
const tfdsname_template *tn_namer_template(tn_namer *namer, const tn_split *split);

#endif
