#include "witness/hub_tree.h"

#include "base/error.h"
#include "base/path.h"
#include "witness/hub.h"

typedef struct {
    tn_hub_tree *tree;
    size_t longest; /* path that a file may have */
    bool has_bad_entry;
} reading;

void tn_hub_tree_free(tn_hub_tree *tree)
{
    g_free(tree->path);
    g_array_unref(tree->files);
    g_string_chunk_free(tree->strings);
    g_free(tree);
}

/* The version may follow the files, so an entry that makes no sense is not yet a failure. */
static bool take_file(void *data, const char *path, const tn_json *item,
                      G_GNUC_UNUSED tfdsname_error **error)
{
    reading *r = data;
    const char *in_lfs = tn_json_text(tn_json_get(item, "lfs_sha256"));
    const char *etag = in_lfs ? in_lfs : tn_json_text(tn_json_get(item, "blob_id"));
    tn_tree_file file = {0};
    if (!path || !tn_path_stays_inside(path) || strlen(path) > r->longest || !etag ||
        !tn_etag_algorithm(etag) || !tn_json_count(tn_json_get(item, "size"), &file.size)) {
        r->has_bad_entry = true;
        return true;
    }
    file.path = g_string_chunk_insert(r->tree->strings, path);
    file.etag = g_string_chunk_insert(r->tree->strings, etag);
    g_array_append_val(r->tree->files, file);
    return true;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const tn_tree_file *)a)->path, ((const tn_tree_file *)b)->path);
}

static bool read_files(tn_inspection *inspection, tn_hub_tree *tree, tfdsname_error **error)
{
    static const char *const keys[] = {"files", NULL};
    reading r = {tree, TFDSNAME_TEXT_MAX - MIN(strlen(inspection->dir) + 1, TFDSNAME_TEXT_MAX)};
    const tn_json_sink sink = {.depth = 1, .keys = keys, .take = take_file, .data = &r};
    g_autoptr(tn_json_doc) doc = tn_store_read_json(inspection->store, tree->path, &sink, error);
    if (!doc)
        return false;
    uint64_t version;
    if (!tn_json_count(tn_json_get(tn_json_root(doc), "format_version"), &version) || version != 1)
        g_array_set_size(tree->files, 0); /* as the Hub's library does */
    else if (r.has_bad_entry)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "%s has a file without a usable path, size or digest", tree->path);
    g_array_sort(tree->files, compare_files);
    return true;
}

tn_hub_tree *tn_hub_tree_load(tn_inspection *inspection, const char *folder, const char *commit)
{
    g_autoptr(tn_hub_tree) tree = g_new(tn_hub_tree, 1);
    g_autofree char *name = g_strconcat("trees/", commit, ".json", NULL);
    *tree =
        (tn_hub_tree){tn_path_join(folder, name), g_array_new(FALSE, FALSE, sizeof(tn_tree_file)),
                      g_string_chunk_new(4096)};
    tn_entry entry;
    tfdsname_error *cause = NULL;
    if (!tn_store_stat(inspection->store, tree->path, &entry, &cause) ||
        (entry.kind == TN_FILE && !read_files(inspection, tree, &cause))) {
        tn_inspection_find(inspection, tn_finding_unusable(tree->path, cause));
        return NULL;
    }
    g_auto(tn_finder) finder = {inspection->store};
    bool lacks_some = false;
    for (guint i = 0; i < tree->files->len; i++) {
        tn_tree_file *file = &g_array_index(tree->files, tn_tree_file, i);
        file->is_here = tn_inspection_has_file(inspection, &finder, file->path);
        lacks_some |= !file->is_here;
    }
    if (lacks_some && inspection->is_whole)
        tn_hub_mark_needed(inspection, tree->files);
    return tree->files->len ? g_steal_pointer(&tree) : NULL;
}

void tn_inspection_add_tree_file(tn_inspection *inspection, const tn_hub_tree *tree,
                                 const tn_tree_file *file, bool may_be_edited)
{
    if (!file->is_here && !file->is_needed)
        return;
    g_autofree char *digests =
        g_strdup_printf("%s:%s%c", tn_etag_algorithm(file->etag), file->etag, '\0');
    tn_shard shard = tn_shard_of(file->path);
    shard.form.digests = digests;
    shard.form.bytes = may_be_edited ? TFDSNAME_UNKNOWN : file->size;
    tn_fact_source by = {tree->path, file->is_needed ? TN_NEEDED : TN_OPTIONAL,
                         .may_be_outdated = may_be_edited};
    inspection->add_fact(inspection, by, &shard);
}
