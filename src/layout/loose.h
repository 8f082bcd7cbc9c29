/* Shards without a manifest: the files below a directory, or those that a pattern names. */
#ifndef TN_LAYOUT_LOOSE_H
#define TN_LAYOUT_LOOSE_H

#include "container/container.h"
#include "filenames/shard_name.h"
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

/* Makes splits of paths from loading->dir. `table` is the one that they lie in, or NULL; it is set
 * if one turns up above them. */
bool tn_list_sets(tn_loading *loading, const GPtrArray *paths, char **table,
                  tfdsname_error **error);

typedef struct {
    GPtrArray *paths;                 /* the caller makes this, with tn_texts_new() */
    const char *format;               /* of the first, or NULL if there is none */
    const char *rival, *rival_format; /* the first that has another, or NULL */
} tn_picked;

static inline void tn_picked_clear(tn_picked *picked)
{
    g_ptr_array_unref(picked->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_picked, tn_picked_clear)

/* Picks the shards among `files`, which start in `dir` and of which none is a first choice. Fails
 * with IO, or with NOT_FOUND for a companion whose shard is missing. */
bool tn_pick_last_resort(const tn_loading *loading, const char *dir, const GPtrArray *files,
                         tn_picked *picked, tfdsname_error **error);

/* Reads a file's first bytes, to see whether it has a format's mark. */
bool tn_starts_as(tn_store *store, const char *path, uint64_t size, const tn_container *container,
                  bool *starts, tfdsname_error **error);

/* Fails with NOT_FOUND, and says which shards of a set with a total are missing. */
bool tn_fail_missing(const tn_set *set, const GArray *missing, tfdsname_error **error);

/* The split of a set whose paths are `relative` to the dataset's directory. Sets `place` to its
 * directory without the key=value partitions on the way. */
char *tn_split_of_set(const tn_set *set, const char *relative, char **place);

/* Whether a path suggests examples that are held out from training, and does not say "train". */
bool tn_seems_held_out(const char *relative);

/* The nearest directory on a path that is named like a split, such as val; or NULL. It is static.
 */
const char *tn_split_of_dirs(const char *relative);

/* A copy with a * for each UUID, and for each run of 32 hex digits. */
char *tn_without_uuids(const char *name);

/* Words for the table that loading->dir is, as in "the Hudi table DIR"; or NULL. This and the next
 * fail as tn_loading_has() does. */
char *tn_table_here(tn_loading *loading);

/* The subdirectory that holds that table's log, or NULL. */
const char *tn_table_log(tn_loading *loading);

/* Words for the table that a directory is or lies in. NULL without an error means none. */
char *tn_table_around(tn_store *store, const char *dir, tfdsname_error **error);

/* Whether a file is reason to look around. In a store, where each level costs a request, it must
 * have a UUID in its name, as the writers of tables put one there. */
bool tn_may_be_in_table(const char *dir, const char *path);

/* Fails with METADATA: the files lie in `table`, which is what tn_table_here() gave. */
bool tn_fail_table(tfdsname_error **error, const char *table);

/* For the loose files of `dir`, this fails if that is or lies in a table. For a wildcard's matches,
 * it fails if one lies in a table that we can't follow, or was removed from one. The paths start at
 * `dir`, which may be "" for those of a wildcard. */
bool tn_require_no_table(tn_store *store, const char *dir, const GPtrArray *relative_paths,
                         bool is_wildcard, tfdsname_error **error);

#endif
