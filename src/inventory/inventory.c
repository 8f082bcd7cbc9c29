#include "inventory/inventory.h"

#include <tfdsname/matcher.h>

#include "base/number.h"
#include "base/path.h"

typedef struct {
    tn_store *store;
    const char *top;
    size_t most_depth;
    GArray *files;
} walker;

static bool walk(const walker *w, const char *relative, size_t depth, tfdsname_error **error)
{
    g_autofree char *dir = *relative ? tn_path_join(w->top, relative) : g_strdup(w->top);
    g_autoptr(GArray) entries = tn_store_list(w->store, dir, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        tn_entry entry = g_array_index(entries, tn_entry, i);
        entry.name = tn_path_join(relative, entry.name);
        g_array_append_val(w->files, entry);
        if (entry.kind == TN_DIR && depth < w->most_depth && !walk(w, entry.name, depth + 1, error))
            return false;
    }
    return entries != NULL;
}

/* Shard numbers have five digits or more, so all paths of a split have one shape. */
static char *shape_of(const char *path)
{
    GString *shape = g_string_new(NULL);
    for (const char *end; *path; path = end) {
        end = MAX(tn_skip_digits(path), path + 1);
        g_string_append_len(shape, end - path < 5 ? path : "#", end - path < 5 ? end - path : 1);
    }
    return g_string_free(shape, FALSE);
}

/* Notes the directories on the way to a file. */
static void note_dirs(GHashTable *dirs, const char *relative)
{
    /* Only a pattern's paths can be absolute, and what lies above those is not the dataset's. */
    const char *slash = relative ? strrchr(relative, '/') : NULL;
    bool is_absolute = slash && (*relative == '/' || tn_scheme_length(relative));
    while (slash && g_hash_table_add(dirs, g_strndup(relative, MAX((size_t)(slash - relative), 1))))
        slash = is_absolute ? NULL : memrchr(relative, '/', (size_t)(slash - relative));
}

static GPtrArray *dirs_of(const tfdsname_dataset *dataset)
{
    g_autoptr(GHashTable) found = tn_text_set_new();
    g_hash_table_add(found, g_strdup(""));
    for (guint i = 0; i < dataset->manifests->len; i++)
        note_dirs(found, dataset->manifests->pdata[i]);
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            note_dirs(found, tn_shard_at(split, k).form.path);
            note_dirs(found, tn_shard_at(split, k).unpacked.path);
        }
    }
    GHashTableIter each;
    /* An index hides nothing, so the log's own dataset is left to account for these. */
    if (dataset->removed && !dataset->layout->is_index && !dataset->whole) {
        g_hash_table_iter_init(&each, dataset->removed);
        for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
            note_dirs(found, path);
    }
    GPtrArray *dirs = tn_texts_new();
    g_hash_table_iter_init(&each, found);
    for (void *dir; g_hash_table_iter_next(&each, &dir, NULL); g_hash_table_iter_steal(&each))
        g_ptr_array_add(dirs, dir);
    g_ptr_array_sort(dirs, tn_compare_texts);
    return dirs;
}

static bool has_templates(const tfdsname_dataset *dataset)
{
    for (size_t i = 0; i < dataset->split_count; i++) {
        if (dataset->splits[i].template_text)
            return true;
    }
    return false;
}

bool tn_inventory_init(tn_inventory *inventory, tn_store *store, const tfdsname_dataset *dataset,
                       tfdsname_error **error)
{
    GArray *files = inventory->entries = tn_entries_new();
    inventory->by_shape =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    walker w = {store, dataset->dir, dataset->depth, files};
    if (!tn_store_preload(store, dataset->dir, error))
        return false;
    inventory->dirs = dirs_of(dataset);
    for (guint i = 0; i < inventory->dirs->len; i++) {
        if (!walk(&w, inventory->dirs->pdata[i], 0, error))
            return false;
    }
    tn_entries_sort(files);
    for (guint i = 0, shaped = has_templates(dataset) ? files->len : 0; i < shaped; i++) {
        g_autofree char *shape = shape_of(g_array_index(files, tn_entry, i).name);
        GArray *places = g_hash_table_lookup(inventory->by_shape, shape);
        if (!places) {
            places = g_array_new(FALSE, FALSE, sizeof i);
            g_hash_table_insert(inventory->by_shape, g_steal_pointer(&shape), places);
        }
        g_array_append_val(places, i);
    }
    return true;
}

void tn_inventory_clear(tn_inventory *inventory)
{
    g_clear_pointer(&inventory->entries, g_array_unref);
    g_clear_pointer(&inventory->dirs, g_ptr_array_unref);
    g_clear_pointer(&inventory->by_shape, g_hash_table_unref);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_matcher, tfdsname_matcher_free)

/* Looks each of the split's own names up. */
static void claim_declared(const GArray *entries, tn_namer *namer, const tn_split *split,
                           GArray *claims)
{
    for (uint64_t index = 0; index < split->shards; index++) {
        tn_run run;
        tn_name_shards(namer, split, index, 1, &run);
        const char *forms[] = {run.path, tn_shard_at(split, index).unpacked.path};
        for (size_t form = 0; form < G_N_ELEMENTS(forms) && forms[form]; form++) {
            const tn_entry *entry = tn_entries_find(entries, forms[form]);
            if (entry)
                g_array_append_vals(claims,
                                    &(tn_claim){(guint)(entry - (tn_entry *)(void *)entries->data),
                                                index, split->shards, form, true},
                                    1);
        }
    }
}

/* Matches the names at `places`, which finds other numberings too. */
static bool claim_fitting(const GArray *entries, const GArray *places,
                          const tfdsname_template *tmpl, uint64_t declared, GArray *claims,
                          tfdsname_error **error)
{
    g_autoptr(tfdsname_matcher) matcher = tfdsname_matcher_new(tmpl, error);
    for (guint k = 0; matcher && k < places->len; k++) {
        guint i = g_array_index(places, guint, k);
        const char *name = g_array_index(entries, tn_entry, i).name;
        if (tfdsname_matcher_match(matcher, name, strlen(name), NULL) != 1)
            continue;
        uint64_t index = tfdsname_matcher_index(matcher);
        uint64_t shards = tfdsname_matcher_shards(matcher);
        tn_claim claim = {i, index == TFDSNAME_UNKNOWN ? 0 : index,
                          shards == TFDSNAME_UNKNOWN ? declared : shards};
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_template_put(tmpl, claim.index, claim.shards, &(tn_buffer){path, sizeof path, 0});
        claim.exact = tn_equal(path, name);
        g_array_append_val(claims, claim);
    }
    return matcher != NULL;
}

GArray *tn_claim_files(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                       const tn_split *split, const char *file_format, tfdsname_error **error)
{
    g_auto(tn_namer) namer = {dataset, file_format, true};
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(tn_claim));
    const tfdsname_template *tmpl = tn_namer_template(&namer, split);
    tn_run first;
    if (tmpl)
        tn_name_shards(&namer, split, 0, 1, &first);
    g_autofree char *shape = tmpl ? shape_of(first.path) : NULL;
    const GArray *places = tmpl ? g_hash_table_lookup(inventory->by_shape, shape) : NULL;
    /* With its first shard there, a split is not numbered in some other way. */
    bool is_as_declared = places && split->shards && split->shards <= places->len &&
                          tn_entries_find(inventory->entries, first.path);
    if (!tmpl || is_as_declared)
        claim_declared(inventory->entries, &namer, split, claims);
    else if (places &&
             !claim_fitting(inventory->entries, places, tmpl, split->shards, claims, error))
        return NULL;
    return g_steal_pointer(&claims);
}
