/* The grammar of split expressions, such as train[:10%]+test[2shard]. */
#ifndef TN_PLAN_EXPRESSION_H
#define TN_PLAN_EXPRESSION_H

#include <glib.h>
#include <tfdsname/plan.h>

typedef enum { TN_EXAMPLES, TN_PERCENT, TN_SHARDS_UNIT } tn_slice_unit;

typedef struct {
    bool given;
    bool negative;
    uint64_t size;  /* without the sign; saturated */
    double percent; /* with the sign */
    size_t offset;
} tn_bound;

typedef struct {
    char *split;
    size_t offset;
    bool sliced;
    bool single; /* [3shard]: only `from` is given */
    tn_slice_unit unit;
    tn_bound from;
    tn_bound to;
} tn_term;

/* An array of tn_term. Fails with SYNTAX, RANGE (past 100%) or LIMIT. */
GArray *tn_expression_parse(const char *text, tfdsname_error **error);

#endif
