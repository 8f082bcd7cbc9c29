/* Writing text so that a pattern reads it as just that text. */
#ifndef TN_PATTERN_ESCAPE_H
#define TN_PATTERN_ESCAPE_H

#include <glib.h>
#include <stdbool.h>

/* Appends `text` with as few backslashes as are safe, whatever is appended after it. */
void tn_escape_pattern(GString *out, const char *text, size_t length, bool in_braces);

#endif
