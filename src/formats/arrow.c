/* Arrow's IPC formats: a stream of messages, or a file (Feather 2) whose footer points to them. */
#include "base/number.h"
#include "container/container.h"

enum { MAX_BLOCKS = 1 << 18 }; /* the batches and dictionaries of a file */
enum { QUICK_MESSAGES = 64 };
enum { NEWEST_VERSION = 4, MARK = 6, HEAD = 8, TAIL = 10, BLOCK = 24 };
enum { END_MARKER, SCHEMA, DICTIONARY, BATCH };

static const char continuation[] = "\xff\xff\xff\xff";

/* A flatbuffer, of which the first bytes are at hand. After a fault it gives zeros. */
typedef struct {
    const guchar *bytes;
    size_t shown;
    uint64_t length;
    tn_soundness is;
} flatbuffer;

typedef struct {
    uint64_t type, body, rows;
} message;

static void require(flatbuffer *in, bool holds, tn_soundness otherwise)
{
    if (!holds && in->is == TN_WHOLE)
        in->is = otherwise;
}

static uint64_t load(flatbuffer *in, uint64_t at, size_t size)
{
    require(in, tn_add(at, size) <= in->length, TN_CORRUPT);
    require(in, tn_add(at, size) <= in->shown, TN_UNVERIFIED);
    return in->is == TN_WHOLE ? tn_load(in->bytes + at, size) : 0;
}

/* The position of a table's field, or 0 if it is left out. */
static uint64_t find(flatbuffer *in, uint64_t table, unsigned slot)
{
    uint64_t vtable = table - (uint64_t)(int32_t)load(in, table, 4);
    uint64_t entry = 4 + 2 * slot;
    uint64_t offset = entry < load(in, vtable, 2) ? load(in, vtable + entry, 2) : 0;
    return offset ? table + offset : 0;
}

static uint64_t number(flatbuffer *in, uint64_t table, unsigned slot, size_t size)
{
    uint64_t at = find(in, table, slot);
    return at ? load(in, at, size) : 0;
}

/* The position of the table or vector that a field points to, or 0. */
static uint64_t child(flatbuffer *in, uint64_t table, unsigned slot)
{
    uint64_t at = find(in, table, slot);
    at = at ? at + load(in, at, 4) : 0;
    require(in, at + 4 <= in->length, TN_CORRUPT);
    return at;
}

/* Both a Message and a Footer start with the format's version. */
static uint64_t root(flatbuffer *in)
{
    uint64_t table = load(in, 0, 4);
    require(in, number(in, table, 0, 2) <= NEWEST_VERSION, TN_UNVERIFIED);
    return table;
}

static message parse_message(flatbuffer *in)
{
    uint64_t table = root(in);
    message it = {.type = number(in, table, 1, 1)};
    uint64_t header = child(in, table, 2);
    it.body = number(in, table, 3, 8);
    it.rows = it.type == BATCH ? number(in, header, 0, 8) : 0;
    require(in, it.type && header && it.body <= INT64_MAX && it.rows <= INT64_MAX, TN_CORRUPT);
    require(in, it.type <= BATCH, TN_UNVERIFIED); /* a tensor, or something new */
    return it;
}

static flatbuffer show(tn_stream *stream, uint64_t length)
{
    flatbuffer in = {.shown = (size_t)MIN(length, TN_WINDOW), .length = length, .is = TN_WHOLE};
    require(&in, tn_peek(stream, in.shown, &in.bytes) >= in.shown, TN_TRUNCATED);
    return in;
}

