/* Reading the files that a rename edits, and starting their replacements. */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "rename/rename.h"
#include "storage/change.h"

bool tn_read_content(const tfdsname_rename *self, const char *base, const char *relative,
                     GBytes **content, tfdsname_error **error)
{
    *content = NULL;
    g_autofree char *path = tn_path_join(base, relative);
    tn_entry entry;
    if (!tn_store_stat(self->store, path, &entry, error))
        return false;
    size_t length = 0;
    char *bytes = entry.kind == TN_ABSENT
                      ? NULL
                      : tn_store_read(self->store, path, TN_MAX_JSON, &length, error);
    *content = bytes ? g_bytes_new_take(bytes, length) : NULL;
    return bytes || entry.kind == TN_ABSENT;
}

bool tn_same_content(GBytes *a, GBytes *b)
{
    return a && b ? g_bytes_equal(a, b) : a == b;
}

int tn_create_draft(const char *draft, const char *like, tfdsname_error **error)
{
    int fd = tn_remove_file(draft, error) ? tn_create(draft, error) : -1;
    g_autofree char *access = fd >= 0 ? tn_access_of(like) : NULL;
    if (access)
        tn_set_access(draft, access);
    return fd;
}

bool tn_require_no_symlink(const tfdsname_rename *self, const char *name, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(self->dir, name);
    struct stat status;
    if (!tn_examine(path, &status, error))
        return false;
    if (S_ISLNK(status.st_mode)) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is a symlink, which an edit would lose", path);
        return tn_hint(error, "put a copy of the file in its place");
    }
    return true;
}
