/* From a directory's manifest to a dataset to check, or to a finding that says why not. */
#include "base/error.h"
#include "base/path.h"
#include "check/find.h"
#include "dataset/partitions.h"
#include "layout/index.h"
#include "lookup/tokens.h"
#include "lookup/unrecorded.h"
#include "plan/counting.h"

bool tn_add_loaded(tn_job *job, tfdsname_dataset *whole, tfdsname_error **error)
{
    const GPtrArray *where = job->options->where;
    if (where && whole->layout->is_index && !tn_is_snapshot(whole) &&
        !tn_require_current(job->store, whole, where, error))
        return false;
    g_autoptr(tfdsname_dataset) dataset = tn_select_partitions(whole, where, error);
    if (!dataset)
        return false;
    const char *expression = job->scope.expression ? job->scope.expression : "all";
    bool needs_counts = tfdsname_split_needs_counts(expression, job->options);
    if (!tn_take_as_tokens(job->store, dataset, job->options, error) ||
        ((needs_counts || job->options->node.count) &&
         !tn_count_tokens(job->store, dataset, job->options, error)))
        return false;
    *tn_job_warnings(job) = g_steal_pointer(&dataset->warnings);
    return (!needs_counts ||
            tn_count_splits(job->store, dataset, expression, job->options, error)) &&
           tn_add_dataset(job, dataset, error);
}

/* A subdirectory's manifest is read with its parent's, and then again by itself. */
static bool find_broken(tn_job *job, const tn_loading *loading, tfdsname_error **cause,
                        tfdsname_error **error)
{
    const char *manifest = loading->dataset->manifest;
    return !g_hash_table_add(job->search.accounted, g_strdup(manifest)) ||
           tn_find_bad_metadata(job, manifest, cause, error);
}

/* `is_excused` if an index, which is there or is being written, stands in for the log. */
static void find_unfollowed(tn_job *job, tn_loading *loading, bool is_excused)
{
    g_autofree char *table = tn_table_here(loading);
    if (table && is_excused)
        tn_warn(tn_job_warnings(job), TFDSNAME_WARNING_TABLE,
                "these files may hold deleted rows, as they were not chosen by the log of %s",
                table);
    else if (table)
        tn_job_find(
            job,
            tn_finding_new(
                TN_ERROR, "unverified", loading->dir,
                "a lost file would not show in %s; list the live files with the table's own library, and {give files}",
                table));
}

/* Keeps the witnesses from repeating a directory's index, or using it in place of another. */
static void note_index(tn_job *job, const char *dir)
{
    g_autofree char *real = tn_store_identity(dir);
    g_hash_table_add(job->search.used_indexes, tn_path_join(real, tn_index_names[0]));
    job->search.has_index = true;
}

/* An index decides the splits, and so what a selection means. But it hides nothing that the
 * directory's own manifest would show. */
static bool add_beside_index(tn_job *job, tn_loading *loading, bool *is_loose,
                             tfdsname_error **error)
{
    loading->without_index = true;
    loading->file_format = NULL;
    loading->is_for_check = true;
    for (size_t i = 0; loading->dataset && i < loading->dataset->split_count; i++)
        loading->excuses_holes |= loading->dataset->splits[i].pattern != NULL;
    /* The config must outlive the index, which loading again frees. */
    g_autofree char *indexed =
        g_strdup(loading->dataset ? loading->dataset->parts[TFDSNAME_PART_CONFIG] : NULL);
    if (!loading->config && !loading->wants_all)
        loading->config = indexed;
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(loading, &cause);
    loading->config = NULL;
    outcome = loading->needs_config ? TN_FOREIGN : outcome;
    const tfdsname_dataset *own = loading->dataset;
    *is_loose = outcome == TN_FOREIGN || !own->layout->owns_directory;
    /* Splits that no pattern or list chose came from a log that could be followed then. */
    if (outcome == TN_FOREIGN && !loading->excuses_holes)
        find_unfollowed(job, loading, false);
    if (outcome != TN_LOADED)
        return outcome == TN_FOREIGN || find_broken(job, loading, &cause, error);
    for (size_t i = 0; job->scope.is_part && i < own->split_count; i++)
        tn_collect_split_facts(job, own->dir, tn_fact_source_of(own, &own->splits[i]),
                               &own->splits[i]);
    uint64_t datasets = job->report->tallies[TFDSNAME_TALLY_DATASETS];
    bool is_added = job->scope.is_part || tn_add_dataset(job, own, error);
    job->report->tallies[TFDSNAME_TALLY_DATASETS] = datasets;
    return is_added;
}

bool tn_add_dataset_dir(tn_job *job, tn_loading *loading, bool *is_loose, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    loading->is_for_check = true;
    loading->wants_all = !job->scope.is_part;
    loading->excuses_holes =
        loading->without_index && job->options->index_splits && job->options->index_splits->len;
    tn_outcome outcome = tn_load_dir(loading, &cause);
    if (loading->needs_config)
        return tn_pass(error, &cause);
    if (outcome == TN_FOREIGN && loading->config)
        return tn_fail_no_configs(loading->dir, error);
    tfdsname_dataset *dataset = loading->dataset;
    *is_loose = outcome == TN_FOREIGN || !dataset->layout->owns_directory;
    if (outcome == TN_FOREIGN) {
        find_unfollowed(job, loading, loading->without_index);
        return true;
    }
    if (dataset->layout->is_index)
        note_index(job, loading->dir);
    if (outcome == TN_LOADED && tn_only_lists_files(dataset)) {
        tn_collect_other_facts(job, dataset);
        loading->without_index = true;
        return tn_add_dataset_dir(job, loading, is_loose, error);
    }
    return (outcome == TN_LOADED ? tn_add_loaded(job, dataset, error)
                                 : find_broken(job, loading, &cause, error)) &&
           (!dataset->layout->is_index || add_beside_index(job, loading, is_loose, error));
}

bool tn_add_opened(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error)
{
    job->report->root = g_strdup(dataset->dir);
    job->scope.is_open_dataset = true;
    if (dataset->where)
        tn_job_narrow(job, dataset->dir, dataset->where);
    if (dataset->layout->is_index)
        note_index(job, dataset->dir);
    g_auto(tn_loading) loading = {job->store, dataset->dir,
                                  .config = dataset->parts[TFDSNAME_PART_CONFIG]};
    bool is_loose;
    if (!tn_add_dataset(job, dataset, error) ||
        (dataset->layout->is_index && !add_beside_index(job, &loading, &is_loose, error)))
        return false;
    /* What lies around a pattern's files is not known to belong to them. */
    if (dataset->layout->is_inferred)
        return true;
    g_autofree char *real = tn_store_real_path(dataset->dir, error);
    if (!real)
        return false;
    tn_note_root(job, dataset->dir);
    tn_collect_facts_in(
        job, (tn_inspection){.dir = dataset->dir, .real = real, .has_manifest = true}, 0);
    return true;
}
