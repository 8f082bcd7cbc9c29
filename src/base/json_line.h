/* Whether a line is one JSON value, as Python's json takes it. The line comes in pieces, and the
 * memory used does not grow with it. */
#ifndef TN_BASE_JSON_LINE_H
#define TN_BASE_JSON_LINE_H

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TN_LINE_IS_VALUE,
    TN_LINE_IS_NO_VALUE,
    TN_LINE_IS_NO_UTF8,
    TN_LINE_IS_TOO_DEEP, /* to tell */
} tn_line_kind;

typedef struct tn_json_line tn_json_line;

/* Unless it `is_strict`, strings may hold invalid UTF-8, and \v and \f are white space. */
tn_json_line *tn_json_line_new(bool is_strict);
void tn_json_line_free(tn_json_line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_json_line, tn_json_line_free)

/* Gives false once no more bytes can change the answer. */
bool tn_json_line_feed(tn_json_line *line, const guchar *bytes, size_t length);

/* Judges what was fed, and starts the next line. */
tn_line_kind tn_json_line_end(tn_json_line *line);

#endif
