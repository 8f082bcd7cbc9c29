/* Decides which remote files are read through the disk cache, and fetches what that lacks. */
#include "base/error.h"
#include "disk_cache/object.h"
#include "storage/attempts.h"
#include "storage/backends.h"

struct tn_cached_reader {
    tn_cached_object *object; /* NULL if the file is not cached */
    tn_reader source;
};

static void move_to(tn_reader *source, uint64_t offset)
{
    tn_end_request(source);
    source->offset = offset;
    source->next_length = 0;
}

static bool fetch(void *data, uint64_t offset, void *buffer, size_t size, uint64_t end,
                  tfdsname_error **error)
{
    tn_reader *source = data;
    if (source->offset != offset)
        move_to(source, offset);
    for (size_t done = 0; done < size;) {
        if (end)
            source->next_length = end - source->offset;
        int64_t got = tn_remote_request(source, (char *)buffer + done, size - done, error);
        if (got <= 0)
            return false;
        done += (size_t)got;
        source->offset += (uint64_t)got;
    }
    /* Only its end shows that the file is no longer than it was listed. */
    if (source->offset == source->size && tn_remote_request(source, &(char){0}, 1, error) < 0)
        return false;
    if (source->offset == end)
        move_to(source, end);
    return true;
}

static bool pause_for(void *data, unsigned milliseconds, tfdsname_error **error)
{
    const tn_reader *source = data;
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, source->store, source->watch);
    if (tfdsname_storage_is_cancelled())
        return tn_attempts_fail(&attempts, "read", source->path, error);
    g_usleep(milliseconds * 1000UL);
    return true;
}

/* A file is cached only if its store and its version are known, and requests are held to that. */
static bool start(tn_reader *reader, tfdsname_error **error)
{
    const char *origin;
    if (!tn_remote_origin((tn_store *)reader->store, reader->path, &origin, error))
        return false;
    const char *version = tn_store_version(reader->store, reader->path);
    struct tn_cached_reader *cached = reader->cached = g_new0(struct tn_cached_reader, 1);
    if (!origin || !version)
        return true;
    cached->source = (tn_reader){reader->callbacks, reader->path, .fd = -1, .size = reader->size,
                                 .store = reader->store};
    cached->object = tn_cached_object_new(
        (tn_cache_settings){reader->callbacks->cache_dir, reader->callbacks->cache_limit},
        (const char *[]){origin, reader->path, version, NULL}, reader->size,
        (tn_supplier){fetch, pause_for, &cached->source});
    return true;
}

int64_t tn_remote_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error)
{
    const tn_callbacks *storage = reader->callbacks;
    bool may_cache = storage->cache_dir && *storage->cache_dir && storage->open_range;
    if (may_cache && reader->size && !reader->cached && !start(reader, error))
        return -1;
    if (!reader->cached || !reader->cached->object)
        return tn_remote_request(reader, buffer, size, error);
    reader->cached->source.watch = reader->watch;
    return tn_cached_object_read(reader->cached->object, reader->offset, buffer, size, error);
}

void tn_cached_reader_free(struct tn_cached_reader *cached)
{
    if (cached && cached->object) {
        tn_cached_object_free(cached->object);
        tn_end_request(&cached->source);
    }
    g_free(cached);
}
