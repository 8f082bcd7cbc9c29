/* The files that a copy of part of a dataset needs beside its shards. */
#include "base/error.h"
#include "base/path.h"
#include "inventory/inventory.h"
#include "layout/loose.h"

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

typedef struct {
    tn_store *store;
    const tfdsname_dataset *dataset;
    const char *start; /* of the paths to give */
    GHashTable *visited;
    GArray *paths;
    const char *whole; /* a subdirectory that is all metadata, such as a table's log; or NULL */
} gatherer;

static void add_path(gatherer *g, const char *relative)
{
    g_autofree char *path = tn_path_join(g->start, relative);
    if (strlen(path) <= TFDSNAME_TEXT_MAX)
        g_array_append_vals(g->paths, &(char *){g_steal_pointer(&path)}, 1);
}

/* A subdirectory without shards may hold labels or a vocabulary, unless it is another dataset. */
static bool add_subdir(gatherer *g, const char *relative, const char *real_above,
                       const tn_entry *subdir, tfdsname_error **error)
{
    bool is_whole = tn_is_within(relative, g->whole);
    if (*tn_path_name(relative) == '.' && !is_whole)
        return true;
    g_autofree char *dir = tn_path_join(g->dataset->dir, relative);
    g_autofree char *real = tn_store_real_entry(real_above, subdir, error);
    if (!real || !g_hash_table_add(g->visited, g_strdup(real)))
        return real != NULL;
    g_auto(tn_loading) inner = {g->store, dir, .entries = tn_store_list(g->store, dir, error)};
    const GArray *entries = inner.entries;
    bool is_dataset;
    if (!entries || !tn_holds_dataset(&inner, &is_dataset, error))
        return false;
    for (guint i = 0; !is_dataset && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *below = tn_path_join(relative, entry->name);
        if (!tn_entry_require_known(entry, dir, error) ||
            (entry->kind == TN_DIR && !add_subdir(g, below, real, entry, error)))
            return false;
        if (entry->kind == TN_FILE && *entry->name != '.' &&
            (is_whole || !tn_equal(tn_format_name(below), g->dataset->file_format)))
            add_path(g, below);
    }
    return true;
}

static bool was_listed(const GArray *entries, const char *dir)
{
    g_autofree char *inside = g_strconcat(dir, "/", NULL);
    return tn_entries_from(entries, inside) < tn_entries_past(entries, inside);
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
    g_autoptr(GArray) paths = tn_path_list_new();
    g_autoptr(GHashTable) visited = tn_text_set_new();
    g_autofree char *real = tn_store_real_path(dataset->dir, error);
    if (!real)
        return NULL;
    g_hash_table_add(visited, g_strdup(real));
    gatherer g = {store,   dataset, tn_options(options)->relative ? "" : dataset->dir,
                  visited, paths,   dataset->layout->metadata_dir};
    g_auto(tn_loading) top = {.store = store, .dir = dataset->dir};
    g.whole = g.whole ? g.whole : tn_table_log(&top);
    if (top.fault) {
        tn_pass(error, &top.fault);
        return NULL;
    }
    /* What lies around one config's files may be another's. */
    bool only_manifests = dataset->layout->has_configs;
    for (guint i = 0; only_manifests && i < dataset->manifests->len; i++)
        add_path(&g, dataset->manifests->pdata[i]);
    for (guint i = 0; !only_manifests && i < inventory.entries->len; i++) {
        const tn_entry *entry = &g_array_index(inventory.entries, tn_entry, i);
        if (roles[i] != TN_SHARD && !tn_entry_require_known(entry, dataset->dir, error))
            return NULL;
        bool is_sidecar = roles[i] == TN_LEFT_BESIDE && dataset->layout->needs_companions &&
                          *tn_path_name(entry->name) != '.';
        if (entry->kind == TN_FILE && (roles[i] == TN_OTHER_FILE || is_sidecar))
            add_path(&g, entry->name);
        /* What lies around a pattern's files is not known to belong to them. */
        if (entry->kind == TN_DIR &&
            (!dataset->layout->is_inferred || tn_equal(entry->name, g.whole)) &&
            !was_listed(inventory.entries, entry->name) &&
            !add_subdir(&g, entry->name, real, entry, error))
            return NULL;
    }
    return tn_paths_of_list(g_array_ref(paths), tn_share_run(paths->len, 0, 1), NULL);
}
