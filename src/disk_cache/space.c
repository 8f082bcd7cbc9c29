/* The file "usage" holds the bytes that the other files take, and its lock guards every allocation.
 * The number is raised before a file grows, so a kill can only leave it too high. Each eviction
 * measures the files again. */
#include "disk_cache/space.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"

#define USAGE "usage"
#define LOCAL_HINT "name another directory on a local disk with {cache}"

/* What a file is taken to cost besides its data, so that empty ones are evicted too. */
enum { FILE_COST = 4096 };
enum { PAUSE_MICROSECONDS = 500, MOST_PAUSES = 1000 };

char *tn_space_path(const char *dir)
{
    return g_strdup_printf("%s/tfdsname-cache-%ju", dir, (uintmax_t)geteuid());
}

int tn_space_open(const char *path, tfdsname_error **error)
{
    if (tn_scheme_length(path)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "can't keep a cache at a URL");
        tn_hint(error, LOCAL_HINT);
        return -1;
    }
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int dir = open(path, flags);
    if (dir < 0 && errno == ENOENT) {
        /* Other users may keep their caches in the directory above. */
        g_autofree char *parent = tn_path_parent(path);
        if (g_mkdir_with_parents(parent, 0777) == 0 && (mkdir(path, 0700) == 0 || errno == EEXIST))
            dir = open(path, flags);
    }
    if (dir < 0 && (errno == ENOSPC || errno == EDQUOT))
        return -1;
    struct stat about;
    if (dir < 0 || fstat(dir, &about) != 0 || faccessat(dir, ".", W_OK, AT_EACCESS) != 0)
        tn_fail_errno(error, "keep a cache in", path);
    else if (about.st_uid != geteuid() || about.st_mode & (S_IRWXG | S_IRWXO))
        tn_fail(error, TFDSNAME_ERROR_IO, "can't keep a cache in %s: %s", path,
                about.st_uid != geteuid() ? "another user owns it" : "it is open to other users");
    else
        return dir;
    tn_hint(error, LOCAL_HINT);
    if (dir >= 0)
        close(dir);
    return -1;
}

tn_locking tn_lock_range(int fd, uint64_t offset, uint64_t length)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = (off_t)length};
    return fcntl(fd, F_OFD_SETLK, &range) == 0  ? TN_LOCKED
           : errno == EAGAIN || errno == EACCES ? TN_BUSY
                                                : TN_NO_LOCKS;
}

void tn_close_locked(int fd)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(fd);
}

void tn_space_touch(int fd)
{
    /* The file system's own clock ticks too seldom to order files that are read in turn. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    futimens(fd, times);
}

/* The number is stored beside its complement, which shows damage. */
static bool read_usage(int fd, uint64_t *used)
{
    uint64_t pair[2];
    bool is_sound = pread(fd, pair, sizeof pair, 0) == sizeof pair && pair[0] == ~pair[1];
    *used = is_sound ? pair[0] : 0;
    return is_sound;
}

static bool write_usage(int fd, uint64_t used)
{
    uint64_t pair[2] = {used, ~used};
    return pwrite(fd, pair, sizeof pair, 0) == sizeof pair;
}

uint64_t tn_space_limit(int dir, uint64_t wanted)
{
    struct statvfs disk;
    if (fstatvfs(dir, &disk) != 0)
        return wanted;
    uint64_t used = 0;
    int fd = openat(dir, USAGE, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        read_usage(fd, &used);
        close(fd);
    }
    /* The cache's own files count as free, or its limit would shrink as it fills. */
    uint64_t room = tn_add(used, tn_multiply(disk.f_bavail, disk.f_frsize));
    return wanted ? MIN(wanted, room) : room / 2;
}

typedef struct {
    const char *name;
    int64_t last_use;
    uint64_t bytes;
} cached_file;

static int compare_last_uses(const void *a, const void *b)
{
    int64_t first = ((const cached_file *)a)->last_use;
    int64_t second = ((const cached_file *)b)->last_use;
    return (first > second) - (first < second);
}

/* Removes the least recently used files until at most `most` bytes are left, and gives those. */
static uint64_t evict(int dir, uint64_t most)
{
    int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        if (fd >= 0)
            close(fd);
        return UINT64_MAX;
    }
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(cached_file));
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    uint64_t used = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat about;
        if (tn_equal(entry->d_name, USAGE) ||
            fstatat(dir, entry->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(about.st_mode))
            continue;
        cached_file file = {g_string_chunk_insert(names, entry->d_name),
                            (int64_t)about.st_mtim.tv_sec * G_USEC_PER_SEC +
                                about.st_mtim.tv_nsec / 1000,
                            (uint64_t)about.st_blocks * 512 + FILE_COST};
        g_array_append_val(files, file);
        used += file.bytes;
    }
    closedir(listing);
    g_array_sort(files, compare_last_uses);
    for (guint i = 0; i < files->len && used > most; i++) {
        const cached_file *file = &g_array_index(files, cached_file, i);
        if (unlinkat(dir, file->name, 0) == 0)
            used -= file->bytes;
    }
    return used;
}

static bool allocate(int dir, int usage, uint64_t limit, int fd, uint64_t offset, uint64_t length)
{
    struct stat about;
    if (fstat(fd, &about) != 0)
        return false;
    /* A new file also needs a page for its checksums. */
    uint64_t cost = length + (about.st_size ? 0 : 2 * FILE_COST);
    uint64_t used;
    if (cost > limit)
        return false;
    if (!read_usage(usage, &used))
        used = evict(dir, UINT64_MAX);
    /* A tenth more is freed, so that the directory is seldom listed. */
    if (used > limit - cost)
        used = evict(dir, (limit - cost) / 10 * 9);
    if (used > limit - cost || !write_usage(usage, used + cost))
        return false;
    if (fallocate(fd, 0, (off_t)offset, (off_t)length) == 0 || errno == EOPNOTSUPP)
        return true;
    write_usage(usage, used);
    return false;
}

bool tn_space_allocate(int dir, uint64_t limit, int fd, uint64_t offset, uint64_t length)
{
    int usage = openat(dir, USAGE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (usage < 0)
        return false;
    /* The holder may be a stopped process, so the wait has an end. */
    tn_locking lock;
    for (unsigned i = 0; (lock = tn_lock_range(usage, 0, 1)) == TN_BUSY && i < MOST_PAUSES; i++)
        g_usleep(PAUSE_MICROSECONDS);
    bool has_room = lock == TN_LOCKED && allocate(dir, usage, limit, fd, offset, length);
    tn_close_locked(usage);
    return has_room;
}
