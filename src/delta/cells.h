/* Decoding one column chunk of a Parquet file, a value at a time. Only one page is held. */
#ifndef TN_DELTA_CELLS_H
#define TN_DELTA_CELLS_H

#include "formats/parquet_structs.h"

/* A column, as the schema describes it. */
typedef struct {
    uint64_t type;
    unsigned definition, repetition; /* the highest levels */
} tn_cell_type;

typedef struct {
    unsigned definition, repetition;
    const char *text; /* NULL for a null; a number is in decimal. No NUL need follow it */
    size_t length;
} tn_cell;

typedef struct tn_cells tn_cells;

tn_cells *tn_cells_new(tn_stream *stream, tn_cell_type type, tn_column_chunk chunk, uint64_t codec);
void tn_cells_free(tn_cells *column);

/* Moves to the next cell, which lasts until the next call; it is NULL at the end. Fails with IO,
 * LIMIT or METADATA. The reason is TN_UNSUPPORTED for a codec or an encoding that we lack. */
bool tn_cells_next(tn_cells *column, const tn_cell **cell, tfdsname_error **error);

/* Fails with the stream's own error if it has one, and else with METADATA. */
bool tn_fail_parquet(const tn_stream *stream, const char *part, tfdsname_error **error);

#endif
