/* Finding the files to record below a directory. */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "filenames/unfinished.h"
#include "index/indexing.h"

typedef struct {
    const tn_indexing *self;
    GPtrArray *paths;
    GHashTable
        *inside;   /* the real paths of the directories on the way, which a link may lead back to */
    char *top;     /* the real paths of the directory, */
    char *own_dir; /* and of the one that the index goes to */
} walker;

/* What Git and caches keep changes without the data doing so. */
static bool is_never_recorded(const char *name)
{
    return tn_equal(name, ".git") || tn_equal(name, ".cache") || tn_equal(name, "lost+found") ||
           tn_is_draft_name(name);
}

static bool lies_where_none_is_recorded(const char *relative)
{
    g_auto(GStrv) names = g_strsplit(relative, "/", -1);
    for (char **name = names; *name; name++) {
        if (is_never_recorded(*name))
            return true;
    }
    return false;
}

static bool is_hidden(const char *relative)
{
    return *relative == '.' || strstr(relative, "/.");
}

const char *tn_relative_path(const tn_indexing *self, const tn_file *file)
{
    g_autofree char *start = tn_path_join(self->dir, "");
    const char *rest = g_str_has_prefix(file->path, start) ? file->path + strlen(start) : NULL;
    return rest && *rest != '/' && !g_str_has_prefix(rest, "../") ? rest : NULL;
}

static bool belongs_to_index(const char *name, const char *index)
{
    g_autofree char *offsets = tn_offsets_path(index);
    return tn_equal(name, index) || tn_equal(name, offsets);
}

/* Two indexes of one directory that recorded each other could never both be true. So one with a
 * name of its own records no other that lies beside it. */
static bool add_file(walker *w, const char *relative, const char *real_dir, tfdsname_error **error)
{
    const char *name = tn_path_name(relative);
    const char *own = tn_path_name(w->self->path);
    bool is_beside = tn_equal(real_dir, w->own_dir);
    bool is_ours = (is_beside && belongs_to_index(name, own)) ||
                   (tn_equal(real_dir, w->top) && (belongs_to_index(name, tn_index_names[0]) ||
                                                   tn_equal(name, tn_index_names[1])));
    if (!is_ours && is_beside && !tn_equal(own, tn_index_names[0]) && !tn_is_shard_name(name)) {
        g_autofree char *path = tn_path_join(w->self->dir, relative);
        if (!tn_is_our_file(w->self, path, &is_ours, error))
            return false;
    }
    if (!is_ours)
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
        bool is_passed_over =
            *entry->name == '.' && entry->kind != TN_FILE && !w->self->records_hidden;
        if (is_passed_over || is_never_recorded(entry->name))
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

/* The regular files, without those in hidden directories unless all are recorded. */
static GPtrArray *walk_files(const tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(GPtrArray) paths = tn_texts_new();
    g_autoptr(GHashTable) inside = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *parent = tn_path_parent(self->path);
    g_autofree char *own_dir = tn_store_real_path(parent, error);
    g_autofree char *top = own_dir ? tn_store_real_path(self->dir, error) : NULL;
    if (!top || !walk(&(walker){self, paths, inside, top, own_dir}, "", top, error))
        return NULL;
    g_ptr_array_sort(paths, tn_compare_texts);
    return g_steal_pointer(&paths);
}

/* An index that has a hidden file which no other witness names was written to have them all. */
static bool old_has_all_hidden(const tn_indexing *self)
{
    for (uint64_t i = 0; self->is_update && i < self->old->others.shards; i++) {
        const char *relative = self->old->others.listed[i].path;
        g_autofree char *path = is_hidden(relative) ? tn_path_join(self->dir, relative) : NULL;
        const tn_file *file = path ? tn_job_file(self->job, path) : NULL;
        if (file && file->facts && !file->facts->next)
            return true;
    }
    return false;
}

static void record(tn_indexing *self, tn_file *file, const char *relative)
{
    file->index.is_recorded = true;
    g_ptr_array_add(self->others, g_strdup(relative));
}

/* A hidden file joins the check even if it is not recorded, so that a witness can name it. */
/* Patterns may leave out a shard that is not there yet, but one that is still being written in
 * place would be recorded as sound. */
static tn_finding *find_leftover(const char *path)
{
    g_autofree char *replaced = tn_replaced_shard(path);
    tn_finding *finding = tn_finding_leftover_file(path);
    finding->severity = replaced ? TN_WARNING : TN_ERROR;
    return finding;
}

bool tn_add_others(tn_indexing *self, tfdsname_error **error)
{
    self->records_hidden |= old_has_all_hidden(self);
    g_autoptr(GPtrArray) paths = walk_files(self, error);
    if (!paths)
        return false;
    self->others = tn_texts_new();
    tn_group *group = tn_group_new(self->job);
    group->is_miscellany = true;
    for (guint i = 0; i < paths->len; i++) {
        const char *relative = paths->pdata[i];
        g_autofree char *path = tn_path_join(self->dir, relative);
        /* With patterns there was no search, which would have judged the visible files. */
        bool is_judged = self->patterns && !is_hidden(relative);
        tn_file *file =
            tn_group_add(self->job, group, path, 0, is_judged ? TN_INCIDENTAL : TN_WITNESSED);
        if (file && (self->records_hidden || !is_hidden(relative)))
            record(self, file, relative);
        if (self->patterns && tn_is_leftover(path))
            tn_job_find(self->job, find_leftover(path));
    }
    return true;
}

bool tn_add_named_hidden(tn_indexing *self, tfdsname_error **error)
{
    for (guint i = 0; i < self->job->files->len; i++) {
        tn_file *file = self->job->files->pdata[i];
        const char *relative = file->facts && !file->index.is_recorded && file->kind != TN_DIR
                                   ? tn_relative_path(self, file)
                                   : NULL;
        if (relative && is_hidden(relative) && !lies_where_none_is_recorded(relative))
            record(self, file, relative);
    }
    g_ptr_array_sort(self->others, tn_compare_texts);
    if (self->others->len || self->dataset)
        return true;
    return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s holds no file to record", self->dir);
}
