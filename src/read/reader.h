/* The body of a reader. */
#ifndef TN_READ_READER_H
#define TN_READ_READER_H

#include <tfdsname/reader.h>

#include "base/progress.h"
#include "plan/plan.h"
#include "read/cursors.h"

/* Examples that come from elsewhere than a plan. */
typedef struct {
    /* Sets the reader's example, to one that borrows its memory. Gives false at the end, with the
     * reader's failure, or if its progress function cancels. */
    bool (*advance)(void *state, tfdsname_reader *reader);
    void (*free)(void *state);
    void *state;
} tn_feed;

struct tfdsname_reader {
    tn_feed feed;        /* if it has a state, there is neither a plan nor cursors */
    tfdsname_plan *plan; /* a row that takes TFDSNAME_UNKNOWN is all of an uncounted file */
    uint64_t *ends;      /* the examples up to each row's end; NULL until the first seek */
    size_t row;
    uint64_t given;          /* of its examples */
    uint64_t given_of_split; /* by the rows before it, where the split is not counted */
    bool is_sought;          /* a seek led into this row */
    tn_cursors *cursors;
    tn_cursor *cursor; /* of this row, or NULL */
    tn_example example;
    tn_progress progress;
    tn_watch watch;
    tfdsname_error *failure;
};

tfdsname_reader *tn_reader_of_feed(tn_feed feed);

/* Fails with ARGUMENT for a reader that has a feed. */
bool tn_require_plan(const tfdsname_reader *reader, const char *verb, tfdsname_error **error);

#endif
