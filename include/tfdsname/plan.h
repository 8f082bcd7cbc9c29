/* A plan: which examples of which files to read. It never changes once made. */
#ifndef TFDSNAME_PLAN_H
#define TFDSNAME_PLAN_H

#include <tfdsname/dataset.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_plan tfdsname_plan;

/* Checks the syntax of a split expression such as train[:10%]+test. */
bool tfdsname_split_validate(const char *expression, tfdsname_error **error);

/* Plans from the metadata alone, with the selection and sharing options. NULL means the
 * only split, and fails with ARGUMENT if there are several, counted or not.
 * Fails with SYNTAX; NOT_FOUND for an unknown split; METADATA if shard lengths are not known, as
 * for Parquet before tfdsname_dataset_with_counts(); ARGUMENT for options that contradict each
 * other; RANGE, also if a node has nothing to pad with; or LIMIT, also if the rows don't fit in
 * memory or padded shares add up to more than 2^63 - 1. */
tfdsname_plan *tfdsname_plan_new(const tfdsname_dataset *dataset, const char *expression,
                                 const tfdsname_options *options, tfdsname_error **error);
void tfdsname_plan_free(tfdsname_plan *plan);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_plan_warnings(const tfdsname_plan *plan);

/* The sum of what the rows take. Since 0.2. */
uint64_t tfdsname_plan_examples(const tfdsname_plan *plan);

/* Row `i` says: open this path, skip so many examples, then take so many (at least one).
 * Past the count, the answer is NULL or TFDSNAME_UNKNOWN. */
size_t tfdsname_plan_count(const tfdsname_plan *plan);
const char *tfdsname_plan_path(const tfdsname_plan *plan, size_t i);
uint64_t tfdsname_plan_skip(const tfdsname_plan *plan, size_t i);
uint64_t tfdsname_plan_take(const tfdsname_plan *plan, size_t i);

/* The split of that file, and its shard index there. */
const char *tfdsname_plan_split(const tfdsname_plan *plan, size_t i);
uint64_t tfdsname_plan_index(const tfdsname_plan *plan, size_t i);

TFDSNAME_END_DECLS

#endif
