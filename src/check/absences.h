/* Findings of files that are absent. Each file is reported once. */
#ifndef TN_CHECK_ABSENCES_H
#define TN_CHECK_ABSENCES_H

#include "check/job.h"

static inline bool tn_has_reported(const tn_job *job)
{
    return job->reported.pending->len || g_hash_table_size(job->reported.paths);
}

bool tn_is_reported_missing(tn_job *job, const char *path);

/* Adds a finding of missing files, which no other is then to repeat. */
void tn_group_find_absent(tn_job *job, tn_group *group, tn_finding *finding);

/* Adds the finding for group->missing. `of` is how many there should be, and `what` names them.
 * `numbers` are those in their names, as tn_series; it may be empty. */
tn_finding *tn_group_find_missing(tn_job *job, tn_group *group, const char *pattern, uint64_t of,
                                  const char *what, const GArray *numbers);

/* Reports those of the paths that no finding has yet, as files that `witness` names. */
void tn_find_named_absent(tn_job *job, GPtrArray *paths, const char *witness, const char *if_stale);

/* As tn_group_add(), for a file that a listing showed. If that is absent, it is a finding. */
tn_file *tn_group_add_listed(tn_job *job, tn_group *group, const char *path, uint64_t index,
                             bool is_shard);

#endif
