/* Wildcards, as in the shell. fnmatch() and glob() would follow the locale, and know no URLs. */
#ifndef TN_PATTERN_WILDCARD_H
#define TN_PATTERN_WILDCARD_H

#include "storage/store.h"

/* In all of these, a backslash makes the next character literal. */
bool tn_has_wildcard(const char *raw);

/* Whether one component fits. A leading dot must be spelled out. */
bool tn_wildcard_fits(const char *raw, const char *name);

/* Appends the text before the first wildcard to `out`, unless that is NULL. Returns where the
 * wildcard is. */
const char *tn_literal_start(const char *raw, GString *out);

/* Whether a whole path fits, component by component. */
bool tn_wildcard_fits_path(const char *raw, const char *path);

/* Finds files, and lists each directory once. */
typedef struct {
    tn_store *store;
    bool with_dangling; /* symlinks that lead nowhere match too, also in a directory's place */
    /* Conditions, or NULL. A directory that fails them is not entered, but is given as a match,
     * with its slash, so that the caller can tell a wildcard that matches nothing. */
    const GPtrArray *where;
    GHashTable *dirs;
} tn_finder;

void tn_finder_clear(tn_finder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_finder, tn_finder_clear)

/* As tn_store_list(), but the finder keeps the entries. */
const GArray *tn_finder_list(tn_finder *finder, const char *dir, tfdsname_error **error);

/* The paths that are present and fit, sorted bytewise. */
GPtrArray *tn_finder_find(tn_finder *finder, const char *raw, tfdsname_error **error);

#endif
