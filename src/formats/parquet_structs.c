#include "formats/parquet_structs.h"

#include "base/number.h"

/* Reads the part of a header that depends on the type of page, and gives its number of values. */
static uint64_t read_data_header(tn_thrift *in, tn_page *to)
{
    uint64_t by_id[7] = {[1] = UINT64_MAX};
    tn_integers numbers = {TN_I32, by_id, G_N_ELEMENTS(by_id)};
    bool is_v2 = to->type == TN_DATA_PAGE_V2;
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, TN_ID(7));) {
        to->is_uncompressed |= is_v2 && at.type == TN_FALSE;
        tn_thrift_skip(in, at.type);
    }
    to->encoding = by_id[is_v2 ? 4 : 2];
    to->definition = by_id[is_v2 ? 5 : 3];
    to->repetition = by_id[is_v2 ? 6 : 4];
    return by_id[1];
}

bool tn_read_page_header(tn_thrift *in, tn_page *to)
{
    enum { TYPE = 1, PLAIN_SIZE, STORED_SIZE, CRC, DATA, DICTIONARY = 7, DATA_V2 };
    const uint32_t parts = TN_ID(DATA) | TN_ID(DICTIONARY) | TN_ID(DATA_V2);
    uint64_t by_id[CRC + 1] = {[TYPE] = UINT64_MAX, UINT64_MAX, UINT64_MAX};
    tn_integers numbers = {TN_I32, by_id, G_N_ELEMENTS(by_id)};
    uint64_t values = UINT64_MAX;
    *to = (tn_page){0};
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, parts);) {
        to->type = by_id[TYPE];
        if (tn_field_is(at, to->type == TN_DATA_PAGE_V2 ? DATA_V2 : DATA, TN_STRUCT))
            values = read_data_header(in, to);
        else if (tn_field_is(at, DICTIONARY, TN_STRUCT))
            read_data_header(in, to);
        else
            tn_thrift_skip(in, at.type);
    }
    to->type = by_id[TYPE];
    to->plain_size = by_id[PLAIN_SIZE];
    to->stored_size = by_id[STORED_SIZE];
    to->crc = (uint32_t)by_id[CRC];
    to->has_crc = numbers.found & TN_ID(CRC);
    to->values = to->type == TN_DATA_PAGE || to->type == TN_DATA_PAGE_V2 ? values : 0;
    return in->state == TN_THRIFT_SOUND &&
           (to->type | to->plain_size | to->stored_size | to->values) <= INT32_MAX;
}

tn_column_chunk tn_read_column_metadata(tn_thrift *in, uint64_t *codec)
{
    uint64_t by_id[12];
    by_id[5] = by_id[7] = by_id[9] = by_id[11] = 0;
    tn_integers numbers = {TN_I64, by_id, G_N_ELEMENTS(by_id)};
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, codec ? TN_ID(4) : 0);) {
        if (codec && at.type == TN_I32)
            *codec = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    uint64_t values = by_id[5], size = by_id[7];
    uint64_t data = by_id[9], dictionary = by_id[11];
    /* Writers put 0 for a kind of page that the chunk lacks. */
    uint64_t start = data && dictionary ? MIN(data, dictionary) : MAX(data, dictionary);
    return (tn_column_chunk){.start = start, .end = tn_add(start, size), .values = values};
}
