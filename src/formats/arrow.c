/* Arrow's IPC formats: a stream of messages, or a file (Feather 2) whose footer points to them. */
#include "formats/arrow.h"

enum { MAX_BLOCKS = 1 << 18 }; /* the batches and dictionaries of a file */
enum { QUICK_MESSAGES = 64 };
enum { NEWEST_VERSION = 4 };

static const char continuation[] = "\xff\xff\xff\xff";

/* Both a Message and a Footer start with the format's version. */
static uint64_t root(tn_flat *in)
{
    uint64_t table = tn_flat_load(in, 0, 4);
    tn_flat_require(in, tn_flat_number(in, table, 0, 2, 0) <= NEWEST_VERSION, TN_UNVERIFIED);
    return table;
}

tn_arrow_message tn_arrow_parse_message(tn_flat *in)
{
    uint64_t table = root(in);
    tn_arrow_message it = {.type = tn_flat_number(in, table, 1, 1, 0)};
    it.header = tn_flat_child(in, table, 2);
    it.body = tn_flat_number(in, table, 3, 8, 0);
    it.rows = it.type == TN_ARROW_BATCH ? tn_flat_number(in, it.header, 0, 8, 0) : 0;
    tn_flat_require(in, it.type && it.header && it.body <= INT64_MAX && it.rows <= INT64_MAX,
                    TN_CORRUPT);
    tn_flat_require(in, it.type <= TN_ARROW_BATCH, TN_UNVERIFIED); /* a tensor, or something new */
    return it;
}

static tn_flat show(tn_stream *stream, uint64_t length)
{
    tn_flat in = {.shown = (size_t)MIN(length, TN_WINDOW), .length = length, .is = TN_WHOLE};
    tn_flat_require(&in, tn_peek(stream, in.shown, &in.bytes) >= in.shown, TN_TRUNCATED);
    return in;
}

bool tn_arrow_is_legacy(tn_stream *stream)
{
    return !tn_starts_with(stream, continuation);
}

tn_soundness tn_arrow_read_prefix(tn_stream *stream, bool is_legacy, uint64_t *length)
{
    if (!is_legacy && tn_arrow_is_legacy(stream))
        return TN_CORRUPT;
    const guchar *bytes = is_legacy || tn_next(stream, 4) ? tn_next(stream, 4) : NULL;
    if (!bytes)
        return TN_TRUNCATED;
    *length = tn_load(bytes, 4);
    /* Without a mark, only the padding to eight bytes tells a length from any other bytes. */
    bool is_padded = !is_legacy || !*length || *length % 8 == 4;
    return *length <= INT32_MAX && is_padded ? TN_WHOLE : TN_CORRUPT;
}

/* Moves past a message and its body. */
static tn_soundness read_message(tn_stream *stream, bool is_legacy, tn_arrow_message *it)
{
    *it = (tn_arrow_message){.type = TN_ARROW_END_MARKER};
    uint64_t length;
    tn_soundness is = tn_arrow_read_prefix(stream, is_legacy, &length);
    if (is != TN_WHOLE || !length)
        return is;
    tn_flat in = show(stream, length);
    *it = tn_arrow_parse_message(&in);
    if (in.is != TN_WHOLE)
        return in.is;
    return tn_seek(stream, tn_add(stream->offset + length, it->body)) ? TN_WHOLE : TN_TRUNCATED;
}

static tn_verdict fault(tn_soundness is, uint64_t offset, const char *damage)
{
    return is == TN_UNVERIFIED ? tn_damage(is, offset, NULL)
                               : tn_damage(TN_CORRUPT, offset, damage);
}

static const char no_marker[] = "it ends without Arrow's end marker";

