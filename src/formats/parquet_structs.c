#include "formats/parquet_structs.h"

#include "base/number.h"

/* Reads the part of a header that depends on the type of page, and gives its number of values. */
static uint64_t read_data_header(tn_thrift *in, tn_page *to)
{
    tn_integers numbers = {.type = TN_I32, .of[1] = UINT64_MAX};
    bool is_v2 = to->type == TN_DATA_PAGE_V2;
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, TN_ID(7));) {
        to->is_uncompressed |= is_v2 && at.type == TN_FALSE;
        tn_thrift_skip(in, at.type);
    }
    to->encoding = numbers.of[is_v2 ? 4 : 2];
    to->definition = numbers.of[is_v2 ? 5 : 3];
    to->repetition = numbers.of[is_v2 ? 6 : 4];
    return numbers.of[1];
}

bool tn_read_page_header(tn_thrift *in, tn_page *to)
{
    enum { TYPE = 1, PLAIN_SIZE, STORED_SIZE, CRC, DATA, DICTIONARY = 7, DATA_V2 };
    const uint32_t parts = TN_ID(DATA) | TN_ID(DICTIONARY) | TN_ID(DATA_V2);
    tn_integers numbers = {.type = TN_I32, .of = {[TYPE] = UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    uint64_t values = UINT64_MAX;
    *to = (tn_page){0};
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, parts);) {
        to->type = numbers.of[TYPE];
        if (tn_field_is(at, to->type == TN_DATA_PAGE_V2 ? DATA_V2 : DATA, TN_STRUCT))
            values = read_data_header(in, to);
        else if (tn_field_is(at, DICTIONARY, TN_STRUCT))
            read_data_header(in, to);
        else
            tn_thrift_skip(in, at.type);
    }
    to->type = numbers.of[TYPE];
    to->plain_size = numbers.of[PLAIN_SIZE];
    to->stored_size = numbers.of[STORED_SIZE];
    to->crc = (uint32_t)numbers.of[CRC];
    to->has_crc = numbers.found & TN_ID(CRC);
    to->values = to->type == TN_DATA_PAGE || to->type == TN_DATA_PAGE_V2 ? values : 0;
    return in->state == TN_THRIFT_SOUND &&
           (to->type | to->plain_size | to->stored_size | to->values) <= INT32_MAX;
}

tn_column_chunk tn_read_column_metadata(tn_thrift *in, uint64_t *codec)
{
    tn_integers numbers = {.type = TN_I64};
    for (tn_field at = {0}; tn_thrift_gather(in, &at, &numbers, codec ? TN_ID(4) : 0);) {
        if (codec && at.type == TN_I32)
            *codec = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    uint64_t values = numbers.of[5], size = numbers.of[7];
    uint64_t data = numbers.of[9], dictionary = numbers.of[11];
    /* Writers put 0 for a kind of page that the chunk lacks. */
    uint64_t start = data && dictionary ? MIN(data, dictionary) : MAX(data, dictionary);
    return (tn_column_chunk){.start = start, .end = tn_add(start, size), .values = values};
}
