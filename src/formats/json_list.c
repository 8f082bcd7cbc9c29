/* A file that is one JSON list, whose elements are the examples. The stored bytes of each start
 * with the bracket or comma before it, so it can be read from them alone. */
#include <stdio.h>

#include "base/json_line.h"
#include "base/limits.h"
#include "formats/lines.h"
#include "stream/boundaries.h"

static const char ends_in_list[] = "the file ends inside its list";
static const char is_no_value[] = "an element of the list is not one JSON value";

/* Where a scan stands in an element. */
typedef struct {
    uint64_t depth;
    bool in_string, in_escape;
} position;

static bool is_line_break(guchar c)
{
    return c == '\n' || c == '\r';
}

/* Goes to the comma or bracket that ends the element, to a line break between tokens, or to `end`.
 */
static const guchar *scan(position *p, const guchar *at, const guchar *end)
{
    for (; at < end; at++) {
        if (p->in_escape) {
            p->in_escape = false;
        } else if (p->in_string) {
            p->in_escape = *at == '\\';
            p->in_string = *at != '"';
        } else if (is_line_break(*at) || (!p->depth && (*at == ',' || *at == ']' || *at == '}'))) {
            break;
        } else {
            p->in_string = *at == '"';
            p->depth += *at == '[' || *at == '{';
            p->depth -= *at == ']' || *at == '}';
        }
    }
    return at;
}

static tn_verdict judge_value(tn_json_line *parser, uint64_t start)
{
    tn_line_kind kind = tn_json_line_end(parser);
    if (kind == TN_LINE_IS_VALUE)
        return tn_whole(1);
    if (kind == TN_LINE_IS_TOO_DEEP)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return tn_damage(TN_CORRUPT, start,
                     kind == TN_LINE_IS_NO_UTF8 ? "an element of the list is not valid UTF-8"
                                                : is_no_value);
}

static bool keep(tn_example *example, const void *bytes, size_t length)
{
    return example->spill.length + length <= TN_MAX_EXAMPLE &&
           tn_example_add(example, &example->spill, bytes, length);
}

/* Takes an element, and gives it to whichever of `parser` and `example` is not NULL. A line break
 * and the indentation after it become one space, so that the example is one line. */
static tn_verdict take_element(tn_stream *stream, tn_json_line *parser, tn_example *example)
{
    uint64_t start = stream->offset;
    position p = {0};
    bool has_ended = false;
    const guchar *bytes;
    for (size_t shown; !has_ended && (shown = tn_peek(stream, 1, &bytes));) {
        size_t length = (size_t)(scan(&p, bytes, bytes + shown) - bytes);
        bool breaks = length < shown && is_line_break(bytes[length]);
        has_ended = length < shown && !breaks;
        if (parser && !tn_json_line_feed(parser, bytes, length + breaks))
            return judge_value(parser, start);
        if (example && !(keep(example, bytes, length) && (!breaks || keep(example, " ", 1))))
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        tn_take(stream, length);
        if (breaks)
            tn_pass_blank(stream);
    }
    if (!has_ended && !stream->is_excerpt)
        return tn_damage(TN_TRUNCATED, start, ends_in_list);
    if (stream->offset == start)
        return tn_damage(TN_CORRUPT, start, is_no_value);
    return parser ? judge_value(parser, start) : tn_whole(1);
}

/* Takes what comes before an element. The verdict counts one if an element follows. */
static tn_verdict take_separator(tn_stream *stream)
{
    bool is_first = !stream->offset;
    tn_skip_byte_order_mark(stream);
    int c = tn_pass_blank(stream);
    if (c == EOF)
        return tn_damage(TN_TRUNCATED, stream->offset, ends_in_list);
    if (is_first ? c != '[' : c != ',' && c != ']')
        return tn_damage(TN_CORRUPT, stream->offset,
                         is_first ? "it does not start as a JSON list in UTF-8" : is_no_value);
    if (c != ']') {
        tn_take(stream, 1);
        if (tn_pass_blank(stream) != ']' || !is_first)
            return tn_whole(1);
    }
    tn_take(stream, 1);
    return tn_pass_blank(stream) == EOF
               ? tn_whole(0)
               : tn_damage(TN_CORRUPT, stream->offset, "more follows its list, as in JSON lines");
}

static tn_verdict take(tn_stream *stream, tn_json_line *parser, tn_example *example)
{
    tn_verdict verdict = take_separator(stream);
    return verdict.is == TN_WHOLE && verdict.examples ? take_element(stream, parser, example)
                                                      : verdict;
}

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    if (!example)
        return take(stream, NULL, NULL);
    example->spill.length = 0;
    tn_verdict verdict = take(stream, NULL, example);
    example->bytes = (const guchar *)example->spill.bytes;
    example->length = example->spill.length;
    while (example->length && g_ascii_isspace(example->bytes[example->length - 1]))
        example->length--;
    return verdict;
}

static tn_verdict verify_ends(tn_stream *stream)
{
    tn_verdict verdict = take_separator(stream);
    if (verdict.is != TN_WHOLE || !verdict.examples)
        return verdict;
    size_t length = (size_t)MIN(stream->reader.size, TN_END_BYTES);
    const guchar *bytes = tn_peek_end(stream, length);
    while (bytes && length && tn_skip_blank(bytes + length - 1, bytes + length) == bytes + length)
        length--;
    if (!bytes || !length)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return bytes[length - 1] == ']' ? tn_whole(TFDSNAME_UNKNOWN)
                                    : tn_damage(TN_TRUNCATED, stream->reader.size, ends_in_list);
}

static tn_verdict verify(tn_stream *stream)
{
    if (stream->is_quick)
        return verify_ends(stream);
    g_autoptr(tn_json_line) parser = tn_json_line_new(true);
    if (stream->is_excerpt)
        return take_element(stream, parser, NULL);
    for (uint64_t count = 0;; count++) {
        tn_verdict verdict = take(stream, parser, NULL);
        if (verdict.is == TN_UNVERIFIED)
            return verdict;
        if (verdict.is != TN_WHOLE || !verdict.examples)
            return (tn_verdict){verdict.is, verdict.what, verdict.offset, count};
        tn_end_example(stream);
    }
}

/* JSON lines can start with a list too, but then it fills the first line, and more follows. A quick
 * look goes no further than the bytes that are at hand. */
static bool is_first_of_lines(tn_stream *stream)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 1, &bytes);
    if ((stream->is_quick && !memchr(bytes, '\n', shown)) || !tn_next_line_is_json(stream))
        return false;
    tn_pass_line(stream, UINT64_MAX);
    return tn_pass_blank(stream) != EOF;
}

static bool is_list(tn_stream *stream)
{
    tn_skip_byte_order_mark(stream);
    bool is_one = tn_pass_blank(stream) == '[' && !is_first_of_lines(stream);
    return tn_seek(stream, 0) && is_one;
}

const tn_container tn_json_list = {
    .name = "json",
    .possible_extensions = {"json"},
    .shared = {.extension = "json",
               .is_shown = is_list,
               .mistaken = "the file is one JSON list, and not JSON lines"},
    .verify = verify,
    .next = next,
    .writing = {.frame = tn_frame_line, .is_text = true},
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .takes_offsets = true,
};
