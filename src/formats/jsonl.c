/* JSON lines: each line that is not blank is one JSON value. */
#include <stdio.h>

#include "base/json.h"
#include "base/json_line.h"
#include "base/limits.h"
#include "container/container.h"
#include "stream/boundaries.h"

enum {
    MAX_LAST_LINE = 64 << 10,   /* that a quick check parses, if it has no line end */
    MAX_UNMEASURED = 128 << 20, /* a longer example is held only once its end has been seen */
};

static const char holds_nul[] = "it holds a NUL byte, which JSON lines never do";
static const char is_no_value[] = "a line is not one whole JSON value";
static const char ends_in_line[] = "the file ends inside a line";

/* Skips white space and line ends. A line that has nothing else is blank, and is no example. */
static const guchar *skip_blank(const guchar *at, const guchar *end)
{
    while (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r')))
        at++;
    return at;
}

static void skip_byte_order_mark(tn_stream *stream)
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

static bool next_line_is_json(tn_stream *stream)
{
    g_autoptr(tn_json_line) line = tn_json_line_new(false);
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes)) && feed_line(line, bytes, shown);)
        tn_take(stream, shown);
    return tn_json_line_end(line) == TN_LINE_IS_VALUE;
}

/* Gives the byte that follows, or EOF. */
static int pass_blank(tn_stream *stream)
{
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes));) {
        const guchar *first = skip_blank(bytes, bytes + shown);
        tn_take(stream, (size_t)(first - bytes));
        if (first < bytes + shown)
            return *first;
    }
    return EOF;
}

/* Goes to the line's end, or stops soon after `most` bytes. Returns how far it went. */
static uint64_t pass_line(tn_stream *stream, uint64_t most)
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

/* As in a .json file that holds all its records in one list. */
static bool is_one_list(tn_stream *stream)
{
    skip_byte_order_mark(stream);
    bool is_one =
        pass_blank(stream) == '[' && pass_line(stream, UINT64_MAX) && pass_blank(stream) == EOF;
    return tn_seek(stream, 0) && is_one;
}

static bool first_line_is_json(tn_stream *stream)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 1, &bytes);
    const guchar *first = skip_blank(bytes, bytes + shown);
    bool is_long = !memchr(first, '\n', (size_t)(bytes + shown - first));
    if ((stream->is_quick && is_long) || is_one_list(stream))
        return false;
    skip_byte_order_mark(stream);
    pass_blank(stream);
    bool is_json = next_line_is_json(stream);
    return tn_seek(stream, 0) && is_json;
}

/* Takes a line with its end. The verdict counts one example unless it is blank. */
static tn_verdict verify_line(tn_stream *stream, tn_json_line *line)
{
    uint64_t start = 0;
    bool is_blank = true;
    const guchar *bytes;
    const guchar *end = NULL;
    for (size_t shown; !end && (shown = tn_peek(stream, 1, &bytes));) {
        end = memchr(bytes, '\n', shown);
        size_t length = end ? (size_t)(end - bytes) : shown;
        if (is_blank) {
            size_t blanks = (size_t)(skip_blank(bytes, bytes + length) - bytes);
            start = stream->offset + blanks;
            is_blank = blanks == length;
        }
        const guchar *nul = memchr(bytes, 0, length);
        if (nul)
            return tn_damage(TN_CORRUPT, stream->offset + (uint64_t)(nul - bytes), holds_nul);
        tn_json_line_feed(line, bytes, length);
        tn_take(stream, length + (end != NULL));
    }
    tn_line_kind kind = tn_json_line_end(line);
    if (is_blank || kind == TN_LINE_IS_VALUE)
        return tn_whole(!is_blank);
    if (kind == TN_LINE_IS_TOO_DEEP)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (!end)
        return tn_damage(TN_TRUNCATED, start, ends_in_line);
    return tn_damage(TN_CORRUPT, start,
                     kind == TN_LINE_IS_NO_UTF8 ? "a line is not valid UTF-8" : is_no_value);
}

static tn_verdict verify_every_line(tn_stream *stream)
{
    g_autoptr(tn_json_line) line = tn_json_line_new(true);
    uint64_t count = 0;
    bool is_verified = true;
    skip_byte_order_mark(stream);
    for (const guchar *bytes; tn_peek(stream, 1, &bytes);) {
        tn_verdict verdict = verify_line(stream, line);
        if (verdict.is == TN_TRUNCATED || verdict.is == TN_CORRUPT) {
            verdict.examples = count;
            return verdict;
        }
        is_verified &= verdict.is == TN_WHOLE;
        count += verdict.examples != 0;
        if (verdict.examples)
            tn_end_example(stream);
    }
    return is_verified ? tn_whole(count) : tn_damage(TN_UNVERIFIED, 0, NULL);
}

