/* From a directory's manifest to a dataset to check, or to a finding that says why not. */
#include "base/error.h"
#include "check/job.h"
#include "plan/counting.h"

bool tn_add_loaded(tn_job *job, tfdsname_dataset *dataset, tfdsname_error **error)
{
    const char *expression = job->expression ? job->expression : "all";
    bool needs_counts = tfdsname_split_needs_counts(expression, job->options);
    *tn_job_warnings(job) = g_steal_pointer(&dataset->warnings);
    return (!needs_counts ||
            tn_count_splits(job->store, dataset, expression, job->options, error)) &&
           tn_add_dataset(job, dataset, error);
}

bool tn_add_dataset_dir(tn_job *job, tn_loading *loading, bool *is_loose, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(loading, &cause);
    *is_loose = outcome == TN_FOREIGN || !loading->dataset->layout->owns_directory;
    if (outcome != TN_BROKEN)
        return outcome == TN_FOREIGN || tn_add_loaded(job, loading->dataset, error);
    /* A subdirectory's manifest is read with its parent's, and then again by itself. */
    const char *manifest = loading->dataset->manifest;
    return !g_hash_table_add(job->accounted, g_strdup(manifest)) ||
           tn_find_bad_metadata(job, manifest, &cause, error);
}
