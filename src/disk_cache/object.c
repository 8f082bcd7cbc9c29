/* An object is kept as sparse files of 128 blocks each, behind a page of their checksums; see
 * tfdsname-remote(7). A block counts only if its checksum fits, so readers need no lock, and what
 * a kill or a fault leaves behind is just absent. Whoever fetches blocks locks their numbers, and
 * writes the checksums last. */
#include "disk_cache/object.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/isal.h"
#include "disk_cache/space.h"

enum { BLOCK = 64 * 1024, BLOCKS_IN_FILE = 128, PAGE = 4096 };
/* A reader that holds a lock for longer than this may have been stopped. */
enum { MOST_WAIT_MILLISECONDS = 30000, LONGEST_PAUSE = 20 };

/* Hashed into every name. Change it with the files' layout, and the old files just age out. */
#define FORMAT "tfdsname cache 1"
#define NO_BLOCK UINT64_MAX

struct tn_cached_object {
    char *dir;
    uint64_t limit;
    char *key;
    uint64_t size;
    tn_supplier supplier;
    bool is_read_only;    /* storing failed, so what is absent goes past the cache */
    uint64_t fetched_end; /* the block after the last that this reader stored */
    uint64_t streak;      /* how many blocks it has read in a row */
    uint64_t held;        /* the block in `bytes` */
    guchar bytes[BLOCK];
};

typedef enum { LOADED, ABSENT, BUSY, FAILED } outcome;

tn_cached_object *tn_cached_object_new(tn_cache_settings settings, const char *const *identity,
                                       uint64_t size, tn_supplier supplier)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)FORMAT, sizeof FORMAT);
    g_checksum_update(hash, (const guchar *)&size, sizeof size);
    for (; *identity; identity++)
        g_checksum_update(hash, (const guchar *)*identity, (gssize)strlen(*identity) + 1);
    tn_cached_object *object = g_malloc(sizeof *object);
    memset(object, 0, offsetof(tn_cached_object, bytes));
    object->dir = tn_space_path(settings.dir);
    object->limit = settings.limit;
    object->key = g_strdup(g_checksum_get_string(hash));
    object->size = size;
    object->supplier = supplier;
    object->held = NO_BLOCK;
    return object;
}

void tn_cached_object_free(tn_cached_object *object)
{
    if (!object)
        return;
    g_free(object->dir);
    g_free(object->key);
    g_free(object);
}

static size_t length_of(const tn_cached_object *object, uint64_t block)
{
    return (size_t)MIN(BLOCK, object->size - block * BLOCK);
}

static off_t place_of(uint64_t block)
{
    return (off_t)(PAGE + block % BLOCKS_IN_FILE * BLOCK);
}

static off_t place_of_checksum(uint64_t block)
{
    return (off_t)(block % BLOCKS_IN_FILE * sizeof(uint64_t));
}

/* It covers the key and the block's number, so misplaced bytes don't fit. It is never 0. */
static uint64_t checksum_of(const tn_cached_object *object, uint64_t block)
{
    uint64_t start = tn_isal_crc64(block, (const guchar *)object->key, strlen(object->key));
    uint64_t checksum = tn_isal_crc64(start, object->bytes, length_of(object, block));
    return checksum ? checksum : 1;
}

/* 0 for a block that is absent. */
static uint64_t stored_checksum(int fd, uint64_t block)
{
    uint64_t checksum;
    ssize_t got = pread(fd, &checksum, sizeof checksum, place_of_checksum(block));
    return got == sizeof checksum ? checksum : 0;
}

static bool load(tn_cached_object *object, int fd, uint64_t block)
{
    uint64_t checksum = stored_checksum(fd, block);
    size_t length = length_of(object, block);
    if (!checksum || pread(fd, object->bytes, length, place_of(block)) != (ssize_t)length ||
        checksum != checksum_of(object, block))
        return false;
    tn_space_touch(fd);
    return true;
}

/* Locks the absent blocks that follow the locked `first`, up to `count` in all. Gives their end. */
static uint64_t claim(const tn_cached_object *object, int fd, uint64_t first, uint64_t count)
{
    uint64_t end = first + 1;
    while (end - first < count && end % BLOCKS_IN_FILE && end * BLOCK < object->size &&
           tn_lock_range(fd, end, 1) == TN_LOCKED && !stored_checksum(fd, end))
        end++;
    return end;
}

