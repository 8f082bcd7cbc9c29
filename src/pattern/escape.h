/* Writing text so that a pattern reads it as just that text. */
#ifndef TN_PATTERN_ESCAPE_H
#define TN_PATTERN_ESCAPE_H

#include <glib.h>

enum {
    TN_IN_BRACES = 1, /* a comma is special there */
};

/* Appends `text` with as few backslashes as are safe, whatever is appended after it. */
void tn_escape_pattern(GString *out, const char *text, size_t length, unsigned flags);

#endif
