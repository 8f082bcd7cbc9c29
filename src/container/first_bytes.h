/* What the start of a file in a store shows of its format. */
#ifndef TN_CONTAINER_FIRST_BYTES_H
#define TN_CONTAINER_FIRST_BYTES_H

#include "container/container.h"

/* Reads a file's first bytes, to see whether it has a format's mark. */
bool tn_starts_as(tn_store *store, const char *path, uint64_t size, const tn_container *container,
                  bool *starts, tfdsname_error **error);

/* The format that the start of a file shows, as tn_identify() gives it; or NULL, also if the file
 * is absent. */
bool tn_identify_file(tn_store *store, const char *dir, const char *relative,
                      const tn_container **found, tfdsname_error **error);

#endif
