/* Which of some files are shards, and of which format. Paths start at `dir`, which may be "". */
#ifndef TN_LAYOUT_PICKING_H
#define TN_LAYOUT_PICKING_H

#include "container/container.h"
#include "layout/layout.h"

/* The format of files whose names show none. */
#define TN_UNKNOWN_FORMAT "unknown"

/* Leaves only the shards in `paths`, an array from tn_texts_new(), and sets their format; or to
 * NULL if there are none. Files that were merely found must show a format, and may be metadata;
 * those that `are_named` by the user need not. Fails with CONFLICT for two formats, with NOT_FOUND
 * for half a pair, or with IO. */
bool tn_pick_shards(const tn_loading *loading, const char *dir, GPtrArray *paths, bool are_named,
                    const char **format, tfdsname_error **error);

#endif
