/* The two kinds of place behind a store. */
#ifndef TN_STORAGE_BACKENDS_H
#define TN_STORAGE_BACKENDS_H

#include "storage/store.h"

bool tn_local_stat(const char *path, tn_entry *entry, tfdsname_error **error);
bool tn_local_find_dangling(const char *path, tn_entry *absent, tfdsname_error **error);
char *tn_local_real_path(const char *path, tfdsname_error **error);
GArray *tn_local_list(const char *dir, tfdsname_error **error);
bool tn_local_open(tn_reader *reader, tfdsname_error **error);
int64_t tn_local_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);

struct tn_store {
    tn_callbacks callbacks;
    GHashTable *dirs;  /* a remote directory to its entries */
    GHashTable *trees; /* remote directories below which `dirs` is complete */
};

bool tn_remote_preload(tn_store *store, const char *dir, tfdsname_error **error);
bool tn_remote_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error);
GArray *tn_remote_list(tn_store *store, const char *dir, tfdsname_error **error);
int64_t tn_remote_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);

/* For a reader that was just opened: if the file is gzip, it will give the inflated bytes, and
 * `size` becomes their number. Fails with LIMIT past `most`. */
bool tn_remote_decode(tn_reader *reader, size_t most, uint64_t *size, tfdsname_error **error);

#endif
