#include "layout/layout.h"

#include "base/path.h"
#include "layout/tfds.h"

static const tn_layout *const layouts[] = {&tn_tfds};

void tn_loading_clear(tn_loading *loading)
{
    g_clear_pointer(&loading->dataset, tfdsname_dataset_free);
}

tn_outcome tn_load_dir(tn_loading *loading, tfdsname_error **error)
{
    tn_outcome outcome = TN_FOREIGN;
    for (size_t i = 0; outcome == TN_FOREIGN && i < G_N_ELEMENTS(layouts); i++) {
        tn_loading_clear(loading);
        loading->dataset = tn_dataset_new(loading->dir);
        loading->dataset->layout = layouts[i];
        outcome = layouts[i]->load(loading, error);
    }
    return outcome;
}

bool tn_is_manifest(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (g_strv_contains(layouts[i]->manifests, tn_path_name(path)))
            return true;
    }
    return false;
}

bool tn_prefetch_manifests(tn_store *store, const char *dir, tfdsname_error **error)
{
    static const char *const names[] = {TN_TFDS_MANIFEST, TN_FEATURES_NAME, "metadata.json", NULL};
    return tn_store_prefetch_named(store, dir, names, error);
}
