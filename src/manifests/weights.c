/* Sharded model weights: NAME.safetensors.index.json or NAME.bin.index.json maps tensors to files.
 */
#include "base/error.h"
#include "container/container.h"
#include "layout/listing.h"

static const struct {
    const char *suffix;
    const char *format;
} kinds[] = {{".safetensors.index.json", "safetensors"}, {".bin.index.json", "zip"}};

static void tensors_free(void *tensors)
{
    g_free(((tn_growing *)tensors)->bytes);
    g_free(tensors);
}

/* `files` maps each file to the names of its tensors, as words. */
static bool take_file(void *files, const char *tensor, const tn_json *item, tfdsname_error **error)
{
    const char *name = tn_json_text(item);
    if (!name)
        return tn_json_fail("each of weight_map", "a file's name", item, error);
    tn_growing *tensors = g_hash_table_lookup(files, name);
    if (!tensors)
        g_hash_table_insert(files, g_strdup(name), tensors = g_new0(tn_growing, 1));
    size_t length = tensor ? strlen(tensor) : 0;
    if (!length || length >= TN_EXACT_NAME)
        return true;
    if (!tn_append(tensors, tensor, length + 1) || !tn_reserve(tensors, 1))
        return tn_fail_memory(error, "weight_map");
    tensors->bytes[tensors->length] = '\0';
    return true;
}

static bool add_split(tn_loading *loading, const char *manifest, size_t kind,
                      tfdsname_error **error)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tensors_free);
    g_autoptr(tn_json_doc) doc = tn_read_manifest(
        loading, manifest,
        &(tn_json_sink){1, (const char *const[]){"weight_map", NULL}, take_file, files}, error);
    const tn_json *map = doc ? tn_json_get(tn_json_root(doc), "weight_map") : NULL;
    if (!tn_json_is(map, TN_JSON_OBJECT) || !map->length)
        return doc && tn_json_fail("weight_map", "an object that names tensors", map, error);
    guint count;
    g_autofree void **names = g_hash_table_get_keys_as_array(files, &count);
    qsort(names, count, sizeof *names, tn_compare_numbered);
    size_t first = tn_listed(loading);
    for (guint i = 0; i < count; i++) {
        tn_shard shard = tn_shard_of(names[i]);
        shard.members = ((tn_growing *)g_hash_table_lookup(files, names[i]))->bytes;
        if (!tn_list_shard(loading, "", shard, error))
            return false;
    }
    g_autofree char *name = g_strndup(manifest, strlen(manifest) - strlen(kinds[kind].suffix));
    g_autofree char *twin = g_strconcat(name, kinds[0].suffix, NULL);
    g_autofree char *unique = g_strconcat(
        name, kind && !loading->file_format && tn_loading_has(loading, twin) ? "-bin" : "", NULL);
    if (!tn_list_split(loading, unique, kinds[kind].format, first, count, error))
        return false;
    tn_last_split(loading)->manifest = loading->dataset->manifest;
    return true;
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, "");
    size_t best = G_N_ELEMENTS(kinds);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
            if (*entry->name == '.' || entry->kind == TN_DANGLING ||
                !g_str_has_suffix(entry->name, kinds[kind].suffix) ||
                (loading->file_format && !tn_equal(loading->file_format, kinds[kind].format)))
                continue;
            if (!add_split(loading, entry->name, kind, error))
                return tn_blame_manifest(loading, error);
            best = MIN(best, kind);
        }
    }
    return best < G_N_ELEMENTS(kinds) ? tn_list_done(loading, kinds[best].format, error)
                                      : TN_FOREIGN;
}

const tn_layout tn_weights = {.name = "weights",
                              .manifests = {"*.safetensors.index.json", "*.bin.index.json"},
                              .load = load,
                              .has_alternatives = true};
