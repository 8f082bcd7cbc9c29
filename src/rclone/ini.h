/* AWS's config and credentials files, in the dialect of Python's configparser that botocore reads.
 * GKeyFile can't: it drops the indentation that says which service an endpoint_url is for. */
#ifndef TN_RCLONE_INI_H
#define TN_RCLONE_INI_H

#include <glib.h>

typedef struct {
    char *name;
    GHashTable *values;   /* from a key in lower case to a GString, whose lines are stripped */
    GHashTable *defaults; /* the same for [DEFAULT], which all sections of a file share */
} tn_ini_section;

/* A zero byte follows `text`. Returns the sections in order. Or returns NULL,
 * and sets `fault` to static words about `line`. They never quote the text, which holds secrets. */
GPtrArray *tn_ini_parse(const char *text, size_t length, size_t *line, const char **fault);

/* NULL if there is no such section or key. */
const char *tn_ini_value(const tn_ini_section *section, const char *key);

/* A copy of what `key` is set to in the indented lines that make up `value`, or NULL. */
char *tn_ini_nested_value(const char *value, const char *key);

#endif
