/* From targets to a report. */
#include <inttypes.h>
#include <tfdsname/plan.h>

#include "base/error.h"
#include "base/path.h"
#include "check/hearing.h"
#include "layout/loose.h"
#include "lookup/diagnose.h"
#include "lookup/lookup.h"
#include "lookup/tokens.h"
#include "plan/plan.h"
#include "witness/data_dir.h"

static bool add_file(tn_job *job, const char *path, tfdsname_error **error)
{
    if (job->narrowed)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "%s is one file, so no split or worker applies", path);
    tn_group_add_listed(job, tn_group_new(job), path, 0, true);
    return tfdsname_sets_add(job->named_files, path, strlen(path), error);
}

static bool add_reference(tn_job *job, const char *text, tn_location *location,
                          tfdsname_error **error)
{
    tn_warn_of_namesake(job->store, text, location);
    *tn_job_warnings(job) = g_steal_pointer(&location->warnings);
    for (guint i = 0; !job->narrowed && i < location->passed_over->len; i++)
        tn_job_find(job, tn_judge_passed_over(job->store, location->passed_over->pdata[i]));
    bool is_loose;
    g_auto(tn_loading) loading = {job->store,
                                  location->dir,
                                  location->file_format,
                                  .config = job->options->config,
                                  .without_index = true,
                                  .is_covered = true};
    if (!tn_prefetch_manifests(job->store, location->dir, error) ||
        !(loading.entries = tn_store_list(job->store, location->dir, error)) ||
        !tn_add_dataset_dir(job, &loading, &is_loose, error))
        return false;
    if (is_loose)
        return tn_add_tree(job, location->dir, error);
    g_autofree char *real = tn_store_real_path(location->dir, error);
    if (!real)
        return false;
    if (!job->narrowed)
        tn_find_leftovers(job, location->dir, loading.entries, true);
    tn_note_root(job, location->dir);
    tn_hear_dir(
        job,
        (tn_scene){
            .dir = location->dir, .real = real, .entries = loading.entries, .has_manifest = true},
        0);
    return true;
}

/* A shell's wildcard names a manifest along with what it covers, which is checked only once. */
static bool add_manifest(tn_job *job, const char *dir, tfdsname_error **error)
{
    guint first = job->groups->len;
    if (!tn_add_tree(job, dir, error))
        return false;
    GHashTableIter dirs;
    g_hash_table_iter_init(&dirs, job->visited);
    for (void *identity; g_hash_table_iter_next(&dirs, &identity, NULL);)
        g_hash_table_add(job->by_manifest, g_strdup(identity));
    for (guint i = first; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        for (guint k = 0; k < group->files->len; k++)
            g_hash_table_add(job->by_manifest, g_strdup(((tn_file *)group->files->pdata[k])->path));
    }
    return true;
}

static bool is_added_by_manifest(const tn_job *job, const tn_location *location)
{
    bool is_dir = location->meaning == TN_IS_DIR || location->meaning == TN_IS_MANIFEST;
    if (!g_hash_table_size(job->by_manifest) || !(is_dir || location->meaning == TN_IS_FILE))
        return false;
    g_autofree char *key = is_dir ? tn_store_identity(location->dir) : g_strdup(location->dir);
    return g_hash_table_contains(job->by_manifest, key);
}

/* Its files are judged by their names, unless a selection needs them to be a dataset. */
static bool add_pattern(tn_job *job, const char *text, tfdsname_error **error)
{
    bool is_whole = !job->expression || tn_equal(job->expression, "all");
    if (is_whole && !job->options->node.count)
        return tn_add_pattern(job, text, error);
    g_auto(tn_loading) loading = {job->store, NULL, job->options->file_format,
                                  .options = job->options};
    return tn_load_pattern(&loading, text, error) == TN_LOADED &&
           tn_add_loaded(job, loading.dataset, error);
}

static bool add_target(tn_job *job, const char *text, tfdsname_error **error)
{
    /* A hint takes a search of the data dir, which a long list of absent files must not repeat. */
    enum { MOST_EXPLAINED = 10 };
    g_auto(tn_location) location = {0};
    if (!tn_resolve(job->store, text, job->options, &location, error))
        return false;
    if (job->options->manifest && !tn_require_indexed_dir(job->store, location.dir, true, error))
        return false;
    if (is_added_by_manifest(job, &location)) {
        tn_group_new(job)->is_declared = true; /* there was something to check */
        return true;
    }
    bool is_dir = location.meaning != TN_IS_FILE && location.meaning != TN_IS_PATTERN;
    if (!is_dir && job->options->config)
        return tn_fail_no_configs(text, error);
    if (is_dir && !job->report->root)
        job->report->root = g_strdup(location.dir);
    switch (location.meaning) {
    case TN_IS_REFERENCE:
        return add_reference(job, text, &location, error);
    case TN_IS_DIR:
        return tn_add_tree(job, location.dir, error);
    case TN_IS_MANIFEST:
        return add_manifest(job, location.dir, error);
    case TN_IS_FILE:
        return add_file(job, location.dir, error);
    case TN_IS_PATTERN:
        return add_pattern(job, text, error);
    default:
        return job->explained++ < MOST_EXPLAINED
                   ? tn_fail_neither(job->store, text, job->options, error)
                   : tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                             "'%s' is no dataset, and as a path it does not exist", text);
    }
}