/* Whether a line could be one value, by its last bytes, which are not blank at their end. */
static bool may_end_value(const guchar *bytes, const guchar *end)
{
    if (strchr("}]\"", end[-1]))
        return true;
    bytes = skip_blank(bytes, end);
    if ((size_t)(end - bytes) <= strlen("-Infinity"))
        return true;
    while (bytes < end && strchr("0123456789+-.eE", *bytes))
        bytes++;
    return bytes == end;
}

/* Judges the last line by the file's last `length` bytes. It is unverified if they are too few. */
static tn_verdict verify_end(tn_stream *stream, size_t length)
{
    const guchar *bytes = tn_peek_end(stream, length);
    if (!bytes)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    const guchar *nul = memchr(bytes, 0, length);
    if (nul)
        return tn_damage(TN_CORRUPT, stream->offset + (uint64_t)(nul - bytes), holds_nul);
    const guchar *end = bytes + length;
    while (end > bytes && skip_blank(end - 1, end) == end)
        end--;
    const guchar *start = end;
    while (start > bytes && start[-1] != '\n')
        start--;
    if (start > bytes || !stream->offset) {
        tn_take(stream, (size_t)(start - bytes));
        tn_verdict verdict = verify_every_line(stream);
        return tn_damage(verdict.is, verdict.offset, verdict.what);
    }
    bool has_line_end = memchr(end, '\n', (size_t)(bytes + length - end));
    if (end > bytes && !may_end_value(bytes, end))
        return tn_damage(has_line_end ? TN_CORRUPT : TN_TRUNCATED, stream->reader.size,
                         has_line_end ? is_no_value : ends_in_line);
    return tn_damage(has_line_end ? TN_WHOLE : TN_UNVERIFIED, 0, NULL);
}

static tn_verdict verify_ends(tn_stream *stream)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 1, &bytes);
    const guchar *nul = memchr(bytes, 0, shown);
    if (nul)
        return tn_damage(TN_CORRUPT, (uint64_t)(nul - bytes), holds_nul);
    uint64_t size = stream->reader.size;
    tn_verdict verdict = verify_end(stream, (size_t)MIN(size, TN_END_BYTES));
    return verdict.is == TN_UNVERIFIED ? verify_end(stream, (size_t)MIN(size, MAX_LAST_LINE))
                                       : verdict;
}

static tn_verdict verify(tn_stream *stream)
{
    return stream->is_quick ? verify_ends(stream) : verify_every_line(stream);
}

static size_t find_start(const guchar *bytes, size_t length)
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
    uint64_t rest = pass_line(stream, most);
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

/* Takes a line, blank or not. The verdict counts one example unless it is blank. */
static tn_verdict take_line(tn_stream *stream, tn_example *example)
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
        is_blank = is_blank && skip_blank(bytes, bytes + length) == bytes + length;
        if (memchr(bytes, 0, length))
            return tn_damage(TN_CORRUPT, 0, holds_nul);
        if (example && !keep(example, bytes, length, end))
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        tn_take(stream, length + (end != NULL));
        if (end || is_measured ||
            example->length + TN_WINDOW <= MAX(example->spill.room, MAX_UNMEASURED))
            continue;
        if (!(is_measured = reserve_line(stream, example)))
            return stream->flow == TN_CUT ? tn_damage(TN_TRUNCATED, 0, ends_in_line)
                                          : tn_damage(TN_UNVERIFIED, 0, NULL);
        example->bytes = (const guchar *)example->spill.bytes;
    }
    if (!end && stream->flow != TN_ENDED)
        return tn_damage(TN_TRUNCATED, 0, ends_in_line);
    if (example && !is_blank)
        example->length -= example->bytes[example->length - 1] == '\r';
    return tn_whole(!is_blank);
}

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    skip_byte_order_mark(stream);
    tn_verdict verdict = tn_whole(0);
    for (const guchar *bytes;
         verdict.is == TN_WHOLE && !verdict.examples && tn_peek(stream, 1, &bytes);)
        verdict = take_line(stream, example);
    return verdict;
}

static tn_frame frame(G_GNUC_UNUSED const tn_example *example)
{
    return (tn_frame){.tail = "\n", .tail_length = 1};
}

const tn_container tn_jsonl = {
    .name = "jsonl",
    .extensions = {"jsonl", "ndjson"},
    .shared = {.extension = "json",
               .is_ours = first_line_is_json,
               .is_other = is_one_list,
               .other = "the file is one JSON list, and not JSON lines",
               .remedy = "write one record on each line, and index the files again"},
    .verify = verify,
    .find_start = find_start,
    .next = next,
    .writing = {.frame = frame, .is_text = true},
    .has_examples = true,
    .may_be_split = true,
    .takes_offsets = true,
};
