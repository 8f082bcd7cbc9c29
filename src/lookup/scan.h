/* The layout of a data dir: DATA_DIR/name[/config]/x.y.z/dataset_info.json. */
#ifndef TN_LOOKUP_SCAN_H
#define TN_LOOKUP_SCAN_H

#include <tfdsname/dataset.h>

#include "storage/store.h"

/* A dataset, as its path describes it. One allocation, for g_free(). */
typedef struct {
    const char *parts[TFDSNAME_PART_VERSION + 1];
    const char *reference;
    const char *dir;
} tn_found;

/* Whether `dir` holds dataset_info.json. */
bool tn_holds_info(tn_store *store, const char *dir, bool *holds, tfdsname_error **error);

/* Whether TFDS gave a directory this name while it wrote it. */
bool tn_is_unfinished(const char *name);

/* Whether an entry is a directory that datasets may be in. */
bool tn_is_searched(const tn_entry *entry);

/* Adds the datasets of one name, or of all for NULL, to `found`. A directory below the data dir
 * that can't be read adds an error to `problems`, which may be NULL, and the scan goes on. A
 * version that is a dangling symlink adds a warning. */
bool tn_scan(tn_store *store, const char *data_dir, const char *name, GPtrArray *found,
             tfdsname_error **problems, tfdsname_error **error);

void tn_found_sort(GPtrArray *found);

#endif
