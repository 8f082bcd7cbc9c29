#include "storage/change.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"

bool tn_examine(const char *path, struct stat *status, tfdsname_error **error)
{
    if (lstat(path, status) == 0)
        return true;
    *status = (struct stat){0};
    return errno == ENOENT || errno == ENOTDIR || tn_fail_errno(error, "read", path);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return lstat(a, &first) == 0 && lstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* For mounted buckets, which have no hard links. Another process could take the name between the
 * look and the move. */
static bool look_then_move(const char *from, const char *to)
{
    struct stat status;
    if (lstat(to, &status) == 0)
        errno = EEXIST;
    else if (errno == ENOENT)
        return rename(from, to) == 0;
    return false;
}

static bool is_unsupported(int number)
{
    return number == EINVAL || number == ENOSYS || number == ENOTSUP;
}

static bool move_in_two_steps(const char *from, const char *to)
{
    struct stat status;
    if (lstat(from, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode)) {
        if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0)
            return unlink(from) == 0;
        bool has_no_links =
            is_unsupported(errno) || errno == EPERM || errno == EMLINK || errno == EXDEV;
        return has_no_links && look_then_move(from, to);
    }
    /* mkdir() claims the name, and rename() then replaces that empty directory. */
    return mkdir(to, 0700) == 0 && rename(from, to) == 0;
}

bool tn_move(const char *from, const char *to, tfdsname_error **error)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
        (is_unsupported(errno) && move_in_two_steps(from, to)))
        return true;
    int cause = errno;
    if (cause == EEXIST && is_same_file(from, to))
        return tn_remove_file(from, error);
    errno = cause;
    if (cause == EEXIST || cause == ENOTEMPTY)
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is taken", to);
    else
        tn_fail_errno(error, "move a file to", to);
    errno = cause;
    return false;
}

bool tn_replace(const char *from, const char *to, tfdsname_error **error)
{
    return rename(from, to) == 0 || tn_fail_errno(error, "move", from);
}

bool tn_remove_file(const char *path, tfdsname_error **error)
{
    return unlink(path) == 0 || errno == ENOENT || tn_fail_errno(error, "remove", path);
}

/* rmdir() asks for permission before it looks whether the directory is empty. */
static bool is_not_ours_to_remove(const char *path)
{
    g_autofree char *parent = tn_path_parent(path);
    DIR *dir = opendir(path);
    int entries = 0;
    while (dir && entries < 3 && readdir(dir))
        entries++;
    if (dir)
        closedir(dir);
    return entries > 2 || faccessat(AT_FDCWD, parent, W_OK, AT_EACCESS) != 0;
}

bool tn_remove_dir(const char *path, tfdsname_error **error)
{
    int cause = rmdir(path) == 0 ? 0 : errno;
    if (!cause || cause == ENOENT || cause == ENOTEMPTY || cause == EEXIST || cause == ENOTDIR ||
        cause == EBUSY || is_not_ours_to_remove(path))
        return true;
    errno = cause;
    return tn_fail_errno(error, "remove", path);
}

bool tn_require_writable(const char *dir, tfdsname_error **error)
{
    return faccessat(AT_FDCWD, dir, W_OK | X_OK, AT_EACCESS) == 0 ||
           tn_fail_errno(error, "write in", dir);
}

char *tn_access_of(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 ? NULL
                                    : g_strdup_printf("%04o %u %u", status.st_mode & ALLPERMS,
                                                      status.st_uid, status.st_gid);
}

void tn_set_access(const char *path, const char *access)
{
    char *rest;
    mode_t mode = (mode_t)g_ascii_strtoull(access, &rest, 8);
    uid_t owner = (uid_t)g_ascii_strtoull(rest, &rest, 10);
    G_GNUC_UNUSED int refused =
        chown(path, geteuid() ? (uid_t)-1 : owner, (gid_t)g_ascii_strtoull(rest, NULL, 10));
    chmod(path, mode & ALLPERMS);
}

bool tn_make_parents(const char *base, const char *relative, GHashTable *accesses,
                     tfdsname_error **error)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *part = g_strndup(relative, (size_t)(slash - relative));
        g_autofree char *dir = tn_path_join(base, part);
        const char *access = g_hash_table_lookup(accesses, part);
        /* Never more open than it is to end up, even for a moment. */
        bool made = mkdir(dir, access ? (mode_t)g_ascii_strtoull(access, NULL, 8) & ACCESSPERMS
                                      : ACCESSPERMS) == 0;
        if (!made && errno != EEXIST)
            return tn_fail_errno(error, "create", dir);
        if (made && access)
            tn_set_access(dir, access);
    }
    return true;
}

bool tn_prune_parents(const char *base, const char *relative, tfdsname_error **error)
{
    g_autofree char *part = g_strdup(relative);
    for (char *slash; (slash = strrchr(part, '/'));) {
        *slash = '\0';
        g_autofree char *dir = tn_path_join(base, part);
        if (!tn_remove_dir(dir, error))
            return false;
    }
    return true;
}

int tn_create(const char *path, tfdsname_error **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is taken", path);
    else if (fd < 0)
        tn_fail_errno(error, "create", path);
    return fd;
}

bool tn_write(int fd, const char *path, GBytes *bytes, tfdsname_error **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, data + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return tn_fail_errno(error, "write", path);
        done += (size_t)MAX(wrote, 0);
    }
    return fsync(fd) == 0 || tn_fail_errno(error, "write", path);
}

bool tn_sync_dir(const char *path, tfdsname_error **error)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Some file systems can't sync a directory. */
    bool synced = (fd >= 0 && (fsync(fd) == 0 || is_unsupported(errno))) ||
                  tn_fail_errno(error, "write", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

bool tn_sync_dirs(const char *base, GHashTable *relatives, tfdsname_error **error)
{
    enum { MOST_SYNCED = 16 };
    if (g_hash_table_size(relatives) > MOST_SYNCED) {
        int fd = open(base, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        bool synced = (fd >= 0 && syncfs(fd) == 0) || tn_fail_errno(error, "write", base);
        if (fd >= 0)
            close(fd);
        return synced;
    }
    g_autofree void **keys = g_hash_table_get_keys_as_array(relatives, NULL);
    for (void **relative = keys; *relative; relative++) {
        g_autofree char *dir = tn_path_join(base, *relative);
        if (g_file_test(dir, G_FILE_TEST_IS_DIR) && !tn_sync_dir(dir, error))
            return false;
    }
    return true;
}
