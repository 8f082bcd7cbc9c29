/* Finding every file below a directory. */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "index/indexing.h"
#include "storage/change.h"

typedef struct {
    const tn_indexing *self;
    GPtrArray *paths;
    GHashTable
        *inside;   /* the real paths of the directories on the way, which a link may lead back to */
    char *own;     /* the real path of the index */
    char *offsets; /* that of its offsets, or NULL */
} walker;

/* What Git and caches keep changes without the data doing so. */
static bool is_never_recorded(const char *name)
{
    return tn_equal(name, ".git") || tn_equal(name, ".cache") || tn_equal(name, "lost+found") ||
           g_str_has_prefix(name, TN_DRAFT_PREFIX);
}

static bool add_file(walker *w, const char *relative, const char *real_dir, tfdsname_error **error)
{
    g_autofree char *real = tn_path_join(real_dir, tn_path_name(relative));
    g_autofree char *path = tn_path_join(w->self->dir, relative);
    if (tn_equal(real, w->own) || tn_equal(real, w->offsets) || tn_equal(path, w->self->old_path))
        return true;
    g_ptr_array_add(w->paths, g_strdup(relative));
    return w->paths->len <= TN_MAX_LISTED ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the files are over the limit of 4 million");
}

static bool walk(walker *w, const char *relative, const char *real, tfdsname_error **error)
{
    g_autofree char *dir =
        *relative ? tn_path_join(w->self->dir, relative) : g_strdup(w->self->dir);
    if (g_hash_table_contains(w->inside, real))
        return true;
    g_autoptr(GArray) entries = tn_job_progress(w->self->job, 0, TFDSNAME_UNKNOWN, error) &&
                                        tn_limit_length(strlen(dir), "path", error)
                                    ? tn_store_list(w->self->job->store, dir, error)
                                    : NULL;
    bool is_sound = entries != NULL;
    g_hash_table_add(w->inside, (char *)real);
    for (guint i = 0; is_sound && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (is_never_recorded(entry->name))
            continue;
        g_autofree char *path = tn_path_join(relative, entry->name);
        g_autofree char *below =
            entry->kind == TN_DIR ? tn_store_real_entry(real, entry, error) : NULL;
        is_sound = entry->kind == TN_DIR    ? below && walk(w, path, below, error)
                   : entry->kind == TN_FILE ? add_file(w, path, real, error)
                                            : tn_entry_require_known(entry, dir, error);
    }
    g_hash_table_remove(w->inside, real);
    return is_sound;
}

GPtrArray *tn_walk_files(const tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(GPtrArray) paths = tn_texts_new();
    g_autoptr(GHashTable) inside = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *parent = tn_path_parent(self->path);
    g_autofree char *real_parent = tn_store_real_path(parent, error);
    g_autofree char *own = real_parent ? tn_path_join(real_parent, tn_path_name(self->path)) : NULL;
    g_autofree char *real = own ? tn_store_real_path(self->dir, error) : NULL;
    g_autofree char *offsets = own && self->offsets_path ? tn_offsets_path(own) : NULL;
    if (!real || !walk(&(walker){self, paths, inside, own, offsets}, "", real, error))
        return NULL;
    g_ptr_array_sort(paths, tn_compare_texts);
    return g_steal_pointer(&paths);
}
