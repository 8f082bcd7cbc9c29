/* One file as a dataset. */
#ifndef TN_LOOKUP_ONE_FILE_H
#define TN_LOOKUP_ONE_FILE_H

#include "layout/layout.h"

/* Sets `file` to the data file of a pair whose paths are `prefix` and an extension, or to NULL. */
bool tn_find_by_prefix(tn_store *store, const char *prefix, char **file, tfdsname_error **error);

/* Loads the file loading->dir, with the format and count that an index above it records. For
 * TN_FOREIGN too, it stores an error. */
tn_outcome tn_load_one_file(tn_loading *loading, tfdsname_error **error);

#endif
