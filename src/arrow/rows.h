/* Rows of Arrow batches, collected into a batch of their own. */
#ifndef TN_ARROW_ROWS_H
#define TN_ARROW_ROWS_H

#include "arrow/batches.h"

/* The collected part of one array. */
typedef struct {
    tn_arrow_node node;
    tn_growing buffers[3]; /* the first has a bit for each value, or is empty if none is null */
} tn_collected;

struct tfdsname_arrow_rows {
    GArray *arrays; /* tn_arrow_array: those of the schema, up to the last chosen column's */
    tn_collected *collected; /* each chosen column's arrays in turn */
    size_t *sources;         /* for each of those, its number in `arrays` */
    size_t count;
    uint64_t rows;
};

#endif
