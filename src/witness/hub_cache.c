/* The cache of the Hugging Face Hub: snapshots/COMMIT/PATH links to blobs/ETAG. */
#include "base/path.h"
#include "witness/hub.h"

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

static void hear_link(tn_scene *scene, const char *name)
{
    g_autofree char *path = tn_path_join(scene->dir, name);
    tfdsname_error *cause = NULL;
    g_autofree char *text = tn_store_read_link(path, &cause);
    /* A link of the user's own may lead to a snapshot's, and a blob may link to a larger disk. */
    bool is_own = text && g_str_has_prefix(text, "../") && algorithm_of_blob(text) &&
                  strstr(scene->real, "/snapshots/");
    g_autofree char *blob =
        !text    ? NULL
        : is_own ? g_canonicalize_filename(text, *scene->real == '/' ? scene->real : NULL)
                 : tn_store_real_path(path, &cause);
    if (!blob)
        tn_scene_find(scene, tn_finding_unreadable(path, cause));
    else if (algorithm_of_blob(blob) && (is_own || is_in_repository(blob)))
        tn_tell_digest(scene, (tn_testimony){blob}, name, algorithm_of_blob(blob),
                       tn_path_name(blob));
}

static void hear_blob(tn_scene *scene, const char *name)
{
    g_autofree char *path = tn_path_join(scene->dir, name);
    if (tn_etag_algorithm(name)) {
        tn_tell_digest(scene, (tn_testimony){path}, name, tn_etag_algorithm(name), name);
    } else if (scene->is_searched && scene->is_whole && g_str_has_suffix(name, TN_HUB_UNFINISHED)) {
        tn_scene_find(scene, tn_finding_leftover_file(path));
    }
}

static void hear(tn_scene *scene)
{
    g_autofree char *inside = tn_path_join(scene->real, "blob");
    bool has_blobs = tn_equal(tn_path_name(scene->real), "blobs") && is_in_repository(inside);
    bool is_deep = !tn_is_quick(scene->options);
    const GArray *entries =
        is_deep || (has_blobs && scene->is_searched) ? tn_scene_entries(scene) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if ((entry->kind != TN_FILE && !entry->fault) || !(has_blobs || entry->is_link) ||
            !scene->wants(scene, entry->name))
            continue;
        (has_blobs ? hear_blob : hear_link)(scene, entry->name);
    }
}

const tn_witness tn_hub_cache_witness = {.hear = hear, .reaches_down = true};
