/* A check under way. Targets become groups of files, those are read, and then all is judged. */
#ifndef TN_CHECK_JOB_H
#define TN_CHECK_JOB_H

#include "check/file.h"
#include "check/report.h"
#include "dataset/dataset.h"
#include "layout/loose.h"
#include "pattern/pattern.h"
#include "pattern/wildcard.h"
#include "sets/set.h"

/* A split or a set; or, without files, just a place for findings. */
typedef struct {
    GPtrArray *findings; /* from names and metadata */
    GPtrArray *files;
    GArray *indexes;    /* of those */
    GArray *missing;    /* of tn_series, or NULL */
    char *split;        /* text that is equal for the sets of one split; or NULL */
    bool is_declared;   /* by a manifest or a listing, so it counts as checked even without files */
    uint64_t bytes;     /* that a whole split's examples should have, or 0 */
    uint64_t framing;   /* the bytes around them */
    bool is_miscellany; /* its files have nothing to do with each other */
    char *stated_by;    /* the manifest that gives the sum of a whole split's examples, or NULL */
    uint64_t fewest, most; /* that it allows */
    char *pattern;         /* for its files */
    char *map;             /* if it can't be drawn from `files` */
} tn_group;

/* A place that the user named, whose groups from `first` up to `end` must not be all idle. */
typedef struct {
    char *name;
    guint first;
    guint end;
} tn_expected;

/* How far a dataset accounts for a directory below its own. */
typedef enum { TN_UNCOVERED, TN_SHARED, TN_OWNED } tn_cover;

/* Lets the writer of an index see each file's stream. Both are called on the reading thread: before
 * the first byte is read, and after the last. `file` has its verdict by then. */
typedef struct {
    void (*begin)(void *data, const tn_file *file, tn_stream *stream);
    void (*end)(void *data, const tn_file *file, tn_stream *stream);
    void *data;
} tn_observer;

typedef struct {
    tn_observer observer; /* all zeros for none */
    tn_store *store;
    const tfdsname_options *options;
    const char *expression;
    bool narrowed;      /* by an expression or a worker */
    GArray *expected;   /* of tn_expected */
    unsigned explained; /* targets that were not found, and got a hint */
    GPtrArray *groups;
    GHashTable *visited;     /* directories, by identity */
    GHashTable *covered;     /* directories, to their tn_cover */
    GHashTable *accounted;   /* a dataset's files in directories that it shares */
    GHashTable *by_manifest; /* the files and directories that manifests as targets stood for */
    GPtrArray *all_files;
    GHashTable *files;    /* the same, by path */
    GHashTable *roots;    /* directories at which searches began, to whether those were whole */
    GHashTable *searched; /* directories whose witnesses were heard */
    GHashTable *heard;    /* as in a tn_scene */
    GHashTable *reported; /* the paths that are missing or strays, of findings so far */
    GPtrArray *unlisted;  /* findings whose missing paths are not yet in there */
    GPtrArray *wildcards; /* a table for each pattern whose matches are all checked; or NULL */
    bool has_index;       /* or configs, so two splits may speak of one file */
    bool is_one_dataset;  /* that was opened before, and not a search */
    atomic_uint_least64_t bytes_read;
    GMutex lock;                /* of `strings`, while files are read */
    GStringChunk *strings;      /* of facts */
    const tfdsname_plan *plan;  /* whose rows are the selection, or NULL */
    bool is_indexing;           /* so each file needs its CRC32C */
    bool without_index;         /* in the directory at which a search begins */
    bool without_index_above;   /* it would hold the files to what they were */
    tfdsname_sets *named_files; /* the targets that are single files */
    tfdsname_report *report;
    tfdsname_error **last_warning; /* saves walking the report's list */
    int64_t last_progress;
    bool cancelled;
} tn_job;

void tn_job_init(tn_job *job, const char *expression, const tfdsname_options *options);
void tn_job_clear(tn_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_job, tn_job_clear)

/* Tells the caller's progress function, if that is due. Once that has refused, every call fails
 * with CANCELLED. */
bool tn_job_progress(tn_job *job, uint64_t done, uint64_t total, tfdsname_error **error);

/* Where the report's next warning or error goes. */
tfdsname_error **tn_job_warnings(tn_job *job);

tn_group *tn_group_new(tn_job *job);

/* Whether the groups from `first` up to `end` hold anything to check. Reading can add to that. */
bool tn_job_found_any(const tn_job *job, guint first, guint end);

