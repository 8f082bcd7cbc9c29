/* What the configuration files of Transformers and Diffusers say of the weights around them. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/path.h"
#include "shard/numbering.h"
#include "witness/inspection.h"

#define CONFIG "config.json"
#define PIPELINE "model_index.json"
#define INDEX ".index"

/* How the numbered weights that Transformers loads through an index end. */
static const char *const shard_suffixes[] = {".safetensors", ".bin"};

static bool is_weights(const char *name)
{
    static const char *const others[] = {".pt",      ".pth", ".ckpt", ".onnx", ".h5",
                                         ".msgpack", ".pb",  ".npz",  NULL};
    const char *dot = strrchr(name, '.');
    return dot && *name != '.' &&
           (tn_path_roles(name) & TN_WEIGHTS || g_strv_contains(others, dot));
}

static const char *first_that(const GArray *entries, bool (*fits)(const char *name))
{
    for (guint i = 0; i < entries->len; i++) {
        if (fits(g_array_index(entries, tn_entry, i).name))
            return g_array_index(entries, tn_entry, i).name;
    }
    return NULL;
}

static bool has_file(const GArray *entries, const char *name)
{
    const tn_entry *entry = tn_entries_find(entries, name);
    return entry && entry->kind == TN_FILE;
}

/* Other tools use these names too, and may allow more than JSON. So only a cut counts. */
static tn_json_doc *read_uncut(tn_inspection *inspection, const char *name)
{
    g_autofree char *path = tn_path_join(inspection->dir, name);
    g_autoptr(tfdsname_error) cause = NULL;
    tn_json_doc *doc = tn_store_read_any_json(inspection->store, path, &cause);
    bool is_cut = tn_reason_of(cause) == TN_NOT_ALL_THERE;
    if (is_cut || (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO))
        tn_inspection_find(inspection, tn_finding_unusable(path, g_steal_pointer(&cause)));
    return doc;
}

/* A variant's index is called model.safetensors.index.fp16.json. Other tools number .bin files
 * too, so those must have the name that Transformers and Diffusers give them. */
static void find_lost_index(tn_inspection *inspection, const GArray *entries, const char *suffix)
{
    g_autofree char *mark = g_strconcat(suffix, INDEX, NULL);
    g_autofree char *lost = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const char *name = g_array_index(entries, tn_entry, i).name;
        tn_numbering at;
        if (strstr(name, mark) && g_str_has_suffix(name, ".json"))
            return;
        if (!lost && *name != '.' && g_str_has_suffix(name, suffix) &&
            (!tn_equal(suffix, ".bin") || strstr(name, "pytorch_model")) &&
            tn_find_total(name, strlen(name), &at))
            lost = g_strdup_printf("%.*s%s.json", (int)at.index - (at.index > 0), name, mark);
    }
    if (lost)
        tn_inspection_find_lost(inspection, lost, "Transformers");
}

static bool index_omits(tn_inspection *inspection, const char *index, const char *name)
{
    g_autofree char *path = tn_path_join(inspection->dir, index);
    /* Its layout reports an index that does not load. */
    g_autoptr(tn_json_doc) doc = tn_store_read_json(inspection->store, path, NULL, NULL);
    const tn_json *map = doc ? tn_json_get(tn_json_root(doc), "weight_map") : NULL;
    if (!tn_json_is(map, TN_JSON_OBJECT))
        return false;
    for (size_t i = 0; i < map->length; i++) {
        if (tn_equal(tn_json_text(&map->items[2 * i + 1]), name))
            return false;
    }
    return true;
}

/* Saving a model in shards can leave the single file of an earlier save. */
static void find_second_copies(tn_inspection *inspection, const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        const char *index = g_array_index(entries, tn_entry, i).name;
        if (!g_str_has_suffix(index, INDEX ".json"))
            continue;
        g_autofree char *name = g_strndup(index, strlen(index) - strlen(INDEX ".json"));
        g_autofree char *path = tn_path_join(inspection->dir, name);
        if (is_weights(name) && has_file(entries, name) && index_omits(inspection, index, name))
            tn_inspection_find(inspection,
                               tn_finding_new(TN_WARNING, "stray", path,
                                              "%s does not name it, but Transformers loads it in "
                                              "place of the shards; delete the copy that is stale",
                                              index));
    }
}

/* A part is a key with a library and a class, and has a folder of its name. */
static void find_parts_without_weights(tn_inspection *inspection)
{
    g_autoptr(tn_json_doc) doc = read_uncut(inspection, PIPELINE);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    for (size_t i = 0; tn_json_is(root, TN_JSON_OBJECT) && i < root->length; i++) {
        const char *name = root->items[2 * i].text;
        const tn_json *class = &root->items[2 * i + 1];
        const tn_entry *folder = tn_entries_find(tn_inspection_entries(inspection), name);
        if (!tn_json_is(class, TN_JSON_LIST) || !class->length || !tn_json_text(class->items) ||
            !folder || folder->kind != TN_DIR)
            continue;
        g_autoptr(GArray) entries = tn_inspection_list(inspection, name);
        g_autofree char *path = tn_path_join(inspection->dir, name);
        if (has_file(entries, CONFIG) && !first_that(entries, is_weights))
            tn_inspection_find(inspection,
                               tn_finding_new(TN_WARNING, "metadata", path,
                                              PIPELINE
                                              " names this part, which has a " CONFIG
                                              " but no weights; fetch them, unless the pipeline is "
                                              "loaded without it"));
    }
}

static void collect(tn_inspection *inspection)
{
    if (!inspection->is_whole)
        return;
    const GArray *entries = tn_inspection_entries(inspection);
    if (has_file(entries, CONFIG) && first_that(entries, is_weights)) {
        tn_json_free(read_uncut(inspection, CONFIG));
        for (size_t i = 0; i < G_N_ELEMENTS(shard_suffixes); i++)
            find_lost_index(inspection, entries, shard_suffixes[i]);
    }
    find_second_copies(inspection, entries);
    if (has_file(entries, PIPELINE))
        find_parts_without_weights(inspection);
}

const tn_witness tn_model_witness = {.collect = collect};
