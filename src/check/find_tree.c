/* A directory, searched for datasets and loose shard sets. */
#include "base/error.h"
#include "base/path.h"
#include "check/find.h"
#include "filenames/unfinished.h"
#include "layout/commits.h"
#include "layout/data_dir.h"
#include "name/version.h"
#include "shard/numbering.h"

/* An empty directory with a shard's number and total, as a copy that went wrong leaves one. */
static bool stands_for_shard(tn_job *job, const tn_entry *entry, const char *path)
{
    if (entry->kind != TN_DIR || !tn_names_total(path))
        return false;
    /* If it can't be listed, the search will say so. */
    g_autoptr(GArray) inside = tn_store_list(job->store, path, NULL);
    return inside && !inside->len;
}

static void add_loose_files(tn_job *job, const char *dir, const GArray *entries)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    /* Their witness reports a list that can't be read. */
    g_autoptr(tn_commits) commits = tn_commits_read(job->store, dir, entries, NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(dir, entry->name);
        if (g_hash_table_contains(job->search.accounted, path) || tn_is_job_mark(entry->name) ||
            (commits && tn_part_state_of(commits, entry->name) != TN_PART_LIVE))
            continue;
        bool is_dangling = entry->kind == TN_DANGLING;
        if (is_dangling && (tn_version_is_exact(entry->name) || tn_is_manifest(entry->name)))
            tn_group_add_listed(job, tn_group_new(job), path, 0, true);
        else if ((entry->kind == TN_FILE || is_dangling || entry->fault ||
                  stands_for_shard(job, entry, path)) &&
                 *entry->name != '.')
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    tfdsname_sets_finish(sets);
    tn_add_found_sets(job, sets);
}

void tn_find_leftovers(tn_job *job, const char *dir, const GArray *entries, bool is_owned)
{
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind != TN_FILE || (*entry->name != '.' && !is_owned) ||
            !tn_is_leftover(entry->name))
            continue;
        g_autofree char *path = tn_path_join(dir, entry->name);
        if (tn_job_file(job, path))
            continue;
        tn_finding *finding = tn_finding_leftover_file(path);
        finding->severity = tn_is_unfinished_shard(entry->name, entries) ? TN_ERROR : TN_WARNING;
        tn_job_find(job, finding);
    }
    const tn_entry *staging = tn_entries_find(entries, TN_JOB_STAGING);
    if (!staging || staging->kind != TN_DIR)
        return;
    g_autofree char *path = tn_path_join(dir, staging->name);
    tn_job_find(job, tn_finding_unfinished_job(path, tn_has_unfinished_job(entries)));
}

/* TFDS keeps what it downloaded in the data dir, which need not be where the search began. */
static bool is_downloads(tn_job *job, const char *path, bool at_top)
{
    g_autofree char *extracted = tn_path_join(path, "extracted");
    tn_entry entry; /* after a failure, the search goes there and says so */
    return tn_is_never_dataset(tn_path_name(path)) &&
           (at_top || (tn_store_stat(job->store, extracted, &entry, NULL) && entry.kind == TN_DIR));
}

/* Loose files are judged by their names, unless a selection needs them to be a dataset. */
static bool add_loose_dataset(tn_job *job, tn_loading *loading, tfdsname_error **error)
{
    if (!job->scope.is_part ||
        (!job->scope.expression && !job->options->node.count && !job->options->where))
        return true;
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_loose(loading, &cause);
    return outcome == TN_FOREIGN ||
           (outcome == TN_LOADED ? tn_add_loaded(job, loading->dataset, error)
                                 : tn_pass(error, &cause));
}

/* A version's directory of loose files is a dataset, as it is for a reference. */
static void count_version(tn_job *job, const char *dir)
{
    bool is_dataset; /* after a failure, the search has said so */
    if (tn_version_is_exact(tn_path_name(dir)) &&
        tn_is_dataset_dir(job->store, dir, &is_dataset, NULL) && is_dataset)
        job->report->tallies[TFDSNAME_TALLY_DATASETS]++;
}

