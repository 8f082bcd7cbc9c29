/* Reading one row of a plan after another, on one thread. */
#ifndef TN_READ_ROW_READER_H
#define TN_READ_ROW_READER_H

#include "read/cursors.h"
#include "read/loader.h"

typedef struct {
    const tfdsname_plan *plan; /* a row that takes TFDSNAME_UNKNOWN is all of an uncounted file */
    const tn_loader *loader;
    tn_cursors *cursors;
    size_t row;
    uint64_t given;    /* of its examples; the caller counts them */
    bool is_sought;    /* a seek led into this row */
    tn_cursor *cursor; /* of this row, or NULL */
    tn_example example;
    tn_loaded_file loaded; /* while it is open, the example is one of its rows */
    size_t loaded_row;     /* that it was opened for */
} tn_row_reader;

/* It borrows all but the store. */
tn_row_reader tn_row_reader_of(const tfdsname_plan *plan, const tn_loader *loader,
                               const tn_store *store, tn_watch *watch);
void tn_row_reader_clear(tn_row_reader *reader);

/* Goes to a row, after so many of its examples. It reads nothing. */
void tn_row_reader_go(tn_row_reader *reader, size_t row, uint64_t given, bool is_sought);

/* Gives 1 with the row's next example, 0 once the row's end is verified, or -1. */
int tn_row_reader_next(tn_row_reader *reader, tfdsname_error **error);

/* A stream that failed or was stopped can't go on, so this has its file opened again if need be. */
void tn_row_reader_close(tn_row_reader *reader);

/* Whether the next row in the same file lies ahead of this one, so that the file stays open. */
bool tn_row_is_followed(const tfdsname_plan *plan, size_t row);

#endif
