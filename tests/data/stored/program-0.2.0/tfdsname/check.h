/* Checking that files are whole. A check changes nothing, and its report never changes. */
#ifndef TFDSNAME_CHECK_H
#define TFDSNAME_CHECK_H

#include <tfdsname/plan.h>
#include <tfdsname/sets.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_report tfdsname_report;

typedef enum tfdsname_severity {
    TFDSNAME_SEVERITY_WARNING,
    TFDSNAME_SEVERITY_ERROR
} tfdsname_severity;

/* What a report can count. */
typedef enum tfdsname_tally {
    TFDSNAME_TALLY_DATASETS,
    TFDSNAME_TALLY_FILES,        /* that are there, and were checked at all */
    TFDSNAME_TALLY_RECORD_FILES, /* those whose TFRecord checksums were read */
    TFDSNAME_TALLY_MARKED_FILES, /* those whose container marks were read */
    TFDSNAME_TALLY_RECORDS       /* sound TFRecord records */
} tfdsname_tally;

/* Called on the caller's thread, about ten times a second. `total` is the bytes to read, or
 * TFDSNAME_UNKNOWN while files are being found. Returning false fails the check with CANCELLED. */
typedef bool tfdsname_progress_fn(void *data, uint64_t done, uint64_t total);

/* A deep check reads the files too, on up to `jobs` threads; the default, 0, is one a core. */
void tfdsname_options_set_deep(tfdsname_options *options, bool deep);
void tfdsname_options_set_jobs(tfdsname_options *options, unsigned jobs);
void tfdsname_options_set_progress(tfdsname_options *options, tfdsname_progress_fn *progress,
                                   void *data);

/* Checks references, files, directories or patterns; with none, the data dirs. An expression or
 * a worker narrows it to the files that tfdsname_dataset_paths() names. Damage is no failure, and
 * nor is a bad target: see tfdsname_report_warnings(). */
tfdsname_report *tfdsname_check(const char *const *targets, size_t count, const char *expression,
                                const tfdsname_options *options, tfdsname_error **error);
tfdsname_report *tfdsname_check_dataset(const tfdsname_dataset *dataset, const char *expression,
                                        const tfdsname_options *options, tfdsname_error **error);

/* Checks the files that a plan reads. Since 0.2. */
tfdsname_report *tfdsname_check_plan(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);

/* Judges finished sets by their names alone. Fails with NOT_FOUND if there are none. */
tfdsname_report *tfdsname_check_sets(const tfdsname_sets *sets, tfdsname_error **error);
void tfdsname_report_free(tfdsname_report *report);

/* Whether every target was checked and no finding is an error. */
bool tfdsname_report_passed(const tfdsname_report *report);

/* Warnings, and an error for each target that could not be checked; or NULL. */
const tfdsname_error *tfdsname_report_warnings(const tfdsname_report *report);
uint64_t tfdsname_report_tally(const tfdsname_report *report, tfdsname_tally tally);

/* Findings, in the same order on every run. Kinds are words such as "missing", listed in
 * tfdsname-check(7). The path of a finding about several files is a pattern. */
size_t tfdsname_report_count(const tfdsname_report *report);
tfdsname_severity tfdsname_report_severity(const tfdsname_report *report, size_t i);
const char *tfdsname_report_kind(const tfdsname_report *report, size_t i);
const char *tfdsname_report_path(const tfdsname_report *report, size_t i);
const char *tfdsname_report_message(const tfdsname_report *report, size_t i);

/* The map of a damaged set, on its last finding; otherwise NULL. */
const char *tfdsname_report_map(const tfdsname_report *report, size_t i);

TFDSNAME_END_DECLS

#endif
