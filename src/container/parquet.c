/* Parquet: a mark at both ends, and before the last a footer in Thrift's compact protocol. */
#include "base/number.h"
#include "container/container.h"

enum { MAX_DEPTH = 64 }; /* of Thrift's values. A schema is a flat list, however it nests */
enum { MARK = 4, TAIL = 8, USUAL_FOOTER = 4096 };
enum { STOP, YES, NO, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID };

/* After a fault it gives zeros, which end every struct. */
typedef struct {
    tn_stream *stream;
    uint64_t start, end;
    tn_verdict verdict;
} footer;

typedef struct {
    uint64_t id;
    int type;
} field;

static bool is_sound(const footer *in)
{
    return in->verdict.is == TN_WHOLE;
}

static void fail(footer *in, const char *what)
{
    if (is_sound(in))
        in->verdict = tn_damage(TN_CORRUPT, in->stream->offset, what);
}

static void garbled(footer *in)
{
    fail(in, "its footer is damaged");
}

static guchar read_byte(footer *in)
{
    const guchar *byte =
        is_sound(in) && in->stream->offset < in->end ? tn_next(in->stream, 1) : NULL;
    if (!byte)
        garbled(in);
    return byte ? *byte : 0;
}

static uint64_t read_varint(footer *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        guchar byte = read_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return garbled(in), 0;
}

/* A negative number comes out above INT64_MAX, and so fails every bound. */
static uint64_t read_integer(footer *in)
{
    uint64_t zigzag = read_varint(in);
    return zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
}

static bool next_field(footer *in, field *at)
{
    guchar byte = read_byte(in);
    at->type = byte & 15;
    if (at->type != STOP)
        at->id = byte >> 4 ? at->id + (byte >> 4) : read_integer(in);
    return at->type != STOP;
}

static bool is(field at, uint64_t id, int type)
{
    return at.id == id && at.type == type;
}

static uint64_t open_list(footer *in, int *type)
{
    guchar byte = read_byte(in);
    *type = byte & 15;
    return byte >> 4 == 15 ? read_varint(in) : (uint64_t)(byte >> 4);
}

static uint64_t open_structs(footer *in)
{
    int type;
    uint64_t count = open_list(in, &type);
    return !count || type == STRUCT ? count : (garbled(in), 0);
}

static void skip_bytes(footer *in, uint64_t count)
{
    uint64_t to = tn_add(in->stream->offset, count);
    if (to > in->end || !tn_seek(in->stream, to))
        garbled(in);
}

/* A boolean lies in its field's header, but takes a byte in a list. So every element takes at least
 * one, and no count can make a loop outlast the footer. */
static int as_element(int type)
{
    return type == YES || type == NO ? BYTE : type;
}

static void skip(footer *in, int type, int depth)
{
    if (depth > MAX_DEPTH && is_sound(in)) {
        in->verdict = tn_damage(TN_UNVERIFIED, in->stream->offset, NULL);
    } else if (type == BYTE || type == DOUBLE || type == UUID) {
        skip_bytes(in, type == BYTE ? 1 : type == DOUBLE ? 8 : 16);
    } else if (type == I16 || type == I32 || type == I64) {
        read_varint(in);
    } else if (type == BINARY) {
        skip_bytes(in, read_varint(in));
    } else if (type == LIST || type == SET) {
        for (uint64_t left = open_list(in, &type); left && is_sound(in); left--)
            skip(in, as_element(type), depth + 1);
    } else if (type == MAP) {
        uint64_t left = read_varint(in);
        for (int types = left ? read_byte(in) : 0; left && is_sound(in); left--) {
            skip(in, as_element(types >> 4), depth + 1);
            skip(in, as_element(types & 15), depth + 1);
        }
    } else if (type == STRUCT) {
        for (field at = {0}; next_field(in, &at);)
            skip(in, at.type, depth + 1);
    } else if (type != YES && type != NO) {
        garbled(in);
    }
}

/* Reads a ColumnMetaData, and gives the offset at which its pages end. */
static uint64_t read_pages_end(footer *in)
{
    uint64_t size = 0, data = 0, dictionary = 0;
    for (field at = {0}; next_field(in, &at);) {
        if (is(at, 7, I64))
            size = read_integer(in);
        else if (is(at, 9, I64))
            data = read_integer(in);
        else if (is(at, 11, I64))
            dictionary = read_integer(in);
        else
            skip(in, at.type, 0);
    }
    /* Writers put 0 for a kind of page that the chunk lacks. */
    return tn_add(data && dictionary ? MIN(data, dictionary) : MAX(data, dictionary), size);
}

