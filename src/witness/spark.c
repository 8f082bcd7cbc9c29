/* Spark's _committed_ lists, which name every live part of their directory. */
#include "base/path.h"
#include "layout/commits.h"
#include "witness/inspection.h"

static void find_uncommitted(tn_inspection *inspection, const tn_commits *commits)
{
    const char *name = tn_uncommitted_part(commits);
    if (!name)
        return;
    /* Beside committed parts, those of a failed job are harmless until they are vacuumed. */
    g_autofree char *path = tn_path_join(inspection->dir, name);
    tn_inspection_find(inspection,
                       tn_finding_new(commits->lists->len ? TN_WARNING : TN_ERROR, "leftover", path,
                                      "its Spark job has not committed, so that job's parts are "
                                      "not read; wait for it, fetch its _committed_ file, or "
                                      "delete its parts"));
}

static void collect(tn_inspection *inspection)
{
    if (!inspection->is_whole)
        return;
    tfdsname_error *cause = NULL;
    g_autofree char *failed = NULL;
    g_autoptr(tn_commits) commits = tn_commits_read(
        inspection->store, inspection->dir, tn_inspection_entries(inspection), &failed, &cause);
    if (!commits) {
        tn_inspection_find(inspection, tn_finding_unusable(failed, cause));
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, commits->added);
    for (void *name, *list; g_hash_table_iter_next(&each, &name, &list);) {
        tn_shard shard = tn_shard_of(name);
        if (tn_part_state_of(commits, name) == TN_PART_LIVE)
            inspection->add_fact(inspection, (tn_fact_source){list, TN_NEEDED}, &shard);
    }
    if (inspection->is_searched)
        find_uncommitted(inspection, commits);
}

const tn_witness tn_spark_witness = {.collect = collect, .applies_below = true};
