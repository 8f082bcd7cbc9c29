/* From targets to a report. */
#include <inttypes.h>
#include <tfdsname/plan.h>

#include "base/error.h"
#include "base/path.h"
#include "check/job.h"
#include "dataset/diagnose.h"
#include "dataset/lookup.h"

static bool add_file(tn_job *job, const char *path, tfdsname_error **error)
{
    if (job->narrowed)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "%s is one file, so no split or worker applies", path);
    if (tn_equal(tn_path_name(path), TN_INFO_NAME)) {
        g_autofree char *dir = tn_path_parent(path);
        return tn_add_tree(job, dir, error);
    }
    tn_group_add(job, tn_group_new(job), path, 0);
    return tfdsname_sets_add(job->named_files, path, strlen(path), error);
}

/* Whether it stands for anything but itself. Text that does not parse is judged by its look. */
static bool is_pattern(const char *text, const tfdsname_pattern *pattern)
{
    if (!pattern)
        return strpbrk(text, "{}@") || strstr(text, "::");
    if (pattern->count > 1 || tn_pattern_reads_files(pattern))
        return true;
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, NULL, NULL);
    return !tn_equal(tfdsname_paths_next(paths, NULL), text);
}

static bool add_target(tn_job *job, const char *text, tfdsname_error **error)
{
    g_auto(tn_location) location = {0};
    g_autoptr(tfdsname_error) as_reference = NULL;
    if (tn_locate_reference(job->store, text, job->options, &location, &as_reference)) {
        *tn_list_end(&job->report->warnings) = g_steal_pointer(&location.warnings);
        bool is_foreign;
        return tn_add_dataset_dir(job, location.dir, location.file_format, &is_foreign, error) &&
               (!is_foreign || tn_add_tree(job, location.dir, error));
    }
    bool too_long = strlen(text) > TFDSNAME_TEXT_MAX;
    if ((!tn_is_no_such_reference(as_reference) && !too_long) || !*text)
        return tn_pass(error, &as_reference);

    g_autoptr(tfdsname_error) as_pattern = NULL;
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, &as_pattern);
    bool patterned = is_pattern(text, pattern);
    g_autofree char *path = tn_path_clean(text);
    tn_entry entry = {.kind = TN_ABSENT};
    /* Asking a store about a pattern's own text would only cost round trips. */
    if (!too_long && !(patterned && tn_scheme_length(path)) &&
        !(tn_store_preload(job->store, path, error) &&
          tn_store_stat(job->store, path, &entry, error)))
        return false;
    if (entry.kind != TN_ABSENT)
        return entry.kind == TN_DIR ? tn_add_tree(job, path, error) : add_file(job, path, error);

    /* digits:9.*.* is a reference that was not found, not a wildcard. */
    bool is_reference = tfdsname_error_code(as_reference) == TFDSNAME_ERROR_NOT_FOUND;
    if (!patterned || is_reference)
        return tn_fail_neither(job->store, text, &as_reference, error);
    if (!pattern)
        return tn_pass(error, &as_pattern);
    if (job->expression && !tn_equal(job->expression, "all"))
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "a pattern has no splits");
    return tn_add_pattern(job, pattern, text, error);
}

static bool add_data_dir(tn_job *job, const char *dir, tfdsname_error **error)
{
    if (!tn_store_preload(job->store, dir, error))
        return false;
    if (tn_store_peek(job->store, dir) != TN_DIR)
        return tn_fail_no_datasets(job->store, dir, TFDSNAME_ERROR_NOT_FOUND, error);
    return tn_add_tree(job, dir, error);
}

/* Clears `idle` for each target that gave something to check. */
static void mark_checked(const tn_job *job, bool *idle)
{
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        bool checked = group->has_metadata || group->findings->len;
        for (guint k = 0; !checked && k < group->files->len; k++)
            checked = tn_file_counts(group->files->pdata[k]);
        idle[group->target] &= !checked;
    }
}

/* A shell's wildcard only names what is there, and must not pass for a check of the whole set. */
static void warn_of_partial_sets(tn_job *job)
{
    for (size_t i = 0, count = tfdsname_sets_finish(job->named_files); i < count; i++) {
        uint64_t present = tfdsname_sets_present(job->named_files, i);
        uint64_t expected = tfdsname_sets_expected(job->named_files, i);
        g_autofree char *pattern = tfdsname_sets_pattern(job->named_files, i, 0);
        if (expected != TFDSNAME_UNKNOWN && present < expected)
            tn_hint(tn_warn(&job->report->warnings, TFDSNAME_WARNING_PARTIAL_SET,
                            "%s is only %" PRIu64 " of %" PRIu64
                            " shards, and the others were not looked for",
                            pattern, present, expected),
                    "check their directory to know that all are there");
    }
}

static tfdsname_report *conclude(tn_job *job)
{
    tn_job_judge(job);
    return g_steal_pointer(&job->report);
}

tfdsname_report *tfdsname_check(const char *const *targets, size_t count, const char *expression,
                                const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, expression, options);
    g_auto(tn_request) request = {0};
    if ((expression && !tfdsname_split_validate(expression, error)) ||
        !tn_request_init(&request, NULL, options, NULL, error))
        return NULL;
    bool data_dirs = !count;
    if (data_dirs) {
        targets = (const char *const *)request.data_dirs->pdata;
        count = request.data_dirs->len;
    }
    g_autofree bool *idle = g_new0(bool, count);
    for (; job.target < count; job.target++) {
        tfdsname_error *cause = NULL;
        idle[job.target] =
            (data_dirs ? add_data_dir : add_target)(&job, targets[job.target], &cause);
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED) {
            tn_pass(error, &cause);
            return NULL;
        }
        *tn_list_end(&job.report->warnings) = cause;
    }
    if (!tn_job_read(&job, error))
        return NULL;
    warn_of_partial_sets(&job);
    mark_checked(&job, idle);
    for (size_t i = 0; i < count; i++) {
        if (idle[i])
            tn_warn(&job.report->warnings, TFDSNAME_ERROR_NOT_FOUND,
                    "%s holds nothing to check: no dataset%s", targets[i],
                    job.narrowed ? ", which a split or worker needs" : " and no shards");
    }
    return conclude(&job);
}

tfdsname_report *tfdsname_check_dataset(const tfdsname_dataset *dataset, const char *expression,
                                        const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, expression, options);
    return tn_add_dataset(&job, dataset, error) && tn_job_read(&job, error) ? conclude(&job) : NULL;
}

tfdsname_report *tfdsname_check_sets(const tfdsname_sets *sets, tfdsname_error **error)
{
    if (!tn_sets_at(sets, 0)) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the listing holds nothing to check");
        return NULL;
    }
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, NULL);
    tn_add_sets(&job, sets, false, NULL);
    return conclude(&job);
}
