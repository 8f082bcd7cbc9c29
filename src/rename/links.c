/*
 * Symlinks elsewhere in the data dir that lead to the dataset. Reading every directory of a large
 * data dir would be slow, so only those of the dataset's own name are read to the bottom; other
 * names are read down to their versions.
 */
#include <dirent.h>

#include "base/error.h"
#include "base/path.h"
#include "name/version.h"
#include "rename/rename.h"
#include "storage/change.h"

enum { VERSION_DEPTH = 3, MOST_DEPTH = 8 };

typedef struct {
    tfdsname_rename *self;
    char *home; /* the dataset's directory, without symlinks */
    char *name_dir;
    GHashTable *moved; /* its files that get another name */
    bool dir_moves;
} search;

static bool would_break(const search *s, const char *link)
{
    g_autofree char *end = tn_store_identity(link);
    size_t length = strlen(s->home);
    if (strncmp(end, s->home, length) != 0 || (end[length] && end[length] != '/'))
        return false;
    return s->dir_moves || (end[length] && g_hash_table_contains(s->moved, end + length + 1));
}

static bool report_link(const search *s, const char *link, tfdsname_error **error)
{
    if (s->self->is_undo)
        return tn_warn(&s->self->warnings, TFDSNAME_WARNING_BROKEN_LINK,
                       "%s is a symlink that the undo breaks", link);
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is a symlink that the rename would break", link);
    return tn_hint(error, "remove it, and make it anew after the rename");
}

static bool search_dir(const search *s, const char *dir, int depth, tfdsname_error **error)
{
    depth = tn_equal(dir, s->name_dir) ? MOST_DEPTH : depth;
    DIR *stream = depth && !tn_equal(dir, s->self->dir) ? opendir(dir) : NULL;
    bool fine = true;
    for (const struct dirent *entry; fine && stream && (entry = readdir(stream));) {
        if (entry->d_type == DT_REG || *entry->d_name == '.' ||
            tn_equal(entry->d_name, "downloads"))
            continue;
        g_autofree char *path = tn_path_join(dir, entry->d_name);
        struct stat status;
        tn_examine(path, &status, NULL);
        if (S_ISDIR(status.st_mode) || tn_equal(path, s->name_dir))
            fine = search_dir(s, path, depth - 1, error);
        else if (S_ISLNK(status.st_mode) && !tn_equal(path, s->self->dir) && would_break(s, path))
            fine = report_link(s, path, error);
    }
    if (stream)
        closedir(stream);
    return fine;
}

bool tn_find_broken_links(tfdsname_rename *self, tfdsname_error **error)
{
    const tn_journal *journal = &self->journal;
    if (!self->data_dir && !tn_version_is_exact(tn_path_name(self->dir)))
        return true;
    g_autofree char *home = tn_store_identity(self->dir);
    g_autofree char *name_dir = tn_path_parent(self->dir);
    if (self->data_dir) {
        g_autofree char *start = tn_path_join(self->data_dir, "");
        char *config = strchr(name_dir + strlen(start), '/');
        if (config)
            *config = '\0';
    }
    g_autoptr(GHashTable) moved = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < journal->files->len; i++) {
        const tn_renaming *file = &g_array_index(journal->files, tn_renaming, i);
        g_hash_table_add(moved, self->is_undo ? file->to : file->from);
    }
    search s = {self, home, name_dir, moved,
                journal->dir.from && (!self->is_undo || self->stage == TN_FINISHED)};
    return search_dir(&s, self->data_dir ? self->data_dir : name_dir, VERSION_DEPTH, error);
}
