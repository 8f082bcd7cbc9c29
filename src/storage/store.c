#include "storage/store.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/stamp.h"
#include "base/text.h"
#include "storage/backends.h"

static tn_store *store_new(const tn_callbacks *callbacks, tn_known *known, tn_watch *watch)
{
    tn_store *store = g_new(tn_store, 1);
    *store = (tn_store){*callbacks, known, watch, g_new0(tn_progress, 1), pthread_self()};
    return store;
}

tn_store *tn_store_new_watched(const tfdsname_options *options, tn_watch *watch)
{
    tn_known *known = g_atomic_rc_box_new(tn_known);
    *known = (tn_known){.listing_lock = PTHREAD_MUTEX_INITIALIZER,
                        .dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                      (GDestroyNotify)g_array_unref),
                        .trees = tn_text_set_new(),
                        .origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .version_lock = PTHREAD_MUTEX_INITIALIZER,
                        .versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    tn_store *store = store_new(&tn_options(options)->storage, known, watch);
    if (!store->callbacks.cache_dir)
        store->callbacks.cache_dir = tn_cache_dir(g_getenv("TFDSNAME_CACHE"));
    /* A deep check opens every file anyway, and promises to leave nothing on disk meanwhile. */
    if (tn_is_unbounded(tn_options(options)))
        store->callbacks.prefetch = NULL;
    return store;
}

tn_store *tn_store_new(const tfdsname_options *options)
{
    tn_store *store = tn_store_new_watched(options, NULL);
    tn_progress_init(store->progress, options);
    return store;
}

tn_store *tn_store_new_uncached(const tfdsname_options *options)
{
    tn_store *store = tn_store_new(options);
    store->callbacks.cache_dir = NULL;
    return store;
}

tn_store *tn_store_share(const tn_store *store, tn_watch *watch)
{
    tn_store *shared = store_new(&store->callbacks, g_atomic_rc_box_acquire(store->known), watch);
    shared->longest_request = store->longest_request;
    return shared;
}

void tn_store_limit_requests(tn_store *store, uint64_t bytes)
{
    store->longest_request = bytes;
}

static void known_clear(void *data)
{
    tn_known *known = data;
    g_hash_table_unref(known->dirs);
    g_hash_table_unref(known->trees);
    g_hash_table_unref(known->origins);
    g_hash_table_unref(known->versions);
}

void tn_store_free(tn_store *store)
{
    if (!store)
        return;
    g_atomic_rc_box_release_full(store->known, known_clear);
    g_free(store->progress);
    g_free(store);
}

tn_progress *tn_store_progress(tn_store *store)
{
    return store->progress;
}

bool tn_store_preload(tn_store *store, const char *dir, tfdsname_error **error)
{
    return !tn_scheme_length(dir) || tn_remote_preload(store, dir, error);
}

bool tn_store_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error)
{
    *entry = (tn_entry){.kind = TN_ABSENT};
    return tn_scheme_length(path) ? tn_remote_stat(store, path, entry, error)
                                  : tn_local_stat(path, entry, NULL, error);
}

bool tn_store_stat_stamp(tn_store *store, const char *path, tn_entry *entry, uint64_t *stamp,
                         tfdsname_error **error)
{
    *entry = (tn_entry){.kind = TN_ABSENT};
    uint64_t changed = 0;
    if (tn_scheme_length(path)) {
        if (!tn_remote_stat(store, path, entry, error))
            return false;
        changed = tn_stamp_text(0, tn_store_version(store, path));
    } else if (!tn_local_stat(path, entry, &changed, error)) {
        return false;
    }
    *stamp = tn_stamp_number(tn_stamp_number(changed, entry->kind), entry->size);
    return true;
}

bool tn_store_stat_link(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error)
{
    return tn_store_stat(store, path, entry, error) &&
           (entry->kind != TN_ABSENT || tn_scheme_length(path) ||
            tn_local_find_dangling(path, entry, error));
}

