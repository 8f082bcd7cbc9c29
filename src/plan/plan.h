/* The body of a plan. */
#ifndef TN_PLAN_PLAN_H
#define TN_PLAN_PLAN_H

#include <tfdsname/plan.h>

#include "plan/selection.h"

/* The limits keep every one of the small fields in range. */
typedef struct {
    uint64_t skip;
    uint64_t take;
    uint32_t path;  /* an offset in `texts` */
    uint32_t split; /* a place in the dataset */
    uint32_t index;
} tn_plan_row;

/* It is reference counted, so that a reader can outlive the caller's handle. */
struct tfdsname_plan {
    tfdsname_dataset *dataset;
    tn_plan_row *rows;
    size_t count;
    char *texts;
    tfdsname_error *warnings;
    const tn_split *first_split; /* that it selects from, even if it has no rows; or NULL */
};

/* Sets up a selection of just the plan's rows, in the dataset's order. */
void tn_select_rows(tn_selection *selection, const tfdsname_plan *plan);

/* Fails with ARGUMENT without an expression, if there are several splits. To take them all unasked
 * would train on the held-out ones. */
bool tn_require_split(const tfdsname_dataset *dataset, const char *expression,
                      tfdsname_error **error);

#endif
