/* Wildcards, as in the shell. fnmatch() and glob() would follow the locale, and know no URLs. */
#ifndef TN_SHARD_WILDCARD_H
#define TN_SHARD_WILDCARD_H

#include "storage/store.h"

/* In all of these, a backslash makes the next character literal. */
bool tn_has_wildcard(const char *raw);

/* Whether one component fits. A leading dot must be spelled out. */
bool tn_wildcard_fits(const char *raw, const char *name);

/* Finds files, and keeps the directory it listed last for the next word. */
typedef struct {
    tn_store *store;
    char *dir;
    GArray *entries;
} tn_finder;

void tn_finder_clear(tn_finder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_finder, tn_finder_clear)

/* The paths that are present and fit, sorted bytewise. */
GPtrArray *tn_finder_find(tn_finder *finder, const char *raw, tfdsname_error **error);

#endif
