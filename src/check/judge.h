/* The last step of a check: from what was said and what was read, to the report. */
#ifndef TN_CHECK_JUDGE_H
#define TN_CHECK_JUDGE_H

#include "check/job.h"

/* judge_groups.c: moves all findings to the report, in order, and fills in its tallies. */
void tn_job_judge(tn_job *job);

/* judge_file.c: leaves a file with one finding at most, the first error or else the first warning.
 */
void tn_judge_file(tn_file *file);

/* judge_columns.c: gives a finding to the files that have none, and whose columns are not their
 * split's. */
void tn_compare_columns(tn_job *job);

#endif
