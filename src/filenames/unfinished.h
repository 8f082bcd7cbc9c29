/* What downloaders and jobs keep while they write. */
#ifndef TN_FILENAMES_UNFINISHED_H
#define TN_FILENAMES_UNFINISHED_H

#include "storage/store.h"

/* Spark and Hadoop stage a job's output in this directory, and leave this file once it is whole. */
#define TN_JOB_STAGING "_temporary"
#define TN_JOB_SUCCESS "_SUCCESS"

/* Whether a path is that of a downloader's temporary file for a shard. */
bool tn_is_leftover(const char *path);

/* The shard that such a file is to become, and that makes it harmless by being there. NULL if the
 * shard is unfinished for as long as this file exists. */
char *tn_replaced_shard(const char *path);

/* Whether a name among a directory's entries proves that a shard there is not whole yet. */
bool tn_is_unfinished_shard(const char *name, const GArray *entries);

/* Whether a directory's entries show a job that has not committed its output. */
bool tn_has_unfinished_job(const GArray *entries);

#endif
