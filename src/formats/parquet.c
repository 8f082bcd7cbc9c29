/* Parquet: a mark at both ends, and before the last a footer in Thrift's compact protocol. */
#include "base/number.h"
#include "container/container.h"
#include "container/parts.h"
#include "formats/columns.h"
#include "formats/parquet_structs.h"
#include "stream/crc32.h"

enum { MARK = 4, TAIL = 8, USUAL_FOOTER = 4096 };

static tn_verdict read_chunk(tn_stream *stream, const tn_column_chunk *chunk, uint64_t data_end)
{
    static const char overruns[] = "the pages of a column do not end where its footer says";
    tn_verdict verdict = tn_whole(TFDSNAME_UNKNOWN);
    verdict.is_checksummed = true;
    /* Before 1.2.9, parquet-mr left the header of the dictionary page out of a chunk's size. */
    uint64_t latest_end = chunk->end;
    uint64_t values = 0;
    uint64_t at = chunk->start;
    for (; at < (values < chunk->values ? latest_end : chunk->end); at = stream->offset) {
        tn_page header;
        if (!tn_read_page_header(&(tn_thrift){stream, latest_end}, &header))
            return tn_damage(TN_CORRUPT, at, "the header of a page is damaged");
        if (at == chunk->start && header.type == TN_DICTIONARY_PAGE)
            latest_end = MIN(chunk->end + (stream->offset - at), data_end);
        uint64_t end = stream->offset + header.stored_size;
        uint32_t crc = 0;
        if (end > latest_end || !(header.has_crc ? tn_crc32_stored(stream, header.stored_size, &crc)
                                                 : tn_seek(stream, end)))
            return tn_damage(TN_CORRUPT, at, overruns);
        if (crc != header.crc)
            return tn_damage(TN_CORRUPT, at, "the CRC-32 of a page is wrong");
        verdict.is_checksummed &= header.has_crc;
        values = tn_add(values, header.values);
    }
    if (at != chunk->end && at != latest_end)
        return tn_damage(TN_CORRUPT, at, overruns);
    return values == chunk->values
               ? verdict
               : tn_damage(
                     TN_CORRUPT, chunk->start,
                     "the values in the pages of a column do not add up to its footer's total");
}

/* Holds each tn_column_chunk to its pages, which must end by `data_end`. */
static tn_verdict read_pages(tn_stream *stream, tn_parts *chunks, uint64_t data_end)
{
    tn_verdict all = tn_whole(TFDSNAME_UNKNOWN);
    all.is_checksummed = !chunks->lacks_some;
    tn_parts_begin_pass(chunks, stream);
    for (size_t i = 0; i < tn_parts_count(chunks); i++) {
        const tn_column_chunk *chunk = tn_part(chunks, i);
        /* Nothing forbids equal columns to share their pages. */
        if (i && memcmp(chunk, chunk - 1, sizeof *chunk) == 0)
            continue;
        if ((i && chunk->start < stream->offset) || !tn_seek(stream, chunk->start))
            return tn_damage(TN_CORRUPT, chunk->start,
                             "its footer places two columns over each other");
        tn_verdict verdict = read_chunk(stream, chunk, data_end);
        if (verdict.is != TN_WHOLE)
            return verdict;
        all.is_checksummed &= verdict.is_checksummed;
    }
    return all;
}

typedef struct {
    tn_thrift in;
    uint64_t start;
    tn_verdict verdict;
    tn_parts *chunks; /* gets each tn_column_chunk; NULL if the pages are not to be read */
} footer;

static bool is_sound(const footer *f)
{
    return f->in.state == TN_THRIFT_SOUND;
}

static void fail(footer *f, const char *what)
{
    if (!is_sound(f))
        return;
    f->verdict = tn_damage(TN_CORRUPT, f->in.stream->offset, what);
    f->in.state = TN_THRIFT_GARBLED;
}

static const char damaged[] = "its footer is damaged";

static void read_column_chunk(footer *f)
{
    /* A summary, such as _metadata, is all footer, and need not name the files that it means. */
    bool is_elsewhere = f->start == MARK;
    bool is_described = false, is_encrypted = false;
    tn_column_chunk chunk = {0};
    for (tn_field at = {0}; tn_thrift_field(&f->in, &at);) {
        is_elsewhere |= tn_field_is(at, 1, TN_BINARY); /* file_path */
        is_encrypted |= tn_field_is(at, 8, TN_STRUCT); /* crypto_metadata */
        if (!tn_field_is(at, 3, TN_STRUCT)) {
            tn_thrift_skip(&f->in, at.type);
            continue;
        }
        chunk = tn_read_column_metadata(&f->in, NULL);
        is_described = true;
        if (chunk.end > f->start && !is_elsewhere)
            fail(f, "its footer places a column outside the file's data");
    }
    if (f->chunks && is_described && !is_elsewhere && !is_encrypted)
        tn_parts_add(f->chunks, &chunk);
    else if (f->chunks)
        f->chunks->lacks_some = true;
}

