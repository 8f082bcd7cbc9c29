#include "formats/parquet_structs.h"

#include "base/number.h"

/* Reads the part of a header that depends on the type of page, and gives its number of values. */
static uint64_t read_data_header(tn_thrift *in, tn_page *to)
{
    uint64_t numbers[7] = {[1] = UINT64_MAX}; /* by their fields' ids */
    bool is_v2 = to->type == TN_DATA_PAGE_V2;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        to->is_uncompressed |= is_v2 && tn_field_is(at, 7, TN_FALSE);
        if (at.type == TN_I32 && at.id < G_N_ELEMENTS(numbers))
            numbers[at.id] = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    to->encoding = numbers[is_v2 ? 4 : 2];
    to->definition = numbers[is_v2 ? 5 : 3];
    to->repetition = numbers[is_v2 ? 6 : 4];
    return numbers[1];
}

bool tn_read_page_header(tn_thrift *in, tn_page *to)
{
    *to = (tn_page){.type = UINT64_MAX, .plain_size = UINT64_MAX, .stored_size = UINT64_MAX};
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
        } else if (tn_field_is(at, to->type == TN_DATA_PAGE_V2 ? 8 : 5, TN_STRUCT)) {
            values = read_data_header(in, to);
        } else if (tn_field_is(at, 7, TN_STRUCT)) {
            read_data_header(in, to);
        } else {
            tn_thrift_skip(in, at.type);
        }
    }
    to->values = to->type == TN_DATA_PAGE || to->type == TN_DATA_PAGE_V2 ? values : 0;
    return in->state == TN_THRIFT_SOUND &&
           (to->type | to->plain_size | to->stored_size | to->values) <= INT32_MAX;
}

tn_column_chunk tn_read_column_metadata(tn_thrift *in, uint64_t *codec)
{
    uint64_t values = 0, size = 0, data = 0, dictionary = 0;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (codec && tn_field_is(at, 4, TN_I32))
            *codec = tn_thrift_integer(in);
        else if (tn_field_is(at, 5, TN_I64))
            values = tn_thrift_integer(in);
        else if (tn_field_is(at, 7, TN_I64))
            size = tn_thrift_integer(in);
        else if (tn_field_is(at, 9, TN_I64))
            data = tn_thrift_integer(in);
        else if (tn_field_is(at, 11, TN_I64))
            dictionary = tn_thrift_integer(in);
        else
            tn_thrift_skip(in, at.type);
    }
    /* Writers put 0 for a kind of page that the chunk lacks. */
    uint64_t start = data && dictionary ? MIN(data, dictionary) : MAX(data, dictionary);
    return (tn_column_chunk){.start = start, .end = tn_add(start, size), .values = values};
}
