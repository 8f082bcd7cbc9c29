#include "layout/unrecorded.h"

#include "base/path.h"
#include "layout/index.h"
#include "layout/loose.h"

bool tn_is_snapshot(const tfdsname_dataset *index)
{
    g_autofree char *own = tn_path_join(index->dir, tn_index_names[0]);
    return !tn_equal(index->manifest, own);
}

static void add_paths(GHashTable *paths, const tn_split *split)
{
    for (uint64_t i = 0; split->listed && i < split->shards; i++) {
        tn_shard shard = tn_shard_at(split, i);
        g_hash_table_add(paths, (char *)shard.form.path);
        if (shard.unpacked.path)
            g_hash_table_add(paths, (char *)shard.unpacked.path);
    }
}

static tn_outcome load_now(tn_loading *loading, const tfdsname_dataset *index,
                           tfdsname_error **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    for (size_t i = 0; i < index->split_count && index->splits[i].pattern; i++) {
        g_ptr_array_add(patterns, (char *)index->splits[i].name);
        g_ptr_array_add(patterns, (char *)index->splits[i].pattern);
    }
    if (patterns->len)
        return tn_load_named_patterns(loading, patterns, error);
    tn_outcome outcome = tn_load_dir(loading, error);
    return outcome == TN_FOREIGN ? tn_load_loose(loading, error) : outcome;
}

static bool is_on_disk(tn_store *store, const char *dir, const char *relative)
{
    g_autofree char *path = tn_path_join(dir, relative);
    tn_entry entry;
    return !tn_store_stat(store, path, &entry, NULL) || entry.kind != TN_ABSENT;
}

GPtrArray *tn_unrecorded_shards(tn_store *store, const tfdsname_dataset *index,
                                tfdsname_error **error)
{
    bool has_format = !tn_equal(index->file_format, TN_UNKNOWN_FORMAT);
    g_auto(tn_loading) now = {.store = store,
                              .dir = index->dir,
                              .file_format = has_format ? index->file_format : NULL,
                              .config = index->parts[TFDSNAME_PART_CONFIG],
                              .without_index = true};
    if (load_now(&now, index, error) != TN_LOADED)
        return NULL;
    g_autoptr(GHashTable) recorded = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < index->split_count; i++)
        add_paths(recorded, &index->splits[i]);
    add_paths(recorded, &index->others);
    /* A pattern such as * matches the index's own files too. */
    g_autofree char *offsets = tn_offsets_path(tn_index_names[0]);
    g_hash_table_add(recorded, offsets);
    g_hash_table_add(recorded, (char *)tn_index_names[0]);
    GPtrArray *paths = tn_texts_new();
    for (size_t i = 0; i < now.dataset->split_count; i++) {
        const tn_split *split = &now.dataset->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            tn_shard shard = tn_shard_at(split, k);
            if (!g_hash_table_contains(recorded, shard.form.path) &&
                !(shard.unpacked.path && g_hash_table_contains(recorded, shard.unpacked.path)) &&
                is_on_disk(store, index->dir, shard.form.path))
                g_ptr_array_add(paths, g_strdup(shard.form.path));
        }
    }
    return paths;
}
