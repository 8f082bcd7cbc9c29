/* The directories that a rename or an undo will write in, make and remove. */
#include "base/error.h"
#include "base/path.h"
#include "rename/rename.h"
#include "storage/change.h"

bool tn_prepare_parents(const tfdsname_rename *self, const char *base, const char *relative,
                        bool through_links, GPtrArray *new_dirs, tfdsname_error **error)
{
    g_autofree char *deepest = g_strdup(base);
    struct stat status;
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *part = g_strndup(relative, (size_t)(slash - relative));
        g_autofree char *dir = tn_path_join(base, part);
        if (!tn_examine(dir, &status, error))
            return false;
        if (S_ISLNK(status.st_mode) && through_links && stat(dir, &status) != 0)
            return tn_fail_errno(error, "follow", dir);
        if (status.st_mode && !S_ISDIR(status.st_mode))
            return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                           "%s is taken, by a %s and not a directory", dir,
                           S_ISLNK(status.st_mode) ? "symlink" : "file");
        if (status.st_mode) {
            g_free(deepest);
            deepest = g_steal_pointer(&dir);
        } else if (new_dirs) {
            g_ptr_array_add(new_dirs, g_steal_pointer(&part));
        }
    }
    struct stat home;
    if (stat(self->dir, &home) != 0 || stat(deepest, &status) != 0)
        return tn_fail_errno(error, "read", deepest);
    if (status.st_dev != home.st_dev)
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                       "%s in %s is on another file system, and a rename copies no bytes", relative,
                       base);
    return tn_require_writable(deepest, error);
}

void tn_prepare_accesses(const char *base, const char *from, const char *to, GHashTable *accesses)
{
    const char *access = NULL;
    const char *old = strchr(from, '/');
    for (const char *new = strchr(to, '/'); old || new; new = new ? strchr(new + 1, '/') : NULL) {
        if (old) {
            g_autofree char *part = g_strndup(from, (size_t)(old - from));
            g_autofree char *dir = tn_path_join(base, part);
            char *found = g_hash_table_contains(accesses, part) ? NULL : tn_access_of(dir);
            if (found)
                g_hash_table_insert(accesses, g_strdup(part), found);
            access = g_hash_table_lookup(accesses, part);
            old = strchr(old + 1, '/');
        }
        g_autofree char *part = new ? g_strndup(to, (size_t)(new - to)) : NULL;
        g_autofree char *dir = new ? tn_path_join(base, part) : NULL;
        if (new &&access && !g_hash_table_contains(accesses, part) &&
            !g_file_test(dir, G_FILE_TEST_EXISTS))
            g_hash_table_insert(accesses, g_steal_pointer(&part), g_strdup(access));
    }
}

bool tn_require_staging_free(const tfdsname_rename *self, tfdsname_error **error)
{
    g_autofree char *staging = tn_path_join(self->dir, TN_STAGING_DIR);
    g_autoptr(GArray) entries =
        tn_prepare_parents(self, self->dir, TN_STAGING_DIR "/", false, NULL, error)
            ? tn_store_list(self->store, staging, error)
            : NULL;
    if (!entries || !entries->len)
        return entries != NULL;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s holds files of a rename whose journal is gone",
            staging);
    return tn_hint(error, "they may be shards; move them out first");
}