static void read_column_chunk(footer *in)
{
    /* A summary, such as _metadata, is all footer, and need not name the files that it means. */
    bool is_elsewhere = in->start == MARK;
    for (field at = {0}; next_field(in, &at);) {
        is_elsewhere |= is(at, 1, BINARY); /* file_path */
        if (!is(at, 3, STRUCT))
            skip(in, at.type, 0);
        else if (read_pages_end(in) > in->start && !is_elsewhere)
            fail(in, "its footer places a column outside the file's data");
    }
}

/* Gives the rows of all row groups. */
static uint64_t read_row_groups(footer *in)
{
    uint64_t rows = 0;
    for (uint64_t groups = open_structs(in); groups && is_sound(in); groups--) {
        for (field at = {0}; next_field(in, &at);) {
            if (is(at, 1, LIST)) {
                for (uint64_t left = open_structs(in); left && is_sound(in); left--)
                    read_column_chunk(in);
            } else if (is(at, 3, I64)) {
                rows = tn_add(rows, read_integer(in));
            } else {
                skip(in, at.type, 0);
            }
        }
    }
    return rows;
}

static tn_verdict read_footer(footer *in, bool to_its_end)
{
    uint64_t rows = UINT64_MAX, rows_in_groups = 0;
    bool has_schema = false;
    /* Old versions of parquet-rs left the total at 0, and readers go by the row groups. */
    for (field at = {0}; (to_its_end || rows == UINT64_MAX || !rows) && next_field(in, &at);) {
        has_schema |= is(at, 2, LIST);
        if (is(at, 3, I64))
            rows = read_integer(in);
        else if (is(at, 4, LIST))
            rows_in_groups = read_row_groups(in);
        else
            skip(in, at.type, 0);
    }
    rows = rows ? rows : rows_in_groups;
    if (rows > INT64_MAX || (to_its_end && !has_schema))
        garbled(in);
    if (to_its_end && rows != rows_in_groups)
        fail(in, "the rows of its row groups do not add up to its footer's total");
    bool is_summary = in->start == MARK && rows;
    return is_sound(in) ? tn_whole(is_summary ? TFDSNAME_UNKNOWN : rows) : in->verdict;
}

/* `opening` is the mark at the start. Without it, only the rows are asked for. */
static tn_verdict read_end(tn_stream *stream, const char *opening)
{
    uint64_t size = tn_stream_length(stream);
    /* One read then brings the tail, and most often the footer with it. */
    bool has_tail = size >= MARK + TAIL && tn_seek(stream, size - MIN(size, USUAL_FOOTER)) &&
                    tn_peek(stream, 1, &(const guchar *){NULL}) && tn_seek(stream, size - TAIL);
    const guchar *tail = has_tail ? tn_next(stream, TAIL) : NULL;
    bool is_encrypted = tail && memcmp(tail + MARK, "PARE", MARK) == 0;
    const char *mark = opening ? opening : is_encrypted ? "PARE" : "PAR1";
    if (!tail || memcmp(tail + MARK, mark, MARK) != 0)
        return tn_damage(TN_TRUNCATED, size, "it ends without Parquet's closing mark");
    uint64_t length = tn_load(tail, 4);
    if (length > size - MARK - TAIL)
        return tn_damage(TN_CORRUPT, size - TAIL, "the length of its footer does not fit the file");
    if (is_encrypted)
        return tn_whole(TFDSNAME_UNKNOWN);
    footer in = {stream, size - TAIL - length, size - TAIL, tn_whole(0)};
    if (!tn_seek(stream, in.start))
        garbled(&in);
    return read_footer(&in, opening != NULL);
}

static tn_verdict verify(tn_stream *stream)
{
    const char *mark = tn_starts_with(stream, "PARE") ? "PARE" : "PAR1";
    if (!tn_starts_with(stream, mark))
        return tn_damage(TN_CORRUPT, 0, "it does not start with Parquet's mark");
    return read_end(stream, mark);
}

static tn_verdict count(tn_stream *stream)
{
    return read_end(stream, NULL);
}

/* Text can start with the mark too, so a page header or a footer must follow, with its first field,
 * an i32. PARE is left to the file's name: it starts PARENT, and only noise follows it. */
static bool starts(const guchar *bytes, size_t length)
{
    return length > MARK && memcmp(bytes, "PAR1\x15", MARK + 1) == 0;
}

const tn_container tn_parquet = {
    .name = "parquet",
    .extensions = {"parquet"},
    .starts = starts,
    .verify = verify,
    .count = count,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .compresses_inside = true,
};
