/* One version of an object in a store, read through the disk cache. */
#ifndef TN_DISK_CACHE_OBJECT_H
#define TN_DISK_CACHE_OBJECT_H

#include <glib.h>
#include <tfdsname/error.h>

typedef struct {
    const char *dir;
    uint64_t limit; /* or 0 for the default */
} tn_cache_settings;

/* Where the bytes come from that the cache lacks. */
typedef struct {
    /* Fills `buffer` with bytes of the object's version. The calls that follow will go on to
     * `end` and no further; 0 says that this is not known. */
    bool (*fetch)(void *data, uint64_t offset, void *buffer, size_t size, uint64_t end,
                  tfdsname_error **error);
    /* Sleeps while another reader fetches. Fails if the caller has cancelled. */
    bool (*pause)(void *data, unsigned milliseconds, tfdsname_error **error);
    void *data;
} tn_supplier;

/* It is for one thread at a time, and holds no descriptor between calls. */
typedef struct tn_cached_object tn_cached_object;

/* `identity` ends in NULL. Its texts must together tell these bytes from all others in any store.
 * Only their hash is kept. */
tn_cached_object *tn_cached_object_new(tn_cache_settings settings, const char *const *identity,
                                       uint64_t size, tn_supplier supplier);
void tn_cached_object_free(tn_cached_object *object);

/* Reads up to `size` bytes. Returns how many, 0 at the end, or -1. A disk that is full or damaged
 * is no failure, but a directory that can't be a cache is. */
int64_t tn_cached_object_read(tn_cached_object *object, uint64_t offset, void *buffer, size_t size,
                              tfdsname_error **error);

#endif