/* A stream that has no end marker among its first `most` messages is taken for cut. */
static tn_verdict walk_stream(tn_stream *stream, uint64_t most)
{
    bool is_legacy = tn_arrow_is_legacy(stream);
    uint64_t rows = 0, at;
    tn_arrow_message it;
    do {
        if (!most--)
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream), no_marker);
        at = stream->offset;
        tn_soundness is = read_message(stream, is_legacy, &it);
        if (is == TN_TRUNCATED)
            return (tn_verdict){is, no_marker, at, rows};
        if (is != TN_WHOLE || (it.type == TN_ARROW_SCHEMA) != (at == 0) ||
            it.rows > INT64_MAX - rows)
            return fault(is, at,
                         at ? "the header of a message is damaged"
                            : "it does not start with Arrow's mark or a schema");
        rows += it.rows;
    } while (it.type != TN_ARROW_END_MARKER);
    const guchar *bytes;
    if (!tn_peek(stream, 1, &bytes))
        return tn_whole(rows);
    /* Readers stop at the marker, whatever follows. But a legacy one is only zeros, as a hole is.
     */
    return fault(is_legacy && !*bytes ? TN_CORRUPT : TN_UNVERIFIED, at,
                 "it has zeros in place of a message");
}

/* Looks for a schema at the start and the marker at the end. */
static tn_verdict read_ends_of_stream(tn_stream *stream)
{
    bool is_legacy = tn_arrow_is_legacy(stream);
    size_t length = is_legacy ? 4 : 8;
    tn_arrow_message first;
    bool has_schema =
        read_message(stream, is_legacy, &first) == TN_WHOLE && first.type == TN_ARROW_SCHEMA;
    uint64_t after_schema = stream->offset;
    uint64_t size = tn_stream_length(stream);
    const guchar *last =
        has_schema && size - after_schema >= length && tn_seek(stream, size - length)
            ? tn_next(stream, length)
            : NULL;
    /* The legacy marker is only zeros, which any cut may end with. */
    if (last && tn_load(last, length) == (is_legacy ? 0 : UINT32_MAX))
        return is_legacy ? tn_damage(TN_UNVERIFIED, 0, NULL) : tn_whole(TFDSNAME_UNKNOWN);
    /* A short walk names the damage, or finds a marker that other bytes follow. */
    return tn_seek(stream, 0) ? walk_stream(stream, QUICK_MESSAGES)
                              : tn_damage(TN_TRUNCATED, size, no_marker);
}

/* Adds the offsets from a vector of Blocks in the footer, which ends at `end`; in a quick check,
 * only the last. */
static tn_soundness read_blocks(tn_stream *stream, uint64_t vector, uint64_t end, GArray *offsets)
{
    const guchar *bytes = tn_seek(stream, vector) ? tn_next(stream, 4) : NULL;
    uint64_t count = bytes ? tn_load(bytes, 4) : 0;
    if (!bytes || stream->offset + count * TN_ARROW_BLOCK > end)
        return TN_CORRUPT;
    if (stream->is_quick && count > 1 &&
        tn_seek(stream, stream->offset + (count - 1) * TN_ARROW_BLOCK))
        count = 1;
    if (offsets->len + count > MAX_BLOCKS)
        return TN_UNVERIFIED;
    for (; count && (bytes = tn_next(stream, TN_ARROW_BLOCK)); count--) {
        uint64_t offset = tn_load(bytes, 8);
        g_array_append_val(offsets, offset);
    }
    return count ? TN_CORRUPT : TN_WHOLE;
}

tn_verdict tn_arrow_find_footer(const guchar *tail, uint64_t size, uint64_t *start)
{
    if (!tail || memcmp(tail + 4, TN_ARROW_MARK, strlen(TN_ARROW_MARK)) != 0)
        return tn_damage(TN_TRUNCATED, size, "it ends without Arrow's closing mark");
    if (tn_load(tail, 4) > size - TN_ARROW_HEAD - TN_ARROW_TAIL)
        return tn_damage(TN_CORRUPT, size - TN_ARROW_TAIL,
                         "the length of its footer does not fit the file");
    *start = size - TN_ARROW_TAIL - tn_load(tail, 4);
    return tn_whole(TFDSNAME_UNKNOWN);
}

tn_arrow_footer tn_arrow_parse_footer(tn_flat *in)
{
    uint64_t table = root(in);
    tn_arrow_footer it = {.schema = tn_flat_child(in, table, 1)};
    tn_flat_require(in, it.schema, TN_CORRUPT);
    it.dictionaries = tn_flat_child(in, table, 2);
    it.batches = tn_flat_child(in, table, 3);
    return it;
}

