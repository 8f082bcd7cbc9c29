/* Plain text in UTF-8: each line is an example, even a blank one. */
#include "formats/lines.h"
#include "stream/boundaries.h"

enum { LONGEST_CHARACTER = 4 };

static const char holds_nul[] = "it holds a NUL byte, as UTF-16 and unfinished downloads do";

static tn_verdict judge_bad_byte(uint64_t offset, const char *bad, size_t rest, bool is_at_end)
{
    if (!*bad)
        return tn_damage(TN_CORRUPT, offset, holds_nul);
    if (is_at_end && !memchr(bad, 0, rest) &&
        g_utf8_get_char_validated(bad, (gssize)rest) == (gunichar)-2)
        return tn_damage(TN_TRUNCATED, offset, "the file ends inside a character, or is not UTF-8");
    return tn_damage(TN_CORRUPT, offset, "a line is not valid UTF-8");
}

/* Takes a line with its end. */
static tn_verdict verify_line(tn_stream *stream)
{
    const guchar *bytes;
    const guchar *end = NULL;
    for (size_t shown; !end && (shown = tn_peek(stream, LONGEST_CHARACTER, &bytes));) {
        end = memchr(bytes, '\n', shown);
        size_t length = end ? (size_t)(end - bytes) + 1 : shown;
        const char *bad;
        g_utf8_validate_len((const char *)bytes, length, &bad);
        size_t valid = (size_t)(bad - (const char *)bytes);
        /* The view may end inside a character, so one is judged only when it comes first. */
        if (!valid)
            return judge_bad_byte(stream->offset, bad, length, !end && shown < LONGEST_CHARACTER);
        end = valid < length ? NULL : end;
        tn_take(stream, valid);
    }
    return tn_whole(1);
}

/* Text can end anywhere, so only zeros tell anything. */
static tn_verdict verify_ends(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, 1, &bytes);
    const guchar *nul = memchr(bytes, 0, length);
    length = (size_t)MIN(stream->reader.size, TN_END_BYTES);
    if (!nul && (bytes = tn_peek_end(stream, length)))
        nul = memchr(bytes, 0, length);
    return nul ? tn_damage(TN_CORRUPT, stream->offset + (uint64_t)(nul - bytes), holds_nul)
               : tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_verdict verify(tn_stream *stream)
{
    if (stream->is_quick)
        return verify_ends(stream);
    tn_skip_byte_order_mark(stream);
    uint64_t count = 0;
    for (const guchar *bytes; tn_peek(stream, 1, &bytes); count++) {
        tn_verdict verdict = verify_line(stream);
        verdict.examples = count;
        if (verdict.is != TN_WHOLE)
            return verdict;
        tn_end_example(stream);
    }
    return tn_whole(count);
}

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    const guchar *bytes;
    tn_skip_byte_order_mark(stream);
    if (!tn_peek(stream, 1, &bytes))
        return tn_whole(0);
    tn_verdict verdict = tn_take_line(stream, example, holds_nul);
    return verdict.is == TN_WHOLE ? tn_whole(1) : verdict;
}

const tn_container tn_plain_text = {
    .name = "text",
    .possible_extensions = {"txt"},
    .verify = verify,
    .find_start = tn_find_line_start,
    .next = next,
    .writing = {.frame = tn_frame_line, .count_verbatim = tn_count_plain_lines, .is_text = true},
    .has_examples = true,
    .takes_offsets = true,
};
