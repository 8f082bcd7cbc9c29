/* The files that a pattern's wildcards matched. */
#include "base/path.h"
#include "check/wildcards.h"
#include "layout/layout.h"

void tn_add_matches(tn_job *job, const GPtrArray *paths, const GPtrArray *wildcards)
{
    if (!paths->len)
        return;
    g_autoptr(GHashTable) datasets = tn_text_set_new();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *dir = tn_path_parent(paths->pdata[i]);
        if (tn_is_manifest(paths->pdata[i]) && g_hash_table_add(datasets, g_strdup(dir)))
            tn_add_named_dir(job, dir);
    }
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *dir = tn_path_parent(path);
        if (g_hash_table_contains(datasets, dir))
            continue;
        tn_entry entry;
        tfdsname_error *cause = NULL;
        if (!tn_store_stat(job->store, path, &entry, &cause))
            tn_job_find(job, tn_finding_unreadable(path, cause));
        else if (entry.kind == TN_DIR)
            tn_add_named_dir(job, path);
        else
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    tfdsname_sets_finish(sets);

    tn_add_sets(job, sets, true, tn_fits_wildcards, tn_keep_wildcards(job, wildcards));
}
