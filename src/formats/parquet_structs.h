/* Parquet's Thrift structs for a page and for a column chunk. */
#ifndef TN_FORMATS_PARQUET_STRUCTS_H
#define TN_FORMATS_PARQUET_STRUCTS_H

#include "stream/thrift.h"

enum { TN_DATA_PAGE = 0, TN_DICTIONARY_PAGE = 2, TN_DATA_PAGE_V2 = 3 };

/* The header of a page, which its body follows. */
typedef struct {
    uint64_t type;
    uint64_t plain_size, stored_size;
    uint64_t values; /* of a data page */
    uint64_t encoding;
    uint64_t definition, repetition; /* the encodings of these levels; in version 2, their bytes */
    bool is_uncompressed;            /* whatever its chunk's codec */
    bool has_crc;
    uint32_t crc;
} tn_page;

/* Gives false for a damaged one. */
bool tn_read_page_header(tn_thrift *in, tn_page *to);

/* As the footer describes it. It is pages end to end. */
typedef struct {
    uint64_t start, end;
    uint64_t values;
} tn_column_chunk;

/* Reads a ColumnMetaData. `codec` may be NULL. */
tn_column_chunk tn_read_column_metadata(tn_thrift *in, uint64_t *codec);

#endif