static tn_soundness read_footer(tn_stream *stream, uint64_t start, uint64_t end, GArray *offsets)
{
    if (!tn_seek(stream, start))
        return TN_CORRUPT;
    tn_flat in = show(stream, end - start);
    tn_arrow_footer it = tn_arrow_parse_footer(&in);
    uint64_t vectors[] = {MIN(it.dictionaries, it.batches), MAX(it.dictionaries, it.batches)};
    for (size_t i = 0; i < G_N_ELEMENTS(vectors) && in.is == TN_WHOLE; i++)
        in.is = vectors[i] ? read_blocks(stream, start + vectors[i], end, offsets) : TN_WHOLE;
    return in.is;
}

static int by_offset(const void *a, const void *b)
{
    return tn_order(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Readers go by the footer, so a writer need not leave a sound stream between the marks. */
static tn_verdict walk_file(tn_stream *stream)
{
    uint64_t size = tn_stream_length(stream);
    const guchar *tail =
        size >= TN_ARROW_HEAD + TN_ARROW_TAIL && tn_seek(stream, size - TN_ARROW_TAIL)
            ? tn_next(stream, TN_ARROW_TAIL)
            : NULL;
    uint64_t footer = 0, rows = 0, passed = TN_ARROW_HEAD;
    tn_verdict found = tn_arrow_find_footer(tail, size, &footer);
    if (found.is != TN_WHOLE)
        return found;
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
    tn_soundness is = read_footer(stream, footer, size - TN_ARROW_TAIL, offsets);
    if (is != TN_WHOLE)
        return fault(is, footer, "its footer is damaged");
    g_array_sort(offsets, by_offset);
    for (guint i = 0; i < offsets->len; i++, passed = stream->offset) {
        uint64_t at = g_array_index(offsets, uint64_t, i);
        if (at < passed || at >= footer || !tn_seek(stream, at))
            return tn_damage(TN_CORRUPT, footer, "its footer places a batch where none can be");
        tn_arrow_message it;
        is = read_message(stream, tn_arrow_is_legacy(stream), &it);
        if (is != TN_WHOLE || it.type < TN_ARROW_DICTIONARY || stream->offset > footer ||
            it.rows > INT64_MAX - rows)
            return fault(is, at, "the header of a message is damaged");
        rows += it.rows;
    }
    return tn_whole(stream->is_quick ? TFDSNAME_UNKNOWN : rows);
}

static tn_verdict verify(tn_stream *stream)
{
    const guchar *bytes;
    if (tn_peek(stream, 4, &bytes) >= 4 && memcmp(bytes, "FEA1", 4) == 0) /* Feather 1 differs */
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (tn_starts_with(stream, TN_ARROW_MARK))
        return walk_file(stream);
    return stream->is_quick ? read_ends_of_stream(stream) : walk_stream(stream, UINT64_MAX);
}

/* Batches are often small enough for a store's stream to read through them all. */
static tn_verdict count_rows(tn_stream *stream)
{
    stream->spares_bytes = true;
    return verify(stream);
}

static bool starts(const guchar *bytes, size_t length)
{
    if (length < TN_ARROW_HEAD || memcmp(bytes, continuation, 4) != 0)
        return length >= TN_ARROW_HEAD && memcmp(bytes, TN_ARROW_MARK "\0", TN_ARROW_HEAD) == 0;
    tn_flat in = {bytes + TN_ARROW_HEAD, length - TN_ARROW_HEAD, tn_load(bytes + 4, 4), TN_WHOLE};
    tn_arrow_message it = tn_arrow_parse_message(&in);
    return in.is == TN_WHOLE && it.type == TN_ARROW_SCHEMA && !it.body && in.length % 8 == 0;
}

/* The rows are in the headers, which is all that `verify` reads. */
const tn_container tn_arrow = {
    .name = "arrow",
    .extensions = {"arrow", "feather", "arrows"},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
    .count = count_rows,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
