/* Whether a target's wildcards would match a file that is absent. */
#ifndef TN_CHECK_WILDCARDS_H
#define TN_CHECK_WILDCARDS_H

#include "check/job.h"

/* Keeps those of one pattern in the job, and gives the data for tn_fits_wildcards(). */
void *tn_keep_wildcards(tn_job *job, const GPtrArray *wildcards);
bool tn_fits_wildcards(const char *path, void *data);

/* Whether a path that the job lacks fits any that it keeps. */
bool tn_would_be_matched(const tn_job *job, const char *path);

#endif
