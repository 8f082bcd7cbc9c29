/* What the formats of text share: white space, and lines of any length. */
#ifndef TN_FORMATS_LINES_H
#define TN_FORMATS_LINES_H

#include "container/container.h"

/* Skips white space and line ends. */
static inline const guchar *tn_skip_blank(const guchar *at, const guchar *end)
{
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
        at++;
    return at;
}

/* The same in a stream. Gives the byte that follows, or EOF. */
int tn_pass_blank(tn_stream *stream);

/* Only at the start of a file. */
void tn_skip_byte_order_mark(tn_stream *stream);

/* Goes to the line's end, or stops soon after `most` bytes. Returns how far it went. */
uint64_t tn_pass_line(tn_stream *stream, uint64_t most);

/* Whether the rest of the line is one JSON value. It stops somewhere in that line. */
bool tn_next_line_is_json(tn_stream *stream);

/* Takes a line, and gives `example` the bytes before its end. The verdict counts one example unless
 * it is blank, and says `holds_nul` of a NUL byte. */
tn_verdict tn_take_line(tn_stream *stream, tn_example *example, const char *holds_nul);

/* A container's find_start(), frame() and count_verbatim(). */
size_t tn_find_line_start(const guchar *bytes, size_t length);
tn_frame tn_frame_line(const tn_example *example);
uint64_t tn_count_plain_lines(const guchar *bytes, size_t *length, uint64_t most);

#define TN_ENDS_IN_LINE "the file ends inside a line"

#endif