/* Moves past a message and its body. Before Arrow 0.15 no continuation mark came first. */
static tn_soundness read_message(tn_stream *stream, bool is_legacy, message *it)
{
    *it = (message){END_MARKER};
    if (!is_legacy && !tn_starts_with(stream, continuation))
        return TN_CORRUPT;
    const guchar *bytes = is_legacy || tn_next(stream, 4) ? tn_next(stream, 4) : NULL;
    if (!bytes)
        return TN_TRUNCATED;
    uint64_t length = tn_load(bytes, 4);
    if (!length)
        return TN_WHOLE;
    /* Without a mark, only the padding to eight bytes tells a length from any other bytes. */
    if (length > INT32_MAX || (is_legacy && length % 8 != 4))
        return TN_CORRUPT;
    flatbuffer in = show(stream, length);
    *it = parse_message(&in);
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
    bool is_legacy = !tn_starts_with(stream, continuation);
    uint64_t rows = 0, at;
    message it;
    do {
        if (!most--)
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream), no_marker);
        at = stream->offset;
        tn_soundness is = read_message(stream, is_legacy, &it);
        if (is == TN_TRUNCATED)
            return (tn_verdict){is, no_marker, at, rows};
        if (is != TN_WHOLE || (it.type == SCHEMA) != (at == 0) || it.rows > INT64_MAX - rows)
            return fault(is, at,
                         at ? "the header of a message is damaged"
                            : "it does not start with Arrow's mark or a schema");
        rows += it.rows;
    } while (it.type != END_MARKER);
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
    bool is_legacy = !tn_starts_with(stream, continuation);
    size_t length = is_legacy ? 4 : 8;
    message first;
    bool has_schema = read_message(stream, is_legacy, &first) == TN_WHOLE && first.type == SCHEMA;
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
    if (!bytes || stream->offset + count * BLOCK > end)
        return TN_CORRUPT;
    if (stream->is_quick && count > 1 && tn_seek(stream, stream->offset + (count - 1) * BLOCK))
        count = 1;
    if (offsets->len + count > MAX_BLOCKS)
        return TN_UNVERIFIED;
    for (; count && (bytes = tn_next(stream, BLOCK)); count--) {
        uint64_t offset = tn_load(bytes, 8);
        g_array_append_val(offsets, offset);
    }
    return count ? TN_CORRUPT : TN_WHOLE;
}

static tn_soundness read_footer(tn_stream *stream, uint64_t start, uint64_t end, GArray *offsets)
{
    if (!tn_seek(stream, start))
        return TN_CORRUPT;
    flatbuffer in = show(stream, end - start);
    uint64_t table = root(&in);
    require(&in, child(&in, table, 1), TN_CORRUPT); /* the schema */
    uint64_t dictionaries = child(&in, table, 2), batches = child(&in, table, 3);
    uint64_t vectors[] = {MIN(dictionaries, batches), MAX(dictionaries, batches)};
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
        size >= HEAD + TAIL && tn_seek(stream, size - TAIL) ? tn_next(stream, TAIL) : NULL;
    if (!tail || memcmp(tail + TAIL - MARK, "ARROW1", MARK) != 0)
        return tn_damage(TN_TRUNCATED, size, "it ends without Arrow's closing mark");
    if (tn_load(tail, 4) > size - HEAD - TAIL)
        return tn_damage(TN_CORRUPT, size - TAIL, "the length of its footer does not fit the file");
    uint64_t footer = size - TAIL - tn_load(tail, 4), rows = 0, passed = HEAD;
    g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
    tn_soundness is = read_footer(stream, footer, size - TAIL, offsets);
    if (is != TN_WHOLE)
        return fault(is, footer, "its footer is damaged");
    g_array_sort(offsets, by_offset);
    for (guint i = 0; i < offsets->len; i++, passed = stream->offset) {
        uint64_t at = g_array_index(offsets, uint64_t, i);
        if (at < passed || at >= footer || !tn_seek(stream, at))
            return tn_damage(TN_CORRUPT, footer, "its footer places a batch where none can be");
        message it;
        is = read_message(stream, !tn_starts_with(stream, continuation), &it);
        if (is != TN_WHOLE || it.type < DICTIONARY || stream->offset > footer ||
            it.rows > INT64_MAX - rows)
            return fault(is, at, "the header of a message is damaged");
        rows += it.rows;
    }
    return tn_whole(stream->is_quick ? TFDSNAME_UNKNOWN : rows);
}

static tn_verdict verify(tn_stream *stream)
{
    if (tn_starts_with(stream, "FEA1") && tn_next(stream, 4)) /* Feather 1 is another format */
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (tn_starts_with(stream, "ARROW1"))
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
    if (length < HEAD || memcmp(bytes, continuation, 4) != 0)
        return length >= HEAD && memcmp(bytes, "ARROW1\0", HEAD) == 0;
    flatbuffer in = {bytes + HEAD, length - HEAD, tn_load(bytes + 4, 4), TN_WHOLE};
    message it = parse_message(&in);
    return in.is == TN_WHOLE && it.type == SCHEMA && !it.body && in.length % 8 == 0;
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
