/* The body of a reader. */
#ifndef TN_READ_READER_H
#define TN_READ_READER_H

#include <tfdsname/reader.h>

#include "base/progress.h"
#include "plan/plan.h"
#include "read/cursors.h"

struct tfdsname_reader {
    tfdsname_plan *plan;
    uint64_t *ends; /* the examples up to each row's end; NULL until the first seek */
    size_t row;
    uint64_t given; /* of its examples */
    bool is_sought; /* a seek led into this row */
    tn_cursors *cursors;
    tn_cursor *cursor; /* of this row, or NULL */
    tn_example example;
    tn_progress progress;
    tn_watch watch;
    tfdsname_error *failure;
};

#endif
