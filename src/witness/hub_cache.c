/* The cache of the Hugging Face Hub: snapshots/COMMIT/PATH links to blobs/ETAG. */
#include "base/limits.h"
#include "base/path.h"
#include "witness/hub.h"
#include "witness/hub_tree.h"

static const char *algorithm_of_blob(const char *path)
{
    g_autofree char *dir = tn_path_parent(path);
    return tn_equal(tn_path_name(dir), "blobs") ? tn_etag_algorithm(tn_path_name(path)) : NULL;
}

/* Other tools keep blobs by other digests, so the repository's name must be like models--ORG--NAME.
 */
static bool is_in_repository(const char *real_blob)
{
    g_autofree char *blobs = tn_path_parent(real_blob);
    g_autofree char *repository = tn_path_parent(blobs);
    return strstr(tn_path_name(repository), "s--");
}

/* Follows links one at a time, as a link of the user's own may lead to a snapshot's, and a blob may
 * link on to a larger disk or to the store that repositories share. */
static void collect_link(tn_inspection *inspection, const char *name)
{
    enum { MOST_LINKS = 40 };
    g_autofree char *path = tn_path_join(inspection->real, name);
    tfdsname_error *cause = NULL;
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *text = tn_store_read_link(path, &cause);
        if (!text)
            break;
        g_autofree char *dir = tn_path_parent(path);
        g_autofree char *joined = *text == '/' ? g_strdup(text) : tn_path_join(dir, text);
        g_autofree char *target = tn_path_clean(joined);
        g_autofree char *target_dir = tn_path_parent(target);
        bool is_snapshot = g_str_has_prefix(text, "../") && strstr(path, "/snapshots/");
        g_autofree char *real_dir = tn_store_real_path(target_dir, &cause);
        if (!real_dir)
            break;
        g_free(path);
        path = tn_path_join(real_dir, tn_path_name(target));
        const char *algorithm = algorithm_of_blob(is_snapshot ? target : path);
        if (algorithm && (is_snapshot || is_in_repository(path))) {
            tn_inspection_add_digest(inspection, (tn_fact_source){path}, name, algorithm,
                                     tn_path_name(path));
            return;
        }
    }
    if (cause)
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
}

/* The ETag of ETAG.incomplete or ETAG.RANDOM.incomplete; NULL for another name. */
static char *etag_of_unfinished(const char *name)
{
    return g_str_has_suffix(name, TN_HUB_UNFINISHED) ? g_strndup(name, strcspn(name, ".")) : NULL;
}

static void collect_blob(tn_inspection *inspection, const char *name)
{
    g_autofree char *path = tn_path_join(inspection->dir, name);
    g_autofree char *awaited = etag_of_unfinished(name);
    if (tn_etag_algorithm(name))
        tn_inspection_add_digest(inspection, (tn_fact_source){path}, name, tn_etag_algorithm(name),
                                 name);
    else if (awaited && inspection->is_searched && inspection->is_whole)
        tn_inspection_find(
            inspection,
            tn_hub_unfinished(path, tn_inspection_kind(inspection, awaited) == TN_FILE));
}

/* In the shared store a file's name is no digest, but HASH.refs lists the blobs that link to it. */
static void collect_shared_blob(tn_inspection *inspection, const char *name)
{
    g_autofree char *refs = g_strconcat(name, ".refs", NULL);
    size_t length;
    g_autofree char *text = tn_entries_find(tn_inspection_entries(inspection), refs)
                                ? tn_inspection_read(inspection, refs, TN_MIB, &length)
                                : NULL;
    if (!text)
        return;
    text[strcspn(text, "\r\n")] = '\0';
    g_autofree char *path = tn_path_join(inspection->dir, refs);
    if (algorithm_of_blob(text))
        tn_inspection_add_digest(inspection, (tn_fact_source){path}, name, algorithm_of_blob(text),
                                 tn_path_name(text));
}

/* A file whose download was begun is needed, whatever it belongs with. */
static void collect_snapshot(tn_inspection *inspection, const char *repository)
{
    g_autoptr(tn_hub_tree) tree =
        tn_hub_tree_load(inspection, repository, tn_path_name(inspection->real));
    if (!tree)
        return;
    g_autofree char *dir = tn_path_join(repository, "blobs");
    g_autoptr(GArray) blobs =
        inspection->is_whole ? tn_store_list(inspection->store, dir, NULL) : NULL;
    g_autoptr(GHashTable) begun = tn_text_set_new();
    for (guint i = 0; blobs && i < blobs->len; i++) {
        char *etag = etag_of_unfinished(g_array_index(blobs, tn_entry, i).name);
        if (etag && !tn_entries_find(blobs, etag))
            g_hash_table_add(begun, etag);
        else
            g_free(etag);
    }
    for (guint i = 0; i < tree->files->len; i++) {
        tn_tree_file *file = &g_array_index(tree->files, tn_tree_file, i);
        file->is_needed |= !file->is_here && g_hash_table_contains(begun, file->etag);
        tn_inspection_add_tree_file(inspection, tree, file, false);
    }
}

static void collect(tn_inspection *inspection)
{
    g_autofree char *parent = tn_path_parent(inspection->real);
    g_autofree char *repository = tn_path_parent(parent);
    if (tn_equal(tn_path_name(parent), "snapshots") &&
        tn_hub_is_commit(tn_path_name(inspection->real)))
        collect_snapshot(inspection, repository);

    g_autofree char *inside = tn_path_join(inspection->real, "blob");
    bool has_blobs = tn_equal(tn_path_name(inspection->real), "blobs") && is_in_repository(inside);
    bool is_shared = tn_equal(tn_path_name(parent), "blobs");
    if (tn_is_quick(inspection->options) && !(has_blobs && inspection->is_searched))
        return;
    const GArray *entries = tn_inspection_entries(inspection);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if ((entry->kind != TN_FILE && !entry->fault) ||
            !(has_blobs || is_shared || entry->is_link) ||
            !inspection->wants(inspection, entry->name))
            continue;
        (has_blobs        ? collect_blob
         : entry->is_link ? collect_link
                          : collect_shared_blob)(inspection, entry->name);
    }
}

const tn_witness tn_hub_cache_witness = {.collect = collect, .applies_below = true};
