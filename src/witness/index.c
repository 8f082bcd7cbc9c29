/* An index that gives no dataset here: it has no splits, or lies above what is being checked. */
#include "layout/index.h"

#include "base/path.h"
#include "witness/scan.h"

static void collect_one(tn_scan *scan, const char *name)
{
    g_autofree char *real = tn_path_join(scan->real, name);
    if (g_hash_table_contains(scan->used_indexes, real) || tn_scan_kind(scan, name) == TN_ABSENT)
        return;
    g_autofree char *path = tn_path_join(scan->dir, name);
    tfdsname_error *cause = NULL;
    g_autoptr(tfdsname_dataset) index = tn_index_load(scan->store, scan->dir, path, &cause);
    if (!index) {
        tn_scan_find(scan, tn_finding_unusable(path, cause));
        return;
    }
    const tn_fact_source by = {path, TN_NEEDED, .is_manifest = true, .is_index = true};
    for (size_t i = 0; i < index->split_count; i++)
        tn_scan_add_split(scan, by, &index->splits[i]);
    tn_scan_add_split(scan, by, &index->others);
    tn_shard offsets = tn_offsets_as_shard(index);
    if (offsets.form.path)
        scan->add_fact(scan, by, &offsets);
}

static void collect(tn_scan *scan)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++)
        collect_one(scan, tn_index_names[i]);
}

const tn_witness tn_index_witness = {.collect = collect, .applies_below = true};
