/* Which parts of a directory are live, where Spark writes in transactions, as on Databricks. A job
 * makes _started_ID, puts -tid-ID- in its parts' names, and ends with _committed_ID, which lists
 * the names that it added and removed. */
#ifndef TN_LAYOUT_COMMITS_H
#define TN_LAYOUT_COMMITS_H

#include "storage/store.h"

typedef struct {
    const GArray *entries; /* borrowed */
    GPtrArray *lists;      /* their paths */
    GHashTable *added;     /* names, to the path of their list */
    GHashTable *removed;
} tn_commits;

typedef enum {
    TN_PART_LIVE,        /* also any file of which the lists say nothing */
    TN_PART_REMOVED,     /* by a later job, or left out by its own, as a task's second try is */
    TN_PART_UNCOMMITTED, /* its job is running, or has failed */
} tn_part_state;

/* Reads the lists among a directory's entries, if any. After a failure, `failed` is the path of
 * the list, unless it is NULL. */
tn_commits *tn_commits_read(tn_store *store, const char *dir, const GArray *entries, char **failed,
                            tfdsname_error **error);
void tn_commits_free(tn_commits *commits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_commits, tn_commits_free)

/* Whether a name is that of a job's _started_ or _committed_ file. */
bool tn_is_job_mark(const char *name);

tn_part_state tn_part_state_of(const tn_commits *commits, const char *name);

/* The name of a part that is uncommitted, or NULL. */
const char *tn_uncommitted_part(const tn_commits *commits);

/* Fails with NOT_FOUND if a live part is absent. */
bool tn_require_committed_parts(const tn_commits *commits, tfdsname_error **error);

/* Fails with METADATA if one of a wildcard's matches is not live. */
bool tn_require_live_parts(tn_store *store, const GPtrArray *paths, tfdsname_error **error);

#endif
