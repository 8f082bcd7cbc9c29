/* What each target is: a reference, a directory, a manifest, a file or a pattern. */
#include "base/error.h"
#include "base/path.h"
#include "check/find.h"
#include "layout/data_dir.h"
#include "lookup/diagnose.h"
#include "lookup/lookup.h"
#include "witness/data_dir.h"

typedef struct {
    tfdsname_sets *named; /* the files that were named one by one */
    unsigned explained;   /* targets that were not found, and got a hint */
} targets_so_far;

static bool add_file(tn_job *job, const char *path, tfdsname_sets *named, tfdsname_error **error)
{
    if (job->options->where)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "%s is one file, and {where} needs a directory or a quoted pattern", path);
    if (job->scope.is_part)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "%s is one file, so no split or worker applies", path);
    tn_group_add_listed(job, tn_group_new(job), path, 0, true);
    return tfdsname_sets_add(named, path, strlen(path), error);
}

static bool add_tfds(tn_job *job, const tn_location *location, tfdsname_error **error)
{
    bool is_loose;
    g_auto(tn_loading) loading = {job->store,
                                  location->dir,
                                  location->file_format,
                                  .config = job->options->config,
                                  .without_index = true,
                                  .is_covered = true};
    if (!(loading.entries = tn_store_list(job->store, location->dir, error)) ||
        !tn_add_dataset_dir(job, &loading, &is_loose, error))
        return false;
    if (is_loose)
        return tn_add_tree(job, location->dir, error);
    g_autofree char *real = tn_store_real_path(location->dir, error);
    if (!real)
        return false;
    if (!job->scope.is_part)
        tn_find_leftovers(job, location->dir, loading.entries, true);
    tn_note_root(job, location->dir);
    tn_collect_facts_in(
        job,
        (tn_inspection){
            .dir = location->dir, .real = real, .entries = loading.entries, .has_manifest = true},
        0);
    return true;
}

static bool add_reference(tn_job *job, const char *text, tn_location *location,
                          tfdsname_error **error)
{
    bool is_tfds;
    if (!tn_require_one_meaning(job->store, text, location, true, error) ||
        !tn_prefetch_manifests(job->store, location->dir, error) ||
        !tn_holds_tfds(job->store, location->dir, &is_tfds, error) ||
        (is_tfds && !tn_is_tfds_dataset(job->store, location->dir, &is_tfds, error)))
        return false;
    *tn_job_warnings(job) = g_steal_pointer(&location->warnings);
    for (guint i = 0; !job->scope.is_part && i < location->passed_over->len; i++)
        tn_job_find(job, tn_judge_passed_over(job->store, location->passed_over->pdata[i]));
    const tfdsname_options *options = job->options;
    g_autoptr(tn_narrowed_options) narrowed = tn_options_at(location, options);
    job->options = narrowed;
    bool is_added = is_tfds && !narrowed->where ? add_tfds(job, location, error)
                                                : tn_add_tree(job, location->dir, error);
    job->options = options;
    return is_added;
}

/* A shell's wildcard names a manifest along with what it covers, which is checked only once. */
static bool add_manifest(tn_job *job, const char *dir, tfdsname_error **error)
{
    guint first = job->groups->len;
    if (!tn_add_tree(job, dir, error))
        return false;
    GHashTableIter dirs;
    g_hash_table_iter_init(&dirs, job->search.visited);
    for (void *identity; g_hash_table_iter_next(&dirs, &identity, NULL);)
        g_hash_table_add(job->search.by_manifest, g_strdup(identity));
    for (guint i = first; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        for (guint k = 0; k < group->files->len; k++)
            g_hash_table_add(job->search.by_manifest,
                             g_strdup(((tn_file *)group->files->pdata[k])->path));
    }
    return true;
}