static bool add_dir(tn_job *job, const char *dir, const char *real, bool is_top,
                    tfdsname_error **error)
{
    if (!g_hash_table_add(job->search.visited, g_strdup(real)))
        return true;
    if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error))
        return false;
    tfdsname_error *cause = NULL;
    g_autoptr(GArray) entries = tn_store_list(job->store, dir, &cause);
    if (!entries) {
        tn_job_find(job, tn_finding_unreadable(dir, cause));
        return true;
    }
    guint first = job->groups->len;
    uint64_t datasets = job->report->tallies[TFDSNAME_TALLY_DATASETS];
    bool is_loose;
    tn_cover cover = GPOINTER_TO_INT(g_hash_table_lookup(job->search.covered, dir));
    g_auto(tn_loading) loading = {job->store,
                                  dir,
                                  job->options->file_format,
                                  is_top ? job->options->manifest : NULL,
                                  is_top ? job->options->config : NULL,
                                  job->options,
                                  .without_index = is_top && job->index.without_index,
                                  .is_covered = cover != TN_UNCOVERED,
                                  .entries = g_array_ref(entries)};
    if (!tn_add_dataset_dir(job, &loading, &is_loose, &cause) ||
        (is_top && first == job->groups->len && !add_loose_dataset(job, &loading, &cause))) {
        if (is_top || tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED)
            return tn_pass(error, &cause);
        *tn_job_warnings(job) = cause;
        tn_group_new(job)->is_declared = true; /* there was something to check */
    }
    bool has_manifest = first != job->groups->len;
    if (is_loose && !job->scope.is_part && !job->options->config && cover != TN_OWNED)
        add_loose_files(job, dir, entries);
    if (!job->scope.is_part)
        tn_find_leftovers(job, dir, entries, !is_loose || cover == TN_OWNED);
    /* Conditions are on the partitions of one dataset, whose files are all known by now. */
    for (guint i = 0; !job->options->where && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_is_searched(entry) ? tn_path_join(dir, entry->name) : NULL;
        if (!path || tn_equal(entry->name, TN_JOB_STAGING) || is_downloads(job, path, is_top))
            continue;
        cause = NULL;
        g_autofree char *below = tn_store_real_entry(real, entry, &cause);
        if (!below)
            tn_job_find(job, tn_finding_unreadable(path, cause));
        else if (!add_dir(job, path, below, false, error))
            return false;
    }
    if (!has_manifest && cover == TN_UNCOVERED &&
        datasets == job->report->tallies[TFDSNAME_TALLY_DATASETS])
        count_version(job, dir);
    tn_collect_facts_in(
        job,
        (tn_inspection){.dir = dir, .real = real, .entries = entries, .has_manifest = has_manifest},
        first);
    return true;
}

bool tn_add_tree(tn_job *job, const char *dir, tfdsname_error **error)
{
    g_hash_table_remove_all(job->search.visited);
    g_hash_table_remove_all(job->search.covered);
    g_hash_table_remove_all(job->search.accounted);
    g_autofree char *real = tn_store_real_path(dir, error);
    const tn_scope scope = job->scope;
    if (job->options->where)
        tn_job_narrow(job, dir, job->options->where);
    tn_note_root(job, dir);
    bool is_added = real && tn_store_preload(job->store, dir, error) &&
                    tn_prefetch_manifests(job->store, dir, error) &&
                    add_dir(job, dir, real, true, error);
    job->scope = scope;
    return is_added;
}

void tn_add_named_dir(tn_job *job, const char *dir)
{
    const tfdsname_options *options = job->options;
    const tn_scope scope = job->scope;
    tfdsname_options whole = *options;
    whole.worker_count = 0;
    job->options = &whole;
    job->scope.is_part = false;
    tfdsname_error *cause = NULL;
    tn_add_tree(job, dir, &cause);
    *tn_job_warnings(job) = cause;
    job->options = options;
    job->scope = scope;
}