static bool add_data_dir(tn_job *job, const char *dir, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_preload(job->store, dir, error) || !tn_store_stat(job->store, dir, &entry, error))
        return false;
    if (entry.kind != TN_DIR)
        return tn_fail_no_datasets(job->store, dir, TFDSNAME_ERROR_NOT_FOUND, error);
    if (!job->report->root)
        job->report->root = g_strdup(dir);
    return tn_add_tree(job, dir, error);
}

/* A shell's wildcard only names what is there, and must not pass for a check of the whole set. */
static void warn_of_partial_sets(tn_job *job)
{
    for (size_t i = 0, count = tfdsname_sets_finish(job->named_files); i < count; i++) {
        uint64_t present = tfdsname_sets_present(job->named_files, i);
        uint64_t expected = tfdsname_sets_expected(job->named_files, i);
        g_autofree char *pattern = tfdsname_sets_pattern(job->named_files, i, 0);
        if (expected != TFDSNAME_UNKNOWN && present < expected)
            tn_hint(tn_warn(tn_job_warnings(job), TFDSNAME_WARNING_PARTIAL_SET,
                            "%s is only %" PRIu64 " of %" PRIu64
                            " shards, and the others were not looked for",
                            pattern, present, expected),
                    "check their directory to know that all are there");
    }
}

static GPtrArray *manifests_first(const char *const *targets, size_t count)
{
    GPtrArray *ordered = g_ptr_array_new();
    GPtrArray *others = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(tn_is_manifest(targets[i]) ? ordered : others, (char *)targets[i]);
    g_ptr_array_extend_and_steal(ordered, others);
    return ordered;
}

static bool gather(tn_job *job, tfdsname_error **error)
{
    return tn_hear_above(job, error) && tn_job_read(job, error);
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
        !tn_validate_tokens(options, error) ||
        !tn_request_init(&request, NULL, options, NULL, error))
        return NULL;
    bool data_dirs = !count;
    if (data_dirs) {
        targets = (const char *const *)request.data_dirs->pdata;
        count = request.data_dirs->len;
    }
    g_autoptr(GPtrArray) ordered = manifests_first(targets, count);
    targets = (const char *const *)ordered->pdata;
    for (size_t i = 0; i < count; i++) {
        tfdsname_error *cause = NULL;
        guint first = job.groups->len;
        guint inner = job.expected->len;
        if ((data_dirs ? add_data_dir : add_target)(&job, targets[i], &cause) &&
            inner == job.expected->len)
            tn_job_expect(&job, targets[i], first);
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED) {
            tn_pass(error, &cause);
            return NULL;
        }
        *tn_job_warnings(&job) = cause;
    }
    if (count > 1)
        g_clear_pointer(&job.report->root, g_free);
    if (!gather(&job, error))
        return NULL;
    warn_of_partial_sets(&job);
    for (guint i = 0; i < job.expected->len; i++) {
        tn_expected place = g_array_index(job.expected, tn_expected, i);
        if (!tn_job_found_any(&job, place.first, place.end))
            tn_warn(tn_job_warnings(&job), TFDSNAME_ERROR_NOT_FOUND,
                    "%s holds nothing to check: no dataset%s", place.name,
                    job.narrowed ? ", which a split or worker needs" : " and no shards");
    }
    return conclude(&job);
}

tfdsname_report *tfdsname_check_dataset(const tfdsname_dataset *dataset, const char *expression,
                                        const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, expression, options);
    return tn_add_opened(&job, dataset, error) && gather(&job, error) ? conclude(&job) : NULL;
}

tfdsname_report *tfdsname_check_plan(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, options);
    job.plan = plan;
    job.narrowed = true;
    return tn_add_opened(&job, plan->dataset, error) && gather(&job, error) ? conclude(&job) : NULL;
}

tfdsname_report *tfdsname_check_sets(const tfdsname_sets *sets, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, NULL);
    tn_add_sets(&job, sets, false, NULL, NULL);
    if (tn_job_found_any(&job, 0, job.groups->len))
        return conclude(&job);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
            "the listing holds nothing to check: it names no shard");
    if (tn_sets_at(sets, 0)) {
        g_autofree char *first = tfdsname_sets_pattern(sets, 0, 0);
        tn_hint(error, "it starts with: %.200s", first);
    }
    return NULL;
}
