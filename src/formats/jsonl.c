/* JSON lines: each line that is not blank is one JSON value. */
#include "base/json_line.h"
#include "formats/lines.h"
#include "stream/boundaries.h"

enum {
    MAX_LAST_LINE = 64 << 10, /* that a quick check parses, if it has no line end */
};

static const char holds_nul[] = "it holds a NUL byte, which JSON lines never do";
static const char is_no_value[] = "a line is not one whole JSON value";

static bool first_line_is_json(tn_stream *stream)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 1, &bytes);
    const guchar *first = tn_skip_blank(bytes, bytes + shown);
    bool is_long = !memchr(first, '\n', (size_t)(bytes + shown - first));
    if (stream->is_quick && is_long)
        return false;
    tn_skip_byte_order_mark(stream);
    tn_pass_blank(stream);
    bool is_json = tn_next_line_is_json(stream);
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
            size_t blanks = (size_t)(tn_skip_blank(bytes, bytes + length) - bytes);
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
        return tn_damage(TN_TRUNCATED, start, TN_ENDS_IN_LINE);
    return tn_damage(TN_CORRUPT, start,
                     kind == TN_LINE_IS_NO_UTF8 ? "a line is not valid UTF-8" : is_no_value);
}

static tn_verdict verify_every_line(tn_stream *stream)
{
    g_autoptr(tn_json_line) line = tn_json_line_new(true);
    uint64_t count = 0;
    bool is_verified = true;
    tn_skip_byte_order_mark(stream);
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
    bytes = tn_skip_blank(bytes, end);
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
    while (end > bytes && tn_skip_blank(end - 1, end) == end)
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
                         has_line_end ? is_no_value : TN_ENDS_IN_LINE);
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

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    tn_skip_byte_order_mark(stream);
    tn_verdict verdict = tn_whole(0);
    for (const guchar *bytes;
         verdict.is == TN_WHOLE && !verdict.examples && tn_peek(stream, 1, &bytes);)
        verdict = tn_take_line(stream, example, holds_nul);
    return verdict;
}

const tn_container tn_jsonl = {
    .name = "jsonl",
    .extensions = {"jsonl", "ndjson"},
    .shared = {.extension = "json", .is_ours = first_line_is_json},
    .verify = verify,
    .find_start = tn_find_line_start,
    .next = next,
    .writing = {.frame = tn_frame_line, .count_verbatim = tn_count_plain_lines, .is_text = true},
    .has_examples = true,
    .may_be_split = true,
    .takes_offsets = true,
};
