/* Shards without a manifest: the files below a directory, or those that a pattern names. */
#ifndef TN_LAYOUT_LOOSE_H
#define TN_LAYOUT_LOOSE_H

#include "layout/listing.h"
#include "sets/set.h"

extern const tn_layout tn_loose;

/* The format of files whose names show none. */
#define TN_UNKNOWN_FORMAT "unknown"

/* For TN_FOREIGN too, these store an error: why the files are no dataset. */
tn_outcome tn_load_loose(tn_loading *loading, tfdsname_error **error);
tn_outcome tn_load_pattern(tn_loading *loading, const char *text, tfdsname_error **error);

/* Pairs of a split's name and a pattern from loading->dir. */
tn_outcome tn_load_named_patterns(tn_loading *loading, const GPtrArray *pairs,
                                  tfdsname_error **error);

/* Makes splits of paths from loading->dir. */
bool tn_list_sets(tn_loading *loading, const GPtrArray *paths, tfdsname_error **error);

/* The name of the format that a path's extension stands for, or NULL. */
const char *tn_format_name(const char *path);

/* Whether a file's own name says that it holds data: by a total, or by its extension. */
bool tn_is_shard_name(const char *path);

/* Fails with NOT_FOUND, and says which shards of a set with a total are missing. */
bool tn_fail_missing(const tn_set *set, const GArray *missing, tfdsname_error **error);

/* The split of a set whose paths are `relative` to the dataset's directory. Sets `place` to its
 * directory without the key=value partitions on the way. */
char *tn_split_of_set(const tn_set *set, const char *relative, char **place);

/* Whether a path suggests examples that are held out from training, and does not say "train". */
bool tn_seems_held_out(const char *relative);

#endif
