#include "formats/lines.h"

#include <stdio.h>

#include "base/json.h"
#include "base/json_line.h"
#include "base/limits.h"

enum { MAX_UNMEASURED = 128 << 20 }; /* a longer example is held only once its end has been seen */

void tn_skip_byte_order_mark(tn_stream *stream)
{
    if (stream->offset)
        return;
    const guchar *bytes;
    size_t shown = tn_peek(stream, 3, &bytes);
    tn_take(stream, tn_utf8_mark((const char *)bytes, shown));
}

/* Gives false once the line has ended, or can't be whole. */
static bool feed_line(tn_json_line *line, const guchar *bytes, size_t length)
{
    const guchar *end = memchr(bytes, '\n', length);
    return tn_json_line_feed(line, bytes, end ? (size_t)(end - bytes) : length) && !end;
}

bool tn_next_line_is_json(tn_stream *stream)
{
    g_autoptr(tn_json_line) line = tn_json_line_new(false);
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes)) && feed_line(line, bytes, shown);)
        tn_take(stream, shown);
    return tn_json_line_end(line) == TN_LINE_IS_VALUE;
}

int tn_pass_blank(tn_stream *stream)
{
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes));) {
        const guchar *first = tn_skip_blank(bytes, bytes + shown);
        tn_take(stream, (size_t)(first - bytes));
        if (first < bytes + shown)
            return *first;
    }
    return EOF;
}

uint64_t tn_pass_line(tn_stream *stream, uint64_t most)
{
    uint64_t start = stream->offset;
    const guchar *bytes;
    const guchar *end = NULL;
    for (size_t shown;
         !end && stream->offset - start <= most && (shown = tn_peek(stream, 1, &bytes));) {
        end = memchr(bytes, '\n', shown);
        tn_take(stream, end ? (size_t)(end - bytes) : shown);
    }
    return stream->offset - start;
}

size_t tn_find_line_start(const guchar *bytes, size_t length)
{
    const guchar *end = memchr(bytes, '\n', length);
    return end ? (size_t)(end - bytes) + 1 : length;
}

/* Makes room for the rest of a huge line, so that one over the limit is refused without being held.
 * Going back can start the file over, but the room doubles, so that happens only a few times. */
static bool reserve_line(tn_stream *stream, tn_example *example)
{
    uint64_t here = stream->offset;
    uint64_t most = TN_MAX_EXAMPLE - MIN(example->spill.length, TN_MAX_EXAMPLE);
    uint64_t rest = tn_pass_line(stream, most);
    if (rest > most)
        return false;
    example->is_out_of_memory = !tn_reserve(&example->spill, rest);
    return !example->is_out_of_memory && tn_seek(stream, here);
}

/* Adds a piece of a line to the example. A whole line stays where it is. */
static bool keep(tn_example *example, const guchar *bytes, size_t length, bool is_last)
{
    tn_growing *spill = &example->spill;
    bool spills = !is_last || spill->length;
    if (spill->length + length > TN_MAX_EXAMPLE ||
        (spills && (example->is_out_of_memory = !tn_append(spill, bytes, length))))
        return false;
    example->bytes = spills ? (const guchar *)spill->bytes : bytes;
    example->length = spills ? spill->length : length;
    return true;
}

tn_verdict tn_take_line(tn_stream *stream, tn_example *example, const char *holds_nul)
{
    if (example)
        example->spill.length = 0;
    bool is_blank = true;
    bool is_measured = !example;
    const guchar *bytes;
    const guchar *end = NULL;
    for (size_t shown; !end && (shown = tn_peek(stream, 1, &bytes));) {
        end = memchr(bytes, '\n', shown);
        size_t length = end ? (size_t)(end - bytes) : shown;
        is_blank = is_blank && tn_skip_blank(bytes, bytes + length) == bytes + length;
        if (memchr(bytes, 0, length))
            return tn_damage(TN_CORRUPT, 0, holds_nul);
        if (example && !keep(example, bytes, length, end))
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        tn_take(stream, length + (end != NULL));
        if (end || is_measured ||
            example->length + TN_WINDOW <= MAX(example->spill.room, MAX_UNMEASURED))
            continue;
        if (!(is_measured = reserve_line(stream, example)))
            return stream->flow == TN_CUT ? tn_damage(TN_TRUNCATED, 0, TN_ENDS_IN_LINE)
                                          : tn_damage(TN_UNVERIFIED, 0, NULL);
        example->bytes = (const guchar *)example->spill.bytes;
    }
    if (!end && stream->flow != TN_ENDED)
        return tn_damage(TN_TRUNCATED, 0, TN_ENDS_IN_LINE);
    if (example && example->length)
        example->length -= example->bytes[example->length - 1] == '\r';
    return tn_whole(!is_blank);
}

tn_frame tn_frame_line(G_GNUC_UNUSED const tn_example *example)
{
    return (tn_frame){.tail = "\n", .tail_length = 1};
}

uint64_t tn_count_plain_lines(const guchar *bytes, size_t *length, uint64_t most)
{
    const guchar *at = bytes;
    uint64_t count = 0;
    for (const guchar *end;
         count < most && (end = memchr(at, '\n', *length - (size_t)(at - bytes)));
         at = end + 1, count++) {
        if (tn_skip_blank(at, end) == end || end[-1] == '\r')
            break;
    }
    *length = (size_t)(at - bytes);
    const guchar *nul = memchr(bytes, 0, *length);
    if (!nul)
        return count;
    *length = (size_t)(nul - bytes);
    return tn_count_plain_lines(bytes, length, most);
}
