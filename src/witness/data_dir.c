#include "witness/data_dir.h"

#include "base/path.h"
#include "layout/data_dir.h"
#include "layout/tfds.h"
#include "name/version.h"

tn_finding *tn_judge_passed_over(tn_store *store, const char *dir)
{
    tn_entry entry;
    tfdsname_error *cause = NULL;
    g_autoptr(GArray) entries =
        tn_store_stat_link(store, dir, &entry, &cause) ? tn_store_list(store, dir, &cause) : NULL;
    if (!entries)
        return tn_finding_unreadable(dir, cause);
    if (entry.kind <= TN_DANGLING)
        return tn_finding_vanished(TN_WARNING, dir, entry.kind == TN_DANGLING);
    g_autofree char *path = tn_path_join(dir, TN_TFDS_MANIFEST);
    return entries->len ? tn_finding_new(TN_WARNING, "metadata", path,
                                         "this version has no " TN_TFDS_MANIFEST
                                         ", so it was passed over; copy that again")
                        : NULL;
}

/* Other tools number their directories x.y.z too, so it takes files such as TFDS writes. */
static bool is_from_tfds(const char *path)
{
    return tn_is_tfds_shard(path) || tn_equal(tn_path_name(path), TN_FEATURES_NAME);
}

static void find_lost_metadata(tn_inspection *inspection)
{
    const char *name =
        tn_path_name(*tn_path_name(inspection->dir) == '.' ? inspection->real : inspection->dir);
    if (inspection->has_manifest || !tn_version_is_exact(name))
        return;
    const tn_entry *manifest = tn_entries_find(tn_inspection_entries(inspection), TN_TFDS_MANIFEST);
    g_autofree char *path = tn_path_join(inspection->dir, TN_TFDS_MANIFEST);
    tn_finding *finding = NULL;
    bool is_dataset = false; /* after a failure, the finding gives the cause */
    if (!inspection->is_whole) {
        tn_is_dataset_dir(inspection->store, inspection->dir, &is_dataset, NULL);
        finding = is_dataset ? NULL : tn_judge_passed_over(inspection->store, inspection->dir);
    } else if (!(manifest && manifest->kind == TN_DANGLING) &&
               inspection->has_only_loose(inspection, is_from_tfds))
        finding = tn_fetching(
            TN_FETCH_PATH, tn_finding_new(TN_ERROR, "metadata", path,
                                          "this version has files but not TFDS's " TN_TFDS_MANIFEST
                                          ", so it can't be opened; copy that again"));
    if (finding)
        tn_inspection_find(inspection, finding);
}

static void find_bad_default(tn_inspection *inspection)
{
    g_autofree char *config = NULL;
    tfdsname_error *cause = NULL;
    g_autofree char *path = tn_path_join(inspection->dir, TN_DEFAULT_CONFIG_PATH);
    if (tn_entries_find(tn_inspection_entries(inspection), ".config") &&
        !tn_default_config(inspection->store, inspection->dir, &config, &cause))
        tn_inspection_find(inspection, tn_finding_unusable(path, cause));
}

static void find_unfinished(tn_inspection *inspection)
{
    for (guint i = 0; i < tn_inspection_entries(inspection)->len; i++) {
        const tn_entry *entry = &g_array_index(inspection->entries, tn_entry, i);
        if (entry->kind != TN_DIR || !tn_is_unfinished(entry->name))
            continue;
        g_autofree char *path = tn_path_join(inspection->dir, entry->name);
        tn_inspection_find(inspection,
                           tn_finding_new(TN_WARNING, "leftover", path,
                                          "TFDS did not finish writing this directory; delete it "
                                          "if no job is still at work there"));
    }
}

static void collect(tn_inspection *inspection)
{
    if (inspection->is_whole) {
        find_bad_default(inspection);
        find_unfinished(inspection);
    }
    find_lost_metadata(inspection);
}

const tn_witness tn_data_dir_witness = {.collect = collect};
