/* Shards that came after a directory was indexed. */
#ifndef TN_LAYOUT_UNRECORDED_H
#define TN_LAYOUT_UNRECORDED_H

#include "layout/layout.h"

/* Whether an index is kept apart from its directory, and so was chosen by the user. */
bool tn_is_snapshot(const tfdsname_dataset *index);

/* The relative paths of the files that the index's patterns, or else the directory's own layout,
 * would make shards now, and that it records nowhere. Fails if those give no dataset. */
GPtrArray *tn_unrecorded_shards(tn_store *store, const tfdsname_dataset *index,
                                tfdsname_error **error);

#endif
