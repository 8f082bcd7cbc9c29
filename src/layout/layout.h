/* Layouts: the kinds of manifest. Each is one file that defines a tn_layout, and a row in layout.c.
 */
#ifndef TN_LAYOUT_LAYOUT_H
#define TN_LAYOUT_LAYOUT_H

#include "dataset/dataset.h"
#include "storage/store.h"

/* Foreign is a directory without such a manifest, or with another tool's file of that name. */
typedef enum { TN_FOREIGN, TN_LOADED, TN_BROKEN } tn_outcome;

typedef struct {
    tn_store *store;
    const char *dir;
    const char *file_format;         /* that is asked for, or NULL */
    const char *index;               /* the path of an index that is kept elsewhere, or NULL */
    const char *config;              /* that is asked for, or NULL for the layout's default */
    const tfdsname_options *options; /* for what the fields above don't say; or NULL */
    bool is_for_check; /* so what is absent is listed, for the check to report, and not refused */
    bool wants_all;  /* a check without a selection: every config that is here, unless one is asked
                        for, and their splits that have no file */
    bool only_names; /* of the configs; no split is needed */
    bool without_index;
    bool excuses_holes; /* an index's patterns name the files, so their numbers may skip */
    bool is_covered;    /* by another manifest, so that only layouts that stand alone count here */
    GHashTable
        *known_shards; /* relative paths that need not be read to be known for shards; or NULL */
    GArray *entries;   /* of `dir`, once they are listed. It holds a reference */

    tfdsname_dataset *dataset; /* after a failure, only its `manifest` and `layout` mean anything */
    const char *file_list; /* the usual name of an index that has offsets but no splits, or NULL */
    bool needs_config;     /* it failed only for the choice of a config */
    void *memo;            /* what a layout keeps from one of its configs to the next */
    GDestroyNotify free_memo;
    struct tn_rows *rows; /* these two belong to listing.h */
    tfdsname_error *fault;
    bool (*is_manifest)(const char *path); /* tn_is_manifest(), which lies above the layouts */
    char *unfollowed; /* why a table's log is of no use, as in "has deletion vectors"; or NULL */
} tn_loading;

/* A file that a layout's library needs in any directory that holds certain others. */
typedef struct {
    const char *name;      /* or NULL */
    const char *beside[3]; /* wildcards, up to a NULL, that must each fit a name there */
    bool may_be_above;     /* a manifest above that covers the directory will do */
} tn_need;

typedef struct tn_layout {
    const char *name;
    const char *library;      /* whose it is, for messages */
    const char *manifests[4]; /* wildcards for their names, up to a NULL */
    const char *common_name;  /* one of those, which unrelated files have too; or NULL */
    /* Where it gives several datasets, this loads the one of loading->config. */
    tn_outcome (*load)(tn_loading *loading, tfdsname_error **error);

    bool is_inferred;    /* from names alone, so nothing says what else belongs there */
    bool is_index;       /* it is ours, and may lie beside the manifest of any other layout */
    bool stands_alone;   /* it counts even in a directory of another dataset */
    bool owns_directory; /* no file beside its shards is a loose shard */
    bool removes_files;  /* it sets dataset->removed, which binds an index beside it too */
    bool may_be_renamed;
    bool has_configs; /* each picks some of the files, so the others are no strays */
    bool
        has_alternatives; /* each split is a whole of its own, and some may be all that is wanted */

    tn_need needs;
    const char *metadata_dir; /* a subdirectory that holds no shards, whatever their format */
    const char *changes_dir;  /* a subdirectory whose files all count as removed */
    const char *companions;   /* a wildcard for files like shards that its library leaves there */
    bool needs_companions;    /* a reader may want them, so they are no caches */
    const char *others[3];    /* the small files beside the shards that `verify_other` reads */
    /* Whether its library needs a file beside the shards, and can read it. Both may be NULL. */
    bool (*is_vital)(const char *name);
    bool (*verify_other)(tn_store *store, const char *path, tfdsname_error **error);
} tn_layout;

void tn_loading_clear(tn_loading *loading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_loading, tn_loading_clear)

/* Row `i` of the table, or NULL past its end. */
const tn_layout *tn_layout_at(size_t i);

/* Loads a directory as the first layout with a manifest that fits. */
tn_outcome tn_load_dir(tn_loading *loading, tfdsname_error **error);

/* Holds loading->dataset, which an index or patterns gave, to a log in its directory. Fails with
 * METADATA if a split holds a removed file, or as the log does. */
bool tn_heed_removals(tn_loading *loading, tfdsname_error **error);

/* Fails with NOT_FOUND unless a dataset is of this config. A NULL one asks for nothing. */
bool tn_require_config(const tfdsname_dataset *dataset, const char *config, tfdsname_error **error);
bool tn_fail_no_configs(const char *place, tfdsname_error **error);

/* Whether a directory has a manifest, sound or not, that claims all of it. Fails with IO. */
bool tn_holds_dataset(tn_loading *loading, bool *holds, tfdsname_error **error);

/* Whether a path has a manifest's name, and so stands for its directory. */
bool tn_is_manifest(const char *path);

/* Whether any file with this name is taken for a manifest, so that no other may have it. */
bool tn_is_reserved_name(const char *path);

/* Says that the small files which a check reads below a directory are about to be read. */
bool tn_prefetch_manifests(tn_store *store, const char *dir, tfdsname_error **error);

#endif
