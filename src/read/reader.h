/* The body of a reader. */
#ifndef TN_READ_READER_H
#define TN_READ_READER_H

#include <tfdsname/reader.h>

#include "read/plan_tasks.h"
#include "read/row_reader.h"

/* Tasks that come from elsewhere than a plan, of one example each. */
typedef struct {
    /* Starts after the last task that arrived. */
    tn_scheduler *(*schedule)(void *state);
    /* Tells of a task that was taken, or whose `*failure` it may reword. */
    void (*arrive)(void *state, const void *task, tfdsname_error **failure);
    void (*free)(void *state);
    void *state;
} tn_feed;

struct tfdsname_reader {
    tn_feed feed; /* if it has a state, there is no plan */
    tfdsname_plan *plan;
    tfdsname_options options;
    tn_row_reader direct;    /* it has the place in the plan, even while the scheduler reads */
    uint64_t *ends;          /* the examples up to each row's end; NULL until the first seek */
    uint64_t given_of_split; /* by the rows before this one, where the split is not counted */
    bool reads_ahead;        /* but for a row that a seek led into */
    tn_plan_tasks tasks;
    tn_scheduler *scheduler;   /* or NULL */
    tn_item item;              /* the latest that did not come from `direct`'s cursor */
    const tn_example *example; /* that was just read: the item's, or that cursor's */
    tn_progress progress;
    tn_watch watch;
    tfdsname_error *failure;
};

/* What a reader keeps of the options, which may be NULL. It owns nothing. */
tfdsname_options tn_reading_options(const tfdsname_options *options);

/* Has a plan's reader go on without threads, so that `direct` has the cursor of each example. */
void tn_reader_stay_direct(tfdsname_reader *reader);

tfdsname_reader *tn_reader_of_feed(tn_feed feed);

/* Fails with ARGUMENT for a reader that has a feed. */
bool tn_require_plan(const tfdsname_reader *reader, const char *verb, tfdsname_error **error);

#endif
