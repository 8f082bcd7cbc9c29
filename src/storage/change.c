#include "storage/change.h"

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

static bool move_in_two_steps(const char *from, const char *to)
{
    struct stat status;
    if (lstat(from, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0 && unlink(from) == 0;
    /* A directory only ever replaces an empty one, and this one is ours. */
    return mkdir(to, 0700) == 0 && rename(from, to) == 0;
}

bool tn_move(const char *from, const char *to, tfdsname_error **error)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
        ((errno == EINVAL || errno == ENOSYS || errno == ENOTSUP) && move_in_two_steps(from, to)))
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

bool tn_remove_dir(const char *path, tfdsname_error **error)
{
    return rmdir(path) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == EEXIST ||
           errno == ENOTDIR || errno == EBUSY || tn_fail_errno(error, "remove", path);
}

bool tn_make_parents(const char *base, const char *relative, tfdsname_error **error)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *part = g_strndup(relative, (size_t)(slash - relative));
        g_autofree char *dir = tn_path_join(base, part);
        if (mkdir(dir, 0777) != 0 && errno != EEXIST)
            return tn_fail_errno(error, "create", dir);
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
    /* Some file systems can't sync a directory, and say EINVAL. */
    bool synced =
        (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) || tn_fail_errno(error, "write", path);
    if (fd >= 0)
        close(fd);
    return synced;
}
