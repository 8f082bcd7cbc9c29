/* What the headers of an Arrow file or stream say. */
#ifndef TN_ARROW_BATCHES_H
#define TN_ARROW_BATCHES_H

#include <tfdsname/arrow.h>

#include "arrow/schema.h"

typedef struct {
    uint64_t offset, size;
} tn_arrow_span;

typedef struct {
    uint64_t length, nulls;
} tn_arrow_node;

typedef struct {
    tn_arrow_span message, body;
    uint64_t first_row, rows;
    size_t first_node, nodes, first_buffer, buffers;
    size_t dictionaries; /* how many came before it */
    bool has_stray_buffer;
} tn_arrow_batch;

struct tfdsname_arrow {
    tn_arrow_schema schema;
    tn_arrow_span schema_message; /* empty in a file */
    GArray *batches;              /* tn_arrow_batch */
    GArray *dictionaries;
    GArray *nodes;   /* tn_arrow_node */
    GArray *buffers; /* tn_arrow_span, from the start of a body */
    uint64_t rows;
    bool is_compressed; /* in any batch */
};

/* The content of a file. */
typedef struct {
    tfdsname_read_at_fn *read;
    void *data;
    tfdsname_error **error;
} tn_arrow_input;

/* Adds exactly `size` bytes to `to`, or fails. */
bool tn_arrow_read(const tn_arrow_input *input, uint64_t offset, uint64_t size, tn_growing *to);

bool tn_arrow_fail_memory(tfdsname_error **error);

/* Fails with DAMAGED if the batch has a stray buffer. */
bool tn_arrow_require_buffers(const tn_arrow_batch *batch, tfdsname_error **error);

#endif