GArray *tn_store_list(tn_store *store, const char *dir, tfdsname_error **error)
{
    return tn_scheme_length(dir) ? tn_remote_list(store, dir, error) : tn_local_list(dir, error);
}

bool tn_entry_require_known(const tn_entry *entry, const char *dir, tfdsname_error **error)
{
    if (!entry->fault)
        return true;
    g_autofree char *path = tn_path_join(dir, entry->name);
    errno = entry->fault;
    return tn_fail_errno(error, "read", path);
}

char *tn_store_real_path(const char *path, tfdsname_error **error)
{
    return tn_scheme_length(path) ? g_strdup(path) : tn_local_real_path(path, error);
}

char *tn_store_real_entry(const char *real_dir, const tn_entry *entry, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(real_dir, entry->name);
    return entry->is_link ? tn_store_real_path(path, error) : g_steal_pointer(&path);
}

char *tn_store_identity(const char *path)
{
    char *real = tn_store_real_path(path, NULL);
    return real ? real : g_strdup(path);
}

bool tn_reader_open(tn_reader *reader, const tn_store *store, const char *path, uint64_t size,
                    tfdsname_error **error)
{
    *reader = (tn_reader){tn_scheme_length(path) ? &store->callbacks : NULL, path, .fd = -1,
                          .size = size, .store = store};
    return reader->callbacks || tn_local_open(reader, error);
}

void tn_reader_seek(tn_reader *reader, uint64_t offset)
{
    tn_end_request(reader);
    g_clear_pointer(&reader->ahead, g_byte_array_unref);
    reader->offset = offset;
    reader->next_length = 0;
}

void tn_reader_expect(tn_reader *reader, uint64_t length)
{
    reader->next_length = length;
}

int64_t tn_reader_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error)
{
    size_t done = reader->ahead ? MIN(size, reader->ahead->len - reader->ahead_used) : 0;
    if (done)
        memcpy(buffer, reader->ahead->data + reader->ahead_used, done);
    reader->ahead_used += done;
    while (done < size) {
        int64_t got = (reader->callbacks ? tn_remote_read : tn_local_read)(
            reader, (char *)buffer + done, size - done, error);
        if (got < 0)
            return -1;
        if (!got)
            break;
        done += (size_t)got;
        reader->offset += (uint64_t)got;
    }
    return (int64_t)done;
}

void tn_reader_close(tn_reader *reader)
{
    tn_reader_seek(reader, 0);
    tn_cached_reader_free(reader->cached);
    if (reader->fd >= 0)
        close(reader->fd);
    *reader = (tn_reader){.fd = -1};
}

bool tn_reader_open_small(tn_reader *reader, tn_store *store, const char *path, size_t most,
                          uint64_t *size, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    *size = entry.size;
    if (entry.size > most)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s is over the limit of %zu MiB", path,
                       most / TN_MIB);
    if (entry.kind != TN_FILE)
        return tn_fail(error, TFDSNAME_ERROR_IO, "can't read %s: it is %s", path,
                       entry.kind == TN_ABSENT ? "gone" : "not a regular file");
    return tn_reader_open(reader, store, path, entry.size, error) &&
           (!reader->callbacks || tn_remote_decode(reader, most, size, error));
}

char *tn_store_read(tn_store *store, const char *path, size_t most, size_t *length,
                    tfdsname_error **error)
{
    g_auto(tn_reader) reader = {.fd = -1};
    uint64_t size;
    if (!tn_reader_open_small(&reader, store, path, most, &size, error))
        return NULL;
    g_autofree char *bytes = g_try_malloc(size + 1);
    if (!bytes) {
        tn_fail_memory(error, path);
        return NULL;
    }
    int64_t got = tn_reader_read(&reader, bytes, size + 1, error);
    if (got < 0)
        return NULL;
    if ((uint64_t)got > size) {
        tn_fail(error, TFDSNAME_ERROR_IO, "can't read %s: it grew while it was read", path);
        return NULL;
    }
    bytes[got] = '\0';
    *length = (size_t)got;
    return g_steal_pointer(&bytes);
}
