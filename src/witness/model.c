/* What the configuration files of Transformers and Diffusers say of the weights around them. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/path.h"
#include "shard/numbering.h"
#include "witness/scene.h"

#define CONFIG "config.json"
#define PIPELINE "model_index.json"
#define SHARD ".safetensors"
#define SHARD_INDEX SHARD ".index"

static bool is_weights(const char *name)
{
    static const char *const others[] = {".pt",      ".pth", ".ckpt", ".onnx", ".h5",
                                         ".msgpack", ".pb",  ".npz",  NULL};
    const char *dot = strrchr(name, '.');
    return dot && *name != '.' &&
           (tn_path_roles(name) & TN_WEIGHTS || g_strv_contains(others, dot));
}

static bool is_numbered_shard(const char *name)
{
    return *name != '.' && g_str_has_suffix(name, SHARD) && tn_names_total(name);
}

/* A variant's is called model.safetensors.index.fp16.json. */
static bool is_shard_index(const char *name)
{
    return strstr(name, SHARD_INDEX) && g_str_has_suffix(name, ".json");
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
static tn_json_doc *read_uncut(tn_scene *scene, const char *name)
{
    g_autofree char *path = tn_path_join(scene->dir, name);
    g_autoptr(tfdsname_error) cause = NULL;
    tn_json_doc *doc = tn_store_read_any_json(scene->store, path, &cause);
    bool is_cut = tn_reason_of(cause) == TN_NOT_ALL_THERE;
    if (is_cut || (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)) {
        tn_finding *finding = tn_finding_unusable(path, g_steal_pointer(&cause));
        finding->severity = is_cut ? TN_WARNING : TN_ERROR;
        tn_scene_find(scene, finding);
    }
    return doc;
}

static void find_lost_index(tn_scene *scene, const GArray *entries)
{
    const char *shard = first_that(entries, is_numbered_shard);
    tn_numbering at;
    if (!shard || first_that(entries, is_shard_index) || !tn_find_total(shard, strlen(shard), &at))
        return;
    g_autofree char *name =
        g_strdup_printf("%.*s" SHARD_INDEX ".json", (int)at.index - (at.index > 0), shard);
    tn_scene_find_lost(scene, name, "Transformers");
}

/* A part is a key with a library and a class, and has a folder of its name. */
static void find_parts_without_weights(tn_scene *scene)
{
    g_autoptr(tn_json_doc) doc = read_uncut(scene, PIPELINE);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    for (size_t i = 0; tn_json_is(root, TN_JSON_OBJECT) && i < root->length; i++) {
        const char *name = root->items[2 * i].text;
        const tn_json *class = &root->items[2 * i + 1];
        const tn_entry *folder = tn_entries_find(tn_scene_entries(scene), name);
        if (!tn_json_is(class, TN_JSON_LIST) || !class->length || !tn_json_text(class->items) ||
            !folder || folder->kind != TN_DIR)
            continue;
        g_autoptr(GArray) entries = tn_scene_list(scene, name);
        g_autofree char *path = tn_path_join(scene->dir, name);
        if (has_file(entries, CONFIG) && !first_that(entries, is_weights))
            tn_scene_find(scene, tn_finding_new(
                                     TN_WARNING, "metadata", path,
                                     PIPELINE " names this part, which has a " CONFIG
                                              " but no weights; fetch them, unless the pipeline is "
                                              "loaded without it"));
    }
}

static void hear(tn_scene *scene)
{
    if (!scene->is_whole)
        return;
    const GArray *entries = tn_scene_entries(scene);
    if (has_file(entries, CONFIG) && first_that(entries, is_weights)) {
        tn_json_free(read_uncut(scene, CONFIG));
        find_lost_index(scene, entries);
    }
    if (has_file(entries, PIPELINE))
        find_parts_without_weights(scene);
}

const tn_witness tn_model_witness = {.hear = hear};
