/* Shards without a manifest: the files below a directory, or those that a pattern names. */
#ifndef TN_LAYOUT_LOOSE_H
#define TN_LAYOUT_LOOSE_H

#include "container/container.h"
#include "filenames/shard_name.h"
#include "layout/listing.h"
#include "layout/picking.h"
#include "sets/set.h"

extern const tn_layout tn_loose;

/* For TN_FOREIGN too, these store an error: why the files are no dataset. */
tn_outcome tn_load_loose(tn_loading *loading, tfdsname_error **error);
tn_outcome tn_load_pattern(tn_loading *loading, const char *text, tfdsname_error **error);

/* Pairs of a split's name and a pattern from loading->dir. */
tn_outcome tn_load_named_patterns(tn_loading *loading, const GPtrArray *pairs,
                                  tfdsname_error **error);

/* Makes splits of shards of one format, whose paths start at loading->dir. */
bool tn_list_sets(tn_loading *loading, const GPtrArray *paths, tfdsname_error **error);

/* Fails with CONFLICT, as those two files would be in one split. */
bool tn_fail_held_out(const char *held_out, const char *other, const char *split,
                      tfdsname_error **error);

/* Fails with NOT_FOUND, and says which shards of a set with a total are missing. */
bool tn_fail_missing(const tn_set *set, const GArray *missing, tfdsname_error **error);

/* Words for the table that loading->dir is, as in "the Hudi table DIR"; or NULL. This and the next
 * fail as tn_loading_has() does. */
char *tn_table_here(tn_loading *loading);

/* The subdirectory that holds that table's log, or NULL. */
const char *tn_table_log(tn_loading *loading);

/* Sets whether a directory, by its real path, is or lies in a table. */
bool tn_lies_in_table(tn_store *store, const char *real, bool *is_in_table, tfdsname_error **error);

/* Fails with METADATA: the files lie in `table`, which is what tn_table_here() gave. */
bool tn_fail_table(tfdsname_error **error, const char *table);

/* For the loose files of `dir`, this fails if that is or lies in a table. For a wildcard's matches,
 * it fails if one lies in a table that we can't follow, or was removed from one. The paths start at
 * `dir`, which may be "" for those of a wildcard. */
bool tn_require_no_table(tn_store *store, const char *dir, const GPtrArray *relative_paths,
                         bool is_wildcard, tfdsname_error **error);

#endif
