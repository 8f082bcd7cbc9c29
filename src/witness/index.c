/* An index that gives no dataset here: it has no splits, or lies above what is being checked. */
#include "layout/index.h"

#include "base/path.h"
#include "witness/inspection.h"

static void collect_one(tn_inspection *inspection, const char *name)
{
    g_autofree char *real = tn_path_join(inspection->real, name);
    if (g_hash_table_contains(inspection->used_indexes, real) ||
        tn_inspection_kind(inspection, name) == TN_ABSENT)
        return;
    g_autofree char *path = tn_path_join(inspection->dir, name);
    tfdsname_error *cause = NULL;
    g_autoptr(tfdsname_dataset) index =
        tn_index_load(inspection->store, inspection->dir, path, &cause);
    if (!index) {
        tn_inspection_find(inspection, tn_finding_unusable(path, cause));
        return;
    }
    const tn_fact_source by = {path, TN_NEEDED, .is_manifest = true, .is_index = true,
                               .dialect = index->dialect};
    for (size_t i = 0; i < index->split_count; i++)
        tn_inspection_add_split(inspection, by, &index->splits[i]);
    tn_inspection_add_split(inspection, by, &index->others);
    tn_shard offsets = tn_offsets_as_shard(index);
    if (offsets.form.path)
        inspection->add_fact(inspection, by, &offsets);
}

static void collect(tn_inspection *inspection)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++)
        collect_one(inspection, tn_index_names[i]);
}

const tn_witness tn_index_witness = {.collect = collect, .applies_below = true};
