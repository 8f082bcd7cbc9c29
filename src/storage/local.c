/* The file system. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "storage/backends.h"

static bool means_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ELOOP || number == ENAMETOOLONG;
}

static bool examine(int dir, const char *path, tn_entry *entry)
{
    struct stat status;
    if (fstatat(dir, path, &status, 0) != 0) {
        entry->kind = means_absent(errno) ? TN_ABSENT : TN_OTHER;
        return entry->kind == TN_ABSENT;
    }
    entry->kind = S_ISREG(status.st_mode) ? TN_FILE : S_ISDIR(status.st_mode) ? TN_DIR : TN_OTHER;
    entry->size = entry->kind == TN_FILE ? (uint64_t)status.st_size : 0;
    return true;
}

bool tn_local_stat(const char *path, tn_entry *entry, tfdsname_error **error)
{
    return examine(AT_FDCWD, path, entry) || tn_fail_errno(error, "read", path);
}

GArray *tn_local_list(const char *dir, tfdsname_error **error)
{
    g_autoptr(GArray) entries = tn_entries_new();
    DIR *stream = opendir(dir);
    if (!stream)
        return means_absent(errno) || tn_fail_errno(error, "list", dir) ? g_steal_pointer(&entries)
                                                                        : NULL;
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(stream);
        if (!found)
            break;
        if (tn_equal(found->d_name, ".") || tn_equal(found->d_name, ".."))
            continue;
        tn_entry entry = {.kind = found->d_type == DT_DIR ? TN_DIR : TN_FILE};
        if (found->d_type != DT_DIR && found->d_type != DT_REG)
            examine(dirfd(stream), found->d_name, &entry);
        entry.kind = entry.kind == TN_ABSENT ? TN_DANGLING : entry.kind;
        entry.name = g_strdup(found->d_name);
        g_array_append_val(entries, entry);
    }
    bool whole = !errno || tn_fail_errno(error, "list", dir);
    closedir(stream);
    tn_entries_sort(entries);
    return whole ? g_steal_pointer(&entries) : NULL;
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
