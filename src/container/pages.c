/* A column chunk is pages end to end. Each is a header in Thrift, and a body that the header may
 * give a CRC-32 of. Bodies are not decoded. */
#include "container/pages.h"

#include "base/number.h"
#include "stream/crc32.h"
#include "stream/thrift.h"

enum { DATA = 0, DICTIONARY = 2, DATA_V2 = 3 };

typedef struct {
    uint64_t type;
    uint64_t plain_size, stored_size;
    uint64_t values; /* of a data page */
    uint32_t crc;
    bool has_crc;
} page;

/* Both versions of a data page's own header start with its values. */
static uint64_t read_values(tn_thrift *in)
{
    uint64_t values = UINT64_MAX;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, 1, TN_I32))
            values = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    return values;
}

static bool read_header(tn_thrift *in, page *to)
{
    *to = (page){.type = UINT64_MAX, .plain_size = UINT64_MAX, .stored_size = UINT64_MAX};
    uint64_t values = UINT64_MAX;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, 1, TN_I32)) {
            to->type = tn_thrift_integer(in);
        } else if (tn_field_is(at, 2, TN_I32)) {
            to->plain_size = tn_thrift_integer(in);
        } else if (tn_field_is(at, 3, TN_I32)) {
            to->stored_size = tn_thrift_integer(in);
        } else if (tn_field_is(at, 4, TN_I32)) {
            to->crc = (uint32_t)tn_thrift_integer(in);
            to->has_crc = true;
        } else if (tn_field_is(at, to->type == DATA_V2 ? 8 : 5, TN_STRUCT)) {
            values = read_values(in);
        } else {
            tn_thrift_skip(in, at.type);
        }
    }
    to->values = to->type == DATA || to->type == DATA_V2 ? values : 0;
    return in->state == TN_THRIFT_SOUND &&
           (to->type | to->plain_size | to->stored_size | to->values) <= INT32_MAX;
}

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
        page header;
        if (!read_header(&(tn_thrift){stream, latest_end}, &header))
            return tn_damage(TN_CORRUPT, at, "the header of a page is damaged");
        if (at == chunk->start && header.type == DICTIONARY)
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

tn_verdict tn_read_pages(tn_stream *stream, tn_parts *chunks, uint64_t data_end)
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
