/* Shards that came after a directory was indexed. */
#ifndef TN_LOOKUP_UNRECORDED_H
#define TN_LOOKUP_UNRECORDED_H

#include "layout/layout.h"

/* Whether an index is kept apart from its directory, and so was chosen by the user. */
bool tn_is_snapshot(const tfdsname_dataset *index);

/* The relative paths of the files that the index's patterns, or else the directory's own layout,
 * would make shards now, and that it records nowhere. Fails if those give no dataset. */
GPtrArray *tn_unrecorded_shards(tn_store *store, const tfdsname_dataset *index,
                                tfdsname_error **error);

/* Fails with METADATA if a directory's own index hides shards that are there now, or stands in for
 * a table's log that we can't follow. Files that were listed one by one are taken as given. */
bool tn_require_current(tn_store *store, const tfdsname_dataset *index, const GPtrArray *where,
                        tfdsname_error **error);

/* Whether a data file lies anywhere below a directory. Fails with IO. */
bool tn_holds_data(tn_store *store, const char *dir, bool *holds, tfdsname_error **error);

/* Fails with METADATA if the index took a file that is one list for a single line. */
bool tn_require_true_format(tn_store *store, const tfdsname_dataset *index, tfdsname_error **error);

#endif
