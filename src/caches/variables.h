/* Paths from the environment, as Python's os.path reads them. */
#ifndef TN_CACHES_VARIABLES_H
#define TN_CACHES_VARIABLES_H

/* NULL if it is unset or empty. */
const char *tn_variable(const char *name);

/* Expands a leading ~ or ~user, then $NAME and ${NAME}. What is unknown stays as it is. */
char *tn_expand_path(const char *path);

#endif
