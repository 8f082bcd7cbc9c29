/* A directory, searched for datasets and loose shard sets. */
#include "base/error.h"
#include "base/path.h"
#include "check/job.h"
#include "dataset/scan.h"

static void add_loose_files(tn_job *job, const char *dir, const GArray *entries)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(dir, entry->name);
        if (entry->kind == TN_FILE && *entry->name != '.')
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    tfdsname_sets_finish(sets);
    tn_add_sets(job, sets, true, NULL);
}

/* TFDS keeps what it downloaded in the data dir. That is no part of any dataset. */
static bool is_downloads(tn_job *job, const char *path, bool at_top)
{
    if (!tn_equal(tn_path_name(path), "downloads"))
        return at_top && tn_equal(tn_path_name(path), "lost+found");
    g_autofree char *extracted = tn_path_join(path, "extracted");
    return at_top || tn_store_peek(job->store, extracted) == TN_DIR;
}

static bool add_dir(tn_job *job, const char *dir, bool is_top, tfdsname_error **error)
{
    if (!g_hash_table_add(job->visited, tn_store_identity(dir)))
        return true;
    if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error))
        return false;
    tfdsname_error *cause = NULL;
    g_autoptr(GArray) entries = tn_store_list(job->store, dir, &cause);
    if (!entries) {
        tn_job_find(job, tn_finding_unreadable(dir, cause));
        return true;
    }
    bool is_loose = !tn_entries_find(entries, TN_INFO_NAME);
    if (!is_loose && !tn_add_dataset_dir(job, dir, job->options->file_format, &is_loose, &cause)) {
        if (is_top || tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED)
            return tn_pass(error, &cause);
        *tn_list_end(&job->report->warnings) = cause;
        tn_group_new(job)->has_metadata = true; /* there was something to check */
    }
    if (!is_loose)
        return true;
    if (!job->narrowed)
        add_loose_files(job, dir, entries);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(dir, entry->name);
        if (entry->kind == TN_FILE || *entry->name == '.' || is_downloads(job, path, is_top))
            continue;
        if (!tn_is_unfinished(entry->name)) {
            if (!add_dir(job, path, false, error))
                return false;
        } else if (!job->narrowed) {
            tn_job_find(
                job,
                tn_finding_new(
                    TN_WARNING, "leftover", path,
                    "TFDS did not finish writing this directory; delete it if no job is still at work there"));
        }
    }
    return true;
}

bool tn_add_tree(tn_job *job, const char *dir, tfdsname_error **error)
{
    g_hash_table_remove_all(job->visited);
    return tn_store_preload(job->store, dir, error) &&
           tn_store_prefetch_named(job->store, dir, TN_INFO_NAME, error) &&
           add_dir(job, dir, true, error);
}
