/* Patterns: name@N, name@*, braces, NeMo ranges, a::b and wildcards. See tfdsname-grammar(7). */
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

/* The text of a pattern that names the same paths from another working directory, by putting the
 * literal `dir` before each relative one. Touches no file. Fails with SYNTAX or LIMIT. Since
 * 0.3. */
char *tfdsname_pattern_rebase(const char *text, const char *dir, tfdsname_error **error);

/* Expands it, with the sharing and storage options. A shuffle comes before the sharing, and holds
 * all paths in memory. Wildcards and @* are read now; they fail with NOT_FOUND, CONFLICT, LIMIT or
 * IO. A node, or sharing by examples, fails with ARGUMENT. */
tfdsname_paths *tfdsname_pattern_paths(const tfdsname_pattern *pattern,
                                       const tfdsname_options *options, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
