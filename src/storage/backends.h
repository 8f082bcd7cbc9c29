/* The two kinds of place behind a store. */
#ifndef TN_STORAGE_BACKENDS_H
#define TN_STORAGE_BACKENDS_H

#include <pthread.h>

#include "storage/store.h"

/* `changed`, which may be NULL, gets a stamp of its times of change. */
bool tn_local_stat(const char *path, tn_entry *entry, uint64_t *changed, tfdsname_error **error);
bool tn_local_find_dangling(const char *path, tn_entry *absent, tfdsname_error **error);
char *tn_local_real_path(const char *path, tfdsname_error **error);
GArray *tn_local_list(const char *dir, tfdsname_error **error);
bool tn_local_open(tn_reader *reader, tfdsname_error **error);
int64_t tn_local_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);

/* What is known of remote files. Stores share it, and count their references. */
typedef struct {
    pthread_mutex_t listing_lock; /* for the next three; it is held while a listing is fetched */
    GHashTable *dirs;             /* a directory to its entries */
    GHashTable *trees;            /* directories below which `dirs` is complete */
    GHashTable *origins; /* a directory to the name of its store, which is never replaced */
    pthread_mutex_t version_lock;
    GHashTable *versions; /* a path to its version, which is never replaced */
} tn_known;

struct tn_store {
    tn_callbacks callbacks;
    tn_known *known;
    tn_watch *watch;       /* or NULL */
    tn_progress *progress; /* only `caller` calls it */
    pthread_t caller;
    uint64_t longest_request; /* or 0 */
};

/* Records `version` unless the file has one, and returns the one that it has then. */
const char *tn_store_keep_version(const tn_store *store, const char *path, const char *version);

bool tn_remote_preload(tn_store *store, const char *dir, tfdsname_error **error);
bool tn_remote_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error);
GArray *tn_remote_list(tn_store *store, const char *dir, tfdsname_error **error);

/* Lists a file's directory, and gives the name of the store that answered, or NULL. It lives as
 * long as the store. */
bool tn_remote_origin(tn_store *store, const char *path, const char **origin,
                      tfdsname_error **error);

/* Both read up to `size` bytes at the reader's offset, which they don't advance. The first goes
 * through the disk cache if there is one, and the second always asks the store. */
int64_t tn_remote_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);
int64_t tn_remote_request(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);
void tn_end_request(tn_reader *reader);
void tn_cached_reader_free(struct tn_cached_reader *cached);

/* For a reader that was just opened: if the file is gzip, it will give the inflated bytes, and
 * `size` becomes their number. Fails with LIMIT past `most`. */
bool tn_remote_decode(tn_reader *reader, size_t most, uint64_t *size, tfdsname_error **error);

#endif