/* Fetches blocks in one request, and stores them. Gives ABSENT if the disk does not take them. */
static outcome store(tn_cached_object *object, int fd, uint64_t first, uint64_t end,
                     tfdsname_error **error)
{
    uint64_t checksums[BLOCKS_IN_FILE];
    for (uint64_t block = first; block < end; block++) {
        size_t length = length_of(object, block);
        if (!object->supplier.fetch(object->supplier.data, block * BLOCK, object->bytes, length,
                                    MIN(end * BLOCK, object->size), error))
            return FAILED;
        if (pwrite(fd, object->bytes, length, place_of(block)) != (ssize_t)length)
            return ABSENT;
        checksums[block - first] = checksum_of(object, block);
    }
    size_t length = (size_t)(end - first) * sizeof *checksums;
    object->fetched_end = end;
    return pwrite(fd, checksums, length, place_of_checksum(first)) == (ssize_t)length &&
                   load(object, fd, first)
               ? LOADED
               : ABSENT;
}

/* Loads a block that was absent, by fetching up to `count` unless another reader does so. */
static outcome fill(tn_cached_object *object, int dir, int fd, uint64_t block, uint64_t count,
                    tfdsname_error **error)
{
    tn_locking lock = tn_lock_range(fd, block, 1);
    if (lock != TN_LOCKED)
        return lock == TN_BUSY ? BUSY : ABSENT;
    if (load(object, fd, block))
        return LOADED;
    /* In a small cache, a long request would be evicted before it is read. */
    uint64_t limit = tn_space_limit(dir, object->limit);
    uint64_t end = claim(object, fd, block, MIN(count, limit / 16 / BLOCK));
    uint64_t length = MIN(end * BLOCK, object->size) - block * BLOCK;
    struct stat about;
    tn_space_touch(fd);
    if (!tn_space_allocate(dir, limit, fd, (uint64_t)place_of(block),
                           (length + PAGE - 1) / PAGE * PAGE) ||
        fstat(fd, &about) != 0)
        return ABSENT;
    /* If the file was just evicted, the next try makes a new one. */
    return about.st_nlink ? store(object, fd, block, end, error) : BUSY;
}

static outcome try_block(tn_cached_object *object, uint64_t block, uint64_t count,
                         tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    int dir = tn_space_open(object->dir, &cause);
    if (dir < 0 && !cause)
        return ABSENT;
    if (dir < 0) {
        tn_pass(error, &cause);
        return FAILED;
    }
    g_autofree char *name = g_strdup_printf("%s-%" PRIu64, object->key, block / BLOCKS_IN_FILE);
    int fd = openat(dir, name, O_RDWR | O_CLOEXEC | (object->is_read_only ? 0 : O_CREAT), 0600);
    outcome result = fd >= 0 && load(object, fd, block) ? LOADED : ABSENT;
    /* If what this reader stored is gone before it was read, the cache has too many readers. */
    object->is_read_only |= result == ABSENT && object->streak && block < object->fetched_end;
    if (result == ABSENT && fd >= 0 && !object->is_read_only)
        result = fill(object, dir, fd, block, count, error);
    if (fd >= 0)
        tn_close_locked(fd);
    close(dir);
    return result;
}

/* Puts a block in `bytes`, if the cache has it or can take it. `wanted` blocks will be read. */
static outcome hold(tn_cached_object *object, uint64_t block, uint64_t wanted,
                    tfdsname_error **error)
{
    object->streak = object->held != NO_BLOCK && block == object->held + 1 ? object->streak + 1 : 0;
    if (!object->streak)
        object->fetched_end = 0;
    object->held = NO_BLOCK;
    /* Requests grow for a reader that goes straight on. */
    uint64_t count = MAX(wanted, object->streak * 3);
    outcome result = try_block(object, block, count, error);
    for (unsigned waited = 0; result == BUSY && waited < MOST_WAIT_MILLISECONDS;) {
        unsigned pause = MIN(1 + waited / 4, LONGEST_PAUSE);
        waited += pause;
        result = object->supplier.pause(object->supplier.data, pause, error)
                     ? try_block(object, block, count, error)
                     : FAILED;
    }
    if (result == LOADED)
        object->held = block;
    else if (result != FAILED)
        object->is_read_only = true;
    return result;
}

int64_t tn_cached_object_read(tn_cached_object *object, uint64_t offset, void *buffer, size_t size,
                              tfdsname_error **error)
{
    if (offset >= object->size || !size)
        return 0;
    uint64_t block = offset / BLOCK;
    size_t skip = offset % BLOCK;
    uint64_t wanted = (MIN(size, object->size - offset) + skip + BLOCK - 1) / BLOCK;
    outcome result = object->held == block ? LOADED : hold(object, block, wanted, error);
    size = MIN(size, length_of(object, block) - skip);
    if (result == LOADED)
        memcpy(buffer, object->bytes + skip, size);
    else if (result == FAILED ||
             !object->supplier.fetch(object->supplier.data, offset, buffer, size, 0, error))
        return -1;
    return (int64_t)size;
}