/* Makes it an error if the groups from `first` on turn out to hold nothing to check. */
void tn_job_expect(tn_job *job, const char *name, guint first);

/* Adds a finding in a group of its own. */
void tn_job_find(tn_job *job, tn_finding *finding);

/* Looks a file up and adds it. Gives NULL if it is absent. */
tn_file *tn_group_add(tn_job *job, tn_group *group, const char *path, uint64_t index);

tn_file *tn_group_add_as(tn_job *job, tn_group *group, const char *path, uint64_t index,
                         tn_file_role role);

/* The file with this clean path, if some group has it. */
static inline tn_file *tn_job_file(const tn_job *job, const char *path)
{
    return g_hash_table_lookup(job->files, path);
}

/* Notes what a witness says of a shard, in the form that this file is. Its texts are copied. */
void tn_file_learn(tn_job *job, tn_file *file, tn_testimony by, const tn_shard *shard,
                   const tn_form *form);

/* The same as tn_group_add(), for a file that a listing showed. If that is absent, it is a finding.
 */
tn_file *tn_group_add_listed(tn_job *job, tn_group *group, const char *path, uint64_t index,
                             bool is_shard);

/* Adds a finding of missing files, which no other is then to repeat. */
void tn_group_find_absent(tn_job *job, tn_group *group, tn_finding *finding);
bool tn_is_reported_missing(tn_job *job, const char *path);

/* Adds the finding for group->missing. `of` is how many there should be, and `what` names them.
 * `numbers` are those in their names, as tn_series; it may be empty. */
tn_finding *tn_group_find_missing(tn_job *job, tn_group *group, const char *pattern, uint64_t of,
                                  const char *what, const GArray *numbers);

/* The ways that targets become groups. Those that can fail give false. */
bool tn_add_dataset(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error);
/* The same, with what its directory's other manifests and witnesses say. */
bool tn_add_opened(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error);
/* The same as the first, after counting the examples that the selection needs. */
bool tn_add_loaded(tn_job *job, tfdsname_dataset *dataset, tfdsname_error **error);
/* Sets `is_loose` unless a dataset owns the directory. */
bool tn_add_dataset_dir(tn_job *job, tn_loading *loading, bool *is_loose, tfdsname_error **error);
/* Makes a finding of why a metadata file did not load, unless a store or the request is at fault.
 */
bool tn_find_bad_metadata(tn_job *job, const char *path, tfdsname_error **cause,
                          tfdsname_error **error);
bool tn_add_tree(tn_job *job, const char *dir, tfdsname_error **error);
bool tn_add_pattern(tn_job *job, const char *text, tfdsname_error **error);

/* Whether a missing file is among those that were asked for. */
typedef bool tn_wanted_fn(const char *path, void *data);

/* With `on_disk`, the sets' files are added too. `wanted` is NULL for sets that were merely found.
 */
void tn_add_sets(tn_job *job, const tfdsname_sets *sets, bool on_disk, tn_wanted_fn *wanted,
                 void *data);

/* Adds what wildcards matched. Those only name what is there, so the names tell what is not. */
void tn_add_matches(tn_job *job, const GPtrArray *paths, const GPtrArray *wildcards);

/* Searches a directory that a pattern names. A worker that is dealt one gets all of it. */
void tn_add_named_dir(tn_job *job, const char *dir);

/* Whether a path is that of a downloader's temporary file for a shard. */
bool tn_is_leftover(const char *path);

/* Reports those that are not judged as loose files: the hidden ones, or with `is_owned` all. */
void tn_find_leftovers(tn_job *job, const char *dir, const GArray *entries, bool is_owned);

/* Adds the files that hold the tables of others, before anything is read. */
void tn_add_companions(tn_job *job);

/* After reading, finds the pairs that lack a half in sets that have whole ones. */
void tn_find_half_pairs(tn_job *job);

/* Reads what needs reading, on several threads. Fails with CANCELLED, or IO if a store is lost. */
bool tn_job_read(tn_job *job, tfdsname_error **error);

/* Finds the files whose columns are not their split's. */
void tn_compare_columns(tn_job *job);

/* Where two witnesses found one fault, leaves one finding of it. */
void tn_drop_repeats(tn_job *job);

/* Moves all findings to the report, in order. */
void tn_job_judge(tn_job *job);

/* Whether the group's bytes are what its metadata says. */
bool tn_group_size_fits(const tn_group *group);

#endif
