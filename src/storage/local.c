/* The file system. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "base/stamp.h"
#include "base/text.h"
#include "storage/backends.h"

static bool means_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ELOOP || number == ENAMETOOLONG;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool examine(int dir, const char *path, tn_entry *entry, uint64_t *changed)
{
    struct stat status;
    if (fstatat(dir, path, &status, 0) != 0) {
        entry->kind = means_absent(errno) ? TN_ABSENT : TN_OTHER;
        return entry->kind == TN_ABSENT;
    }
    entry->kind = S_ISREG(status.st_mode) ? TN_FILE : S_ISDIR(status.st_mode) ? TN_DIR : TN_OTHER;
    entry->size = entry->kind == TN_FILE ? (uint64_t)status.st_size : 0;
    if (changed)
        *changed = tn_stamp_number(tn_stamp_number(0, nanoseconds(status.st_mtim)),
                                   nanoseconds(status.st_ctim));
    return true;
}

bool tn_local_stat(const char *path, tn_entry *entry, uint64_t *changed, tfdsname_error **error)
{
    return examine(AT_FDCWD, path, entry, changed) || tn_fail_errno(error, "read", path);
}

bool tn_local_find_dangling(const char *path, tn_entry *absent, tfdsname_error **error)
{
    struct stat status;
    if (fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return means_absent(errno) || tn_fail_errno(error, "read", path);
    absent->kind = S_ISLNK(status.st_mode) ? TN_DANGLING : TN_ABSENT;
    return true;
}

char *tn_local_real_path(const char *path, tfdsname_error **error)
{
    char *real = realpath(path, NULL);
    /* It needs to search the directories above the current one, which reading does not. */
    if (!real && (means_absent(errno) || errno == EACCES))
        return g_strdup(path);
    if (!real)
        tn_fail_errno(error, "read", path);
    return real;
}

char *tn_store_read_link(const char *path, tfdsname_error **error)
{
    char text[TFDSNAME_TEXT_MAX + 1];
    ssize_t length = readlink(path, text, sizeof text);
    if (length < 0 && errno != EINVAL && !means_absent(errno))
        tn_fail_errno(error, "read", path);
    return length < 0 ? NULL : g_strndup(text, (size_t)length);
}

bool tn_store_modified(const char *path, double *time, tfdsname_error **error)
{
    struct stat status = {0};
    if (!tn_scheme_length(path) && fstatat(AT_FDCWD, path, &status, 0) != 0 && !means_absent(errno))
        return tn_fail_errno(error, "read", path);
    *time = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    return true;
}

static tn_entry entry_of(int dir, const struct dirent *found)
{
    tn_entry entry = {g_strdup(found->d_name), found->d_type == DT_DIR ? TN_DIR : TN_FILE,
                      .is_link = found->d_type == DT_LNK};
    if (found->d_type == DT_DIR || found->d_type == DT_REG)
        return entry;
    bool is_known = examine(dir, found->d_name, &entry, NULL);
    /* Some file systems give no types. */
    if (is_known && found->d_type == DT_UNKNOWN && entry.kind == TN_DIR) {
        struct stat status;
        is_known = fstatat(dir, found->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
        entry.is_link = is_known && S_ISLNK(status.st_mode);
    }
    entry.fault = (short)(is_known ? 0 : errno);
    entry.kind = !is_known ? TN_OTHER : entry.kind == TN_ABSENT ? TN_DANGLING : entry.kind;
    return entry;
}

/* Sets `stream` to NULL if there is no such directory. */
static bool open_dir(const char *dir, DIR **stream, tfdsname_error **error)
{
    *stream = opendir(dir);
    return *stream || means_absent(errno) || tn_fail_errno(error, "list", dir);
}

/* Passes over `.` and `..`. At the end it gives NULL, and errno is 0. */
static const struct dirent *next_entry(DIR *stream)
{
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(stream);
        if (!found || !(tn_equal(found->d_name, ".") || tn_equal(found->d_name, "..")))
            return found;
    }
}

static bool close_dir(DIR *stream, const char *dir, tfdsname_error **error)
{
    if (!stream)
        return true;
    bool whole = !errno || tn_fail_errno(error, "list", dir);
    closedir(stream);
    return whole;
}

GArray *tn_local_list(const char *dir, tfdsname_error **error)
{
    g_autoptr(GArray) entries = tn_entries_new();
    DIR *stream;
    if (!open_dir(dir, &stream, error))
        return NULL;
    for (const struct dirent *found; stream && (found = next_entry(stream));) {
        tn_entry entry = entry_of(dirfd(stream), found);
        g_array_append_val(entries, entry);
    }
    if (!close_dir(stream, dir, error))
        return NULL;
    tn_entries_sort(entries);
    return g_steal_pointer(&entries);
}

bool tn_visit_names(const char *dir, void (*visit)(const char *name, void *data), void *data,
                    tfdsname_error **error)
{
    DIR *stream;
    if (!open_dir(dir, &stream, error))
        return false;
    for (const struct dirent *found; stream && (found = next_entry(stream));)
        visit(found->d_name, data);
    return close_dir(stream, dir, error);
}

bool tn_local_open(tn_reader *reader, tfdsname_error **error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    reader->fd = open(reader->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0)
        return tn_fail_errno(error, "read", reader->path);
    return S_ISREG(status.st_mode) ||
           tn_fail(error, TFDSNAME_ERROR_IO, "can't read %s: it is not a regular file",
                   reader->path);
}

int64_t tn_local_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error)
{
    ssize_t got;
    do
        got = pread(reader->fd, buffer, size, (off_t)reader->offset);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        tn_fail_errno(error, "read", reader->path);
    return got;
}
