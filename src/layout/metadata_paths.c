/* The files that a copy of part of a dataset needs beside its shards. */
#include "base/path.h"
#include "layout/inventory.h"

static bool mark_shards(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                        tn_role *roles, tfdsname_error **error)
{
    for (size_t i = 0; i < dataset->split_count * dataset->formats->len; i++) {
        g_autoptr(GArray) claims =
            tn_claim_files(inventory, dataset, &dataset->splits[i / dataset->formats->len],
                           dataset->formats->pdata[i % dataset->formats->len], error);
        if (!claims)
            return false;
        for (guint k = 0; k < claims->len; k++)
            roles[g_array_index(claims, tn_claim, k).entry] = TN_SHARD;
    }
    return true;
}

tfdsname_paths *tfdsname_dataset_metadata_paths(const tfdsname_dataset *dataset,
                                                const tfdsname_options *options,
                                                tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_inventory) inventory = {0};
    if (!tn_inventory_init(&inventory, store, dataset, error))
        return NULL;
    g_autofree tn_role *roles = g_new0(tn_role, inventory.entries->len);
    if (!mark_shards(&inventory, dataset, roles, error))
        return NULL;
    tn_find_strays(&inventory, dataset, roles);
    GArray *paths = tn_path_list_new();
    for (guint i = 0; i < inventory.entries->len; i++) {
        const tn_entry *entry = &g_array_index(inventory.entries, tn_entry, i);
        /* What TFDS leaves beside a shard is its index, which a reader may want. Caches are not. */
        bool is_sidecar =
            roles[i] == TN_LEFT_BESIDE && !dataset->dirs && *tn_path_name(entry->name) != '.';
        g_autofree char *path =
            tn_path_join(tn_options(options)->relative ? "" : dataset->dir, entry->name);
        if (entry->kind == TN_FILE && (roles[i] == TN_OTHER_FILE || is_sidecar) &&
            strlen(path) <= TFDSNAME_TEXT_MAX)
            g_array_append_vals(paths, &(char *){g_steal_pointer(&path)}, 1);
    }
    return tn_paths_of_list(paths, tn_share_run(paths->len, 0, 1), NULL);
}
