/*
 * A check under way. It takes three steps, which check.c runs in order:
 *
 *   find.h   turns targets into groups of files, and gathers what the witnesses say of each;
 *   read.h   reads those files, on several threads;
 *   judge.h  compares what was read with what was said, and fills the report.
 *
 * Each step may add findings to a group. Their order in the report is that of the groups.
 */
#ifndef TN_CHECK_JOB_H
#define TN_CHECK_JOB_H

#include "base/progress.h"
#include "check/file.h"
#include "check/report.h"
#include "filenames/holes.h"

/* What a manifest says of all the files of a split together. */
typedef struct {
    char *pattern;     /* for those files */
    uint64_t bytes;    /* that their examples have, or 0 */
    uint64_t framing;  /* the bytes around those */
    char *stated_by;   /* the manifest that gives the sum of their examples, or NULL */
    uint64_t examples; /* that sum */
} tn_totals;

/* A split or a set; or, without files, just a place for findings. */
typedef struct {
    GPtrArray *findings; /* from names and metadata */
    GPtrArray *files;
    GArray *indexes; /* of those */
    GArray *missing; /* of tn_series, or NULL */
    tn_totals totals;
    char *split;        /* text that is equal for the sets of one split; or NULL */
    char *map;          /* if it can't be drawn from `files` */
    bool is_declared;   /* by a manifest or a listing, so it counts as checked even without files */
    bool is_miscellany; /* its files have nothing to do with each other */
    bool has_logged_columns; /* a log gives them, so its files may rightly differ in theirs */
} tn_group;

/* Which files of a dataset are to be checked. */
typedef struct {
    const char *expression;    /* or NULL */
    const tfdsname_plan *plan; /* whose rows are the selection, or NULL */
    bool is_part;              /* those or a worker leave some files out */
    bool is_open_dataset;      /* the caller opened it, so nothing beside it is searched */
} tn_scope;

/* Lets the writer of an index see each file's stream. Both are called on the reading thread: before
 * the first byte is read, and after the last. `file` has its verdict by then. */
typedef struct {
    void (*begin)(void *data, const tn_file *file, tn_stream *stream);
    void (*end)(void *data, const tn_file *file, tn_stream *stream);
    void *data;
} tn_observer;

/* What the writer of an index asks of its check. All zeros is a plain check. */
typedef struct {
    bool is_wanted;           /* so each file needs its CRC32C */
    bool without_index;       /* in the directory at which a search begins */
    bool without_index_above; /* it would hold the files to what they were */
    tn_observer observer;
} tn_index_request;

/* The state of the first step. The first three tables start afresh with each searched target. */
typedef struct {
    GHashTable *visited;      /* directories, by identity */
    GHashTable *covered;      /* directories, to their tn_cover */
    GHashTable *accounted;    /* a dataset's files in directories that it shares */
    GHashTable *by_manifest;  /* the files and directories that manifests as targets stood for */
    GHashTable *roots;        /* directories at which searches began, to whether those were whole */
    GHashTable *searched;     /* directories whose witnesses have been read */
    GHashTable *used_indexes; /* the real paths of indexes that no witness is to read again */
    GPtrArray *wildcards;     /* a table for each pattern whose matches are all checked; or NULL */
    GHashTable *selections;   /* directories, to the conditions whose partitions are all checked */
    GArray *expected;         /* of tn_expected */
    tn_neighbours *neighbours;
    bool has_index; /* or configs, so two splits may speak of one file */
} tn_search;

/* A place that the user named, whose groups from `first` up to `end` must hold something. */
typedef struct {
    char *name;
    guint first;
    guint end;
} tn_expected;

/* Several witnesses may miss one file, and only the first reports it. */
typedef struct {
    GHashTable *paths;  /* that are missing or strays, by the findings so far */
    GPtrArray *pending; /* findings whose paths are not yet in there */
} tn_reported;

typedef struct {
    tn_store *store;
    const tfdsname_options *options;
    tn_scope scope;
    tn_index_request index;
    tn_search search;

    GPtrArray *groups;
    GPtrArray *files;
    GHashTable *by_path;   /* the same files */
    GStringChunk *strings; /* of their facts and columns */
    tn_reported reported;

    tn_progress *progress; /* the store's */
    tfdsname_report *report;
} tn_job;

void tn_job_init(tn_job *job, const char *expression, const tfdsname_options *options);
void tn_job_clear(tn_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_job, tn_job_clear)

/* Makes this a check of a part: the partitions of `dir` that pass. */
void tn_job_narrow(tn_job *job, const char *dir, GPtrArray *where);

/* Whether a path lies in a partition of which all is checked, so that its absence counts. */
bool tn_job_selects(const tn_job *job, const char *path);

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

/* Adds a finding, unless it is NULL, in a group of its own. */
void tn_job_find(tn_job *job, tn_finding *finding);

/* Looks a file up and adds it. Gives NULL if it is absent. */
tn_file *tn_group_add(tn_job *job, tn_group *group, const char *path, uint64_t index,
                      tn_file_role role);

/* The file with this clean path, if some group has it. */
static inline tn_file *tn_job_file(const tn_job *job, const char *path)
{
    return g_hash_table_lookup(job->by_path, path);
}

/* Notes what a witness says of a shard, in the form that this file is. Its texts are copied. */
void tn_file_learn(tn_job *job, tn_file *file, tn_fact_source by, const tn_shard *shard,
                   const tn_form *form);

#endif
