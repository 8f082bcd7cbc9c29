/* Files that could be taken for shards, but that the manifest does not name. */
#include "base/number.h"
#include "base/path.h"
#include "inventory/inventory.h"
#include "layout/loose.h"
#include "pattern/wildcard.h"

/* Whether a file belongs to another dataset of the same layout, which lies inside this one. */
static bool is_in_other_dataset(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                                const char *relative)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *manifest = g_strdup_printf("%.*s/%s", (int)(slash - relative), relative,
                                                    tn_path_name(dataset->manifest));
        if (tn_entries_find(inventory->entries, manifest))
            return true;
    }
    return false;
}

/* Where a dataset owns its directory, any shard that it does not declare is a stray. */
static bool is_any_shard(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                         const char *relative)
{
    const char *name = tn_path_name(relative);
    return tn_names_total(name) && !is_in_other_dataset(inventory, dataset, relative);
}

static bool is_like_listed(GHashTable *skeletons, const tfdsname_dataset *dataset,
                           const char *relative)
{
    const char *name = tn_path_name(relative);
    g_autofree char *skeleton = tn_skeleton_of(relative);
    bool has_same_format = *name != '_' && tn_equal(tn_format_name(name), dataset->file_format);
    /* Beside a model's shards lie other weights, such as an adapter's. */
    return g_hash_table_contains(skeletons, skeleton) ||
           (has_same_format && !dataset->layout->has_alternatives);
}

void tn_find_strays(const tn_inventory *inventory, const tfdsname_dataset *dataset, tn_role *roles)
{
    const tn_layout *layout = dataset->layout;
    g_autoptr(GHashTable) skeletons = tn_text_set_new();
    for (size_t k = 0; k < dataset->split_count; k++) {
        const tn_split *split = &dataset->splits[k];
        for (uint64_t i = 0; split->listed && i < split->shards; i++) {
            g_hash_table_add(skeletons, tn_skeleton_of(split->listed[i].path));
            if (split->unpacked && split->unpacked[i].path)
                g_hash_table_add(skeletons, tn_skeleton_of(split->unpacked[i].path));
        }
    }
    for (guint i = 0; i < inventory->entries->len; i++) {
        const tn_entry *entry = &g_array_index(inventory->entries, tn_entry, i);
        const char *name = tn_path_name(entry->name);
        if (roles[i] == TN_SHARD || entry->kind != TN_FILE)
            continue;
        if ((dataset->removed && g_hash_table_contains(dataset->removed, entry->name)) ||
            tn_is_within(entry->name, layout->changes_dir))
            roles[i] = TN_REMOVED;
        else if (*name == '.' || (layout->companions && tn_wildcard_fits(layout->companions, name)))
            roles[i] = TN_LEFT_BESIDE;
        else if (tn_is_within(entry->name, layout->metadata_dir))
            roles[i] = TN_OTHER_FILE;
        else if (layout->owns_directory ? is_any_shard(inventory, dataset, entry->name)
                                        : is_like_listed(skeletons, dataset, entry->name))
            roles[i] = TN_STRAY;
    }
}
