/* The patterns of fsspec, as Hugging Face's datasets applies them. They have `**`, but no braces
 * and no escapes. A name that starts with a dot, or a directory's that starts with two underscores,
 * fits only a component that starts so. */
#ifndef TN_PATTERN_GLOB_H
#define TN_PATTERN_GLOB_H

#include "pattern/wildcard.h"

/* The components of a clean relative pattern. Fails with METADATA. */
char **tn_glob_parse(const char *text, tfdsname_error **error);

bool tn_glob_has_wildcard(char *const *glob);
bool tn_glob_fits(char *const *glob, const char *path);

/* Answers many patterns over one tree, without going through all of it for each. */
typedef struct {
    tn_finder finder;
    GHashTable *trees; /* by directory, the names below it */
    unsigned deep_searches;
} tn_globber;

void tn_globber_clear(tn_globber *globber);

/* The tn_entry array of the files and dangling links that fit, sorted, and named by their paths
 * from `dir`. After the first wildcard, links to directories are not followed. */
GArray *tn_glob_find(tn_globber *globber, const char *dir, char *const *glob,
                     tfdsname_error **error);

#endif
