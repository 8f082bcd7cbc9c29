/* Patterns: name@N, name@*, braces, NeMo ranges, a::b and wildcards. */
#ifndef TFDSNAME_PATTERN_H
#define TFDSNAME_PATTERN_H

#include <tfdsname/options.h>
#include <tfdsname/paths.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_pattern tfdsname_pattern;

/* The most bytes in the text of a pattern. */
#define TFDSNAME_PATTERN_MAX ((size_t)16 << 20)

/* Touches no file. Fails with SYNTAX or LIMIT. */
tfdsname_pattern *tfdsname_pattern_parse(const char *text, tfdsname_error **error);
void tfdsname_pattern_free(tfdsname_pattern *pattern);

/* Adds another pattern at the end, as `::` does. A failure changes nothing. */
bool tfdsname_pattern_append(tfdsname_pattern *pattern, const char *text, tfdsname_error **error);

/* Expands it, with the sharing and storage options. Wildcards and @* are read now; they fail with
 * NOT_FOUND, CONFLICT, LIMIT or IO. */
tfdsname_paths *tfdsname_pattern_paths(const tfdsname_pattern *pattern,
                                       const tfdsname_options *options, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