static bool is_added_by_manifest(const tn_job *job, const tn_location *location)
{
    bool is_dir = location->meaning == TN_IS_DIR || location->meaning == TN_IS_MANIFEST;
    if (!g_hash_table_size(job->search.by_manifest) || !(is_dir || location->meaning == TN_IS_FILE))
        return false;
    g_autofree char *key = is_dir ? tn_store_identity(location->dir) : g_strdup(location->dir);
    return g_hash_table_contains(job->search.by_manifest, key);
}

/* Its files are judged by their names, unless a selection needs them to be a dataset. */
static bool add_pattern(tn_job *job, const char *text, tfdsname_sets *named, tfdsname_error **error)
{
    bool is_whole = !job->scope.expression || tn_equal(job->scope.expression, "all");
    if (is_whole && !job->options->node.count && !job->options->where)
        return tn_add_pattern(job, text, named, error);
    g_auto(tn_loading) loading = {job->store, NULL, job->options->file_format,
                                  .options = job->options};
    return tn_load_pattern(&loading, text, error) == TN_LOADED &&
           tn_add_loaded(job, loading.dataset, error);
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

static bool add_cache(tn_job *job, const tn_request *request, tfdsname_error **error)
{
    g_autoptr(GPtrArray) downloads =
        tn_cache_list(request->cache, job->store, NULL, tn_job_warnings(job), error);
    for (guint i = 0; downloads && i < downloads->len; i++) {
        tfdsname_error *cause = NULL;
        tn_add_tree(job, ((tn_cached *)downloads->pdata[i])->dir, &cause);
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED)
            return tn_pass(error, &cause);
        *tn_job_warnings(job) = cause;
    }
    return downloads;
}

static bool add_namespace(tn_job *job, const char *text, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    if (!tn_request_init_many(&request, text, job->options, error) ||
        (request.cache && !add_cache(job, &request, error)))
        return false;
    for (guint i = 0; i < request.data_dirs->len; i++) {
        if (!add_data_dir(job, request.data_dirs->pdata[i], error))
            return false;
    }
    if (request.cache || request.data_dirs->len > 1)
        g_clear_pointer(&job->report->root, g_free);
    return true;
}

static bool add_target(tn_job *job, const char *text, targets_so_far *so_far,
                       tfdsname_error **error)
{
    /* A hint takes a search of the data dir, which a long list of absent files must not repeat. */
    enum { MOST_EXPLAINED = 10 };
    g_auto(tn_location) location = {0};
    if (!tn_resolve(job->store, text, job->options, &location, error))
        return false;
    if (location.meaning == TN_IS_NOTHING && tn_is_whole_namespace(text))
        return add_namespace(job, text, error);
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
        return add_file(job, location.dir, so_far->named, error);
    case TN_IS_PATTERN:
        return add_pattern(job, text, so_far->named, error);
    default:
        return so_far->explained++ < MOST_EXPLAINED
                   ? tn_fail_neither(job->store, text, job->options, error)
                   : tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                             "'%s' is no dataset, and as a path it does not exist", text);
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

bool tn_add_targets(tn_job *job, const char *const *targets, size_t count, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    if (!tn_request_init(&request, NULL, job->options, error))
        return false;
    bool are_data_dirs = !count;
    g_autoptr(GPtrArray) ordered =
        are_data_dirs ? g_ptr_array_ref(request.data_dirs) : manifests_first(targets, count);
    g_autoptr(tfdsname_sets) named = tfdsname_sets_new();
    targets_so_far so_far = {named};
    for (guint i = 0; i < ordered->len; i++) {
        const char *text = ordered->pdata[i];
        tfdsname_error *cause = NULL;
        guint first = job->groups->len;
        guint inner = job->search.expected->len;
        if ((are_data_dirs ? add_data_dir(job, text, &cause)
                           : add_target(job, text, &so_far, &cause)) &&
            inner == job->search.expected->len)
            tn_job_expect(job, text, first);
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_CANCELLED)
            return tn_pass(error, &cause);
        *tn_job_warnings(job) = cause;
    }
    if (ordered->len > 1)
        g_clear_pointer(&job->report->root, g_free);
    tfdsname_sets_finish(named);
    tn_find_rest_of_sets(job, named);
    return true;
}
