/* Finding all the datasets in a data dir. */
#ifndef TN_LOOKUP_SCAN_H
#define TN_LOOKUP_SCAN_H

#include <tfdsname/dataset.h>

#include "layout/data_dir.h"
#include "layout/tfds.h"

/* A dataset, as its path describes it. One allocation, for g_free(). */
typedef struct {
    const char *parts[TFDSNAME_PART_VERSION + 1];
    const char *reference;
    const char *dir;
} tn_found;

/* [namespace:]name[/config][:version], from parts that are not checked. */
char *tn_spell_reference(const char *namespace, const char *name, const char *config,
                         const char *version);

/* A NULL `reference` is spelled from the parts. */
tn_found *tn_found_new(const char *namespace, const char *name, const char *config,
                       const char *version, const char *dir, const char *reference);

/* Adds the datasets of one name, or of all for NULL, to `found`. A directory below the data dir
 * that can't be read adds an error to `problems`, which may be NULL, and the scan goes on. A
 * version that is a dangling symlink adds a warning. */
bool tn_scan(tn_store *store, const char *data_dir, const char *name, GPtrArray *found,
             tfdsname_error **problems, tfdsname_error **error);

/* Puts all that were found in a namespace, unless that is NULL. */
void tn_found_set_namespace(GPtrArray *found, const char *namespace);

void tn_found_sort(GPtrArray *found);

#endif
