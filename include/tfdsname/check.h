/* Checking that files are whole, as tfdsname-check(7) describes. A check changes nothing, and its
 * report never changes. */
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
    TFDSNAME_TALLY_FILES,       /* that are there, and were checked at all */
    TFDSNAME_TALLY_RECORDS = 4, /* sound TFRecord records */
    /* Since 0.3. The files at each level, which add up to all; and the bytes read of them. */
    TFDSNAME_TALLY_BY_NAME,
    TFDSNAME_TALLY_BY_STRUCTURE,
    TFDSNAME_TALLY_BY_CHECKSUM,
    TFDSNAME_TALLY_BYTES_READ,
    TFDSNAME_TALLY_BYTES_UNREAD /* of the files, by a quick check. Since 0.4 */
} tfdsname_tally;

/* How far a file was verified. Since 0.3. */
typedef enum tfdsname_level {
    TFDSNAME_LEVEL_NAME,      /* by its name and size */
    TFDSNAME_LEVEL_STRUCTURE, /* by its headers, footers or framing too */
    TFDSNAME_LEVEL_CHECKSUM   /* a checksum covers its data */
} tfdsname_level;

/* Called on the caller's thread, about ten times a second. `total` is the bytes to read, or
 * TFDSNAME_UNKNOWN while files are being found. Returning false fails the check with CANCELLED.
 * Since 0.3, tfdsname_dataset_with_counts() and a reader call one too, with 0 and TFDSNAME_UNKNOWN.
 */
typedef bool tfdsname_progress_fn(void *data, uint64_t done, uint64_t total);

/* By default a check reads all that can reveal damage, but fails with ARGUMENT rather than fetch
 * over 10 GiB from a store. True lifts that bound. False makes it quick: it reads only manifests
 * and the ends of files. */
void tfdsname_options_set_deep(tfdsname_options *options, bool deep);

/* Files are read on up to `jobs` threads; the default, 0, is one a core, or 32 for a store. */
void tfdsname_options_set_jobs(tfdsname_options *options, unsigned jobs);
void tfdsname_options_set_progress(tfdsname_options *options, tfdsname_progress_fn *progress,
                                   void *data);

/* True does what it does for tfdsname_options_set_deep(), and overrides that. Since 0.3. */
void tfdsname_options_set_full(tfdsname_options *options, bool full);

/* Makes each file below this level an error. Any level above NAME implies a deep check.
 * Since 0.3. */
void tfdsname_options_set_required_level(tfdsname_options *options, tfdsname_level level);

/* Checks references, files, directories or patterns; with none, the data dirs. It uses the look-up,
 * sharing, storage and split map options, and those above. An expression or a worker narrows it to
 * the files that tfdsname_dataset_paths() names. Workers share by files unless the unit is
 * TFDSNAME_BY_EXAMPLES.
 * Damage and bad targets do not fail the call: see tfdsname_report_passed(). It fails for an
 * invalid expression or options, with CANCELLED, or with IO if a storage callback fails on 8 files
 * in a row. */
tfdsname_report *tfdsname_check(const char *const *targets, size_t count, const char *expression,
                                const tfdsname_options *options, tfdsname_error **error);

/* As tfdsname_check(), for an open dataset. It also fails if the selection can't be made, or the
 * directory can't be listed. */
tfdsname_report *tfdsname_check_dataset(const tfdsname_dataset *dataset, const char *expression,
                                        const tfdsname_options *options, tfdsname_error **error);

/* Checks the files that a plan reads. Since 0.2. */
tfdsname_report *tfdsname_check_plan(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);

/* Judges finished sets by their names, and by any sizes of 0. Fails with NOT_FOUND if there are no
 * sets. */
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

/* A finding's message in an audience's words, as tfdsname_error_message_for(). Since 0.3. */
const char *tfdsname_report_message_for(const tfdsname_report *report, size_t i,
                                        tfdsname_audience audience);

/* The map of a damaged set, on its last finding; otherwise NULL. */
const char *tfdsname_report_map(const tfdsname_report *report, size_t i);

/* Each file that is missing or damaged, once. If the check had one target, and that was a dataset
 * or a directory, the paths are relative to it. tfdsname_paths_index() gives the number in a name,
 * less 1 if the names run from 1 to their total. Fails with LIMIT. Since 0.3. */
tfdsname_paths *tfdsname_report_refetch(const tfdsname_report *report, tfdsname_error **error);

/* Whether finding `i` put files in that list. Since 0.3. */
bool tfdsname_report_needs_refetch(const tfdsname_report *report, size_t i);

TFDSNAME_END_DECLS

#endif
