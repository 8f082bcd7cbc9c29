/* The pages of a Parquet file, which a quick check leaves unread. */
#ifndef TN_CONTAINER_PAGES_H
#define TN_CONTAINER_PAGES_H

#include "container/container.h"
#include "container/parts.h"

/* As the footer describes it. */
typedef struct {
    uint64_t start, end;
    uint64_t values;
} tn_column_chunk;

/* Holds each tn_column_chunk to its pages, which must end by `data_end`. */
tn_verdict tn_read_pages(tn_stream *stream, tn_parts *chunks, uint64_t data_end);

#endif