/* Gives its rows. */
static uint64_t read_row_group(footer *f)
{
    uint64_t rows = 0;
    size_t before = f->chunks ? f->chunks->list.length : 0;
    for (tn_field at = {0}; tn_thrift_field(&f->in, &at);) {
        if (tn_field_is(at, 1, TN_LIST)) {
            for (uint64_t left = tn_thrift_structs(&f->in); left && is_sound(f); left--)
                read_column_chunk(f);
        } else if (tn_field_is(at, 3, TN_I64)) {
            rows = tn_thrift_integer(&f->in);
        } else {
            tn_thrift_skip(&f->in, at.type);
        }
    }
    /* A group without rows holds no data, and its offsets need not lead to a page. */
    if (f->chunks && !rows)
        f->chunks->list.length = before;
    return rows;
}

/* A footer has the schema, the total of rows, and then the row groups, which grow with the data. */
typedef enum { ROWS, SCHEMA_AND_TOTAL, EVERYTHING } extent;

static tn_verdict read_footer(footer *f, extent wanted)
{
    tn_thrift *in = &f->in;
    uint64_t rows = UINT64_MAX, rows_in_groups = 0;
    bool has_schema = false;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        has_schema |= tn_field_is(at, 2, TN_LIST);
        if (tn_field_is(at, 2, TN_LIST) && wanted != ROWS && in->stream->on_name) {
            tn_name_columns(in);
        } else if (tn_field_is(at, 3, TN_I64)) {
            rows = tn_thrift_integer(in);
        } else if (tn_field_is(at, 4, TN_LIST)) {
            for (uint64_t left = tn_thrift_structs(in); left && is_sound(f); left--)
                rows_in_groups = tn_add(rows_in_groups, read_row_group(f));
        } else {
            tn_thrift_skip(in, at.type);
        }
        /* Old versions of parquet-rs left the total at 0, and readers go by the row groups. */
        if (wanted == ROWS ? rows && rows != UINT64_MAX
                           : wanted == SCHEMA_AND_TOTAL && has_schema && rows != UINT64_MAX)
            break;
    }
    rows = rows ? rows : rows_in_groups;
    if (rows > INT64_MAX || (wanted != ROWS && !has_schema))
        fail(f, damaged);
    if (wanted == EVERYTHING && rows != rows_in_groups)
        fail(f, "the rows of its row groups do not add up to its footer's total");
    bool is_summary = f->start == MARK && rows;
    if (is_summary || (wanted == SCHEMA_AND_TOTAL && !rows))
        rows = TFDSNAME_UNKNOWN;
    return is_sound(f)                       ? tn_whole(rows)
           : f->verdict.what                 ? f->verdict
           : in->state == TN_THRIFT_TOO_DEEP ? tn_damage(TN_UNVERIFIED, in->stream->offset, NULL)
                                             : tn_damage(TN_CORRUPT, in->stream->offset, damaged);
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
    g_auto(tn_parts) chunks = {.size = sizeof(tn_column_chunk)};
    footer f = {.in = {stream, size - TAIL},
                .start = size - TAIL - length,
                .chunks = opening && !stream->is_quick ? &chunks : NULL};
    if (!tn_seek(stream, f.start))
        fail(&f, damaged);
    bool is_too_long = stream->is_quick && length + TAIL > USUAL_FOOTER;
    tn_verdict verdict = read_footer(&f, !opening      ? ROWS
                                         : is_too_long ? SCHEMA_AND_TOTAL
                                                       : EVERYTHING);
    if (verdict.is != TN_WHOLE || !f.chunks)
        return verdict;
    tn_verdict pages = read_pages(stream, &chunks, f.start);
    verdict.is_checksummed = pages.is_checksummed;
    /* After a fault of the compression or the store, reads fail, and that fault says more. */
    return pages.is == TN_WHOLE || stream->flow > TN_ENDED ? verdict : pages;
}

static tn_verdict verify(tn_stream *stream)
{
    const char *mark = tn_starts_with(stream, "PARE") ? "PARE" : "PAR1";
    if (!tn_starts_with(stream, mark))
        return tn_damage(TN_CORRUPT, 0, "it does not start with Parquet's mark");
    tn_stream_look_ahead(stream);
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
    .extensions = {"parquet", "parq", "geoparquet"},
    .shared = {.extension = "pq", .is_usual = true}, /* split, Power Query and Faiss use it too */
    .starts = starts,
    .verify = verify,
    .count = count,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .compresses_inside = true,
    .names = TN_COLUMNS,
};
