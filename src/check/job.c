#include "check/job.h"

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"

enum { PROGRESS_INTERVAL = G_USEC_PER_SEC / 10 };

static void file_free(void *data)
{
    tn_file *file = data;
    for (tn_fact *next; file->facts; file->facts = next) {
        next = file->facts->next;
        g_free(file->facts);
    }
    tn_finding_free(file->finding);
    tn_finding_free(file->misfit);
    g_free(file);
}

static void group_free(void *data)
{
    tn_group *group = data;
    g_ptr_array_unref(group->findings);
    g_ptr_array_unref(group->files);
    g_array_unref(group->indexes);
    if (group->missing)
        g_array_unref(group->missing);
    g_free(group->split);
    g_free(group->stated_by);
    g_free(group->pattern);
    g_free(group->map);
    g_free(group);
}

void tn_job_init(tn_job *job, const char *expression, const tfdsname_options *options)
{
    *job = (tn_job){
        .store = tn_store_new(options),
        .options = tn_options(options),
        .expression = expression,
        .narrowed = (expression && !tn_equal(expression, "all")) ||
                    tn_options(options)->worker_count || tn_options(options)->node.count,
        .groups = g_ptr_array_new_with_free_func(group_free),
        .visited = tn_text_set_new(),
        .expected = g_array_new(FALSE, FALSE, sizeof(tn_expected)),
        .covered = tn_text_set_new(),
        .accounted = tn_text_set_new(),
        .by_manifest = tn_text_set_new(),
        .all_files = g_ptr_array_new_with_free_func(file_free),
        .files = g_hash_table_new(g_str_hash, g_str_equal),
        .roots = tn_text_set_new(),
        .searched = tn_text_set_new(),
        .heard = tn_text_set_new(),
        .reported = tn_text_set_new(),
        .unlisted = g_ptr_array_new(),
        .strings = g_string_chunk_new(4096),
        .named_files = tfdsname_sets_new(),
        .report = tn_report_new(),
    };
    g_mutex_init(&job->lock);
}

void tn_job_clear(tn_job *job)
{
    tn_store_free(job->store);
    g_ptr_array_unref(job->groups);
    g_hash_table_unref(job->visited);
    g_hash_table_unref(job->covered);
    g_hash_table_unref(job->accounted);
    g_hash_table_unref(job->by_manifest);
    g_ptr_array_unref(job->all_files);
    g_hash_table_unref(job->files);
    g_hash_table_unref(job->roots);
    g_hash_table_unref(job->searched);
    g_hash_table_unref(job->heard);
    g_hash_table_unref(job->reported);
    g_ptr_array_unref(job->unlisted);
    g_clear_pointer(&job->wildcards, g_ptr_array_unref);
    g_mutex_clear(&job->lock);
    g_string_chunk_free(job->strings);
    for (guint i = 0; i < job->expected->len; i++)
        g_free(g_array_index(job->expected, tn_expected, i).name);
    g_array_unref(job->expected);
    tfdsname_sets_free(job->named_files);
    tfdsname_report_free(job->report);
}

bool tn_job_progress(tn_job *job, uint64_t done, uint64_t total, tfdsname_error **error)
{
    if (job->options->progress && !job->cancelled &&
        g_get_monotonic_time() - job->last_progress >= PROGRESS_INTERVAL) {
        job->last_progress = g_get_monotonic_time();
        job->cancelled = !job->options->progress(job->options->progress_data, done, total);
    }
    return !job->cancelled || tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the check was cancelled");
}

tfdsname_error **tn_job_warnings(tn_job *job)
{
    job->last_warning = tn_list_end(job->last_warning ? job->last_warning : &job->report->warnings);
    return job->last_warning;
}

void tn_job_expect(tn_job *job, const char *name, guint first)
{
    g_array_append_vals(job->expected, &(tn_expected){g_strdup(name), first, job->groups->len}, 1);
}

bool tn_job_found_any(const tn_job *job, guint first, guint end)
{
    for (guint i = first; i < end; i++) {
        const tn_group *group = job->groups->pdata[i];
        if (group->is_declared || group->findings->len)
            return true;
        for (guint k = 0; k < group->files->len; k++) {
            if (tn_file_counts(group->files->pdata[k]))
                return true;
        }
    }
    return false;
}

tn_group *tn_group_new(tn_job *job)
{
    tn_group *group = g_new0(tn_group, 1);
    group->findings = g_ptr_array_new_with_free_func(tn_finding_free);
    group->files = g_ptr_array_new();
    group->indexes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_ptr_array_add(job->groups, group);
    return group;
}

void tn_job_find(tn_job *job, tn_finding *finding)
{
    if (finding)
        g_ptr_array_add(tn_group_new(job)->findings, finding);
}

static tn_file *look_up(tn_job *job, const char *clean)
{
    tn_entry entry;
    tfdsname_error *cause = NULL;
    if (tn_store_stat(job->store, clean, &entry, &cause) && entry.kind == TN_ABSENT)
        return NULL;
    size_t size = strlen(clean) + 1;
    tn_file *file = g_malloc0(sizeof *file + size);
    memcpy(file->path, clean, size);
    file->size = entry.size;
    file->is_dir = entry.kind == TN_DIR;
    file->examples = TFDSNAME_UNKNOWN;
    file->format = tn_format_of_path(clean);
    if (cause)
        file->finding = tn_finding_unreadable(clean, cause);
    else if (entry.kind != TN_FILE)
        file->finding = tn_finding_new(TN_ERROR, "unreadable", clean,
                                       "it is %s, not a regular file; put the file in its place",
                                       entry.kind == TN_DIR ? "a directory" : "a FIFO or device");
    g_ptr_array_add(job->all_files, file);
    g_hash_table_insert(job->files, file->path, file);
    return file;
}

tn_file *tn_group_add_as(tn_job *job, tn_group *group, const char *path, uint64_t index,
                         tn_file_role role)
{
    g_autofree char *clean = tn_path_clean(path);
    tn_file *file = tn_job_file(job, clean);
    if (!file && !(file = look_up(job, clean)))
        return NULL;
    file->role = MAX(file->role, role);
    g_ptr_array_add(group->files, file);
    g_array_append_val(group->indexes, index);
    return file;
}

tn_file *tn_group_add(tn_job *job, tn_group *group, const char *path, uint64_t index)
{
    return tn_group_add_as(job, group, path, index, TN_NAMED);
}

void tn_file_learn(tn_job *job, tn_file *file, tn_testimony by, const tn_shard *shard,
                   const tn_form *form)
{
    tn_fact **end = &file->facts;
    while (*end)
        end = &(*end)->next;
    by.path = g_string_chunk_insert_const(job->strings, by.path);
    *end = g_new(tn_fact, 1);
    **end = (tn_fact){.by = by,
                      .bytes = file->size == tn_add(form->bytes, form->header) ? file->size
                                                                               : form->bytes,
                      .examples = shard->examples,
                      .digests = tn_keep_words(job->strings, form->digests),
                      .members = tn_keep_words(job->strings, shard->members)};
}

tn_file *tn_group_add_listed(tn_job *job, tn_group *group, const char *path, uint64_t index,
                             bool is_shard)
{
    tn_file *file = tn_group_add_as(job, group, path, index, is_shard ? TN_NAMED : TN_INCIDENTAL);
    if (file || (job->has_index && tn_is_reported_missing(job, path)))
        return file;
    tn_entry entry;
    bool is_dangling =
        tn_store_stat_link(job->store, path, &entry, NULL) && entry.kind == TN_DANGLING;
    tn_group_find_absent(job, group,
                         tn_finding_vanished(is_shard ? TN_ERROR : TN_WARNING, path, is_dangling));
    return NULL;
}

void tn_group_find_absent(tn_job *job, tn_group *group, tn_finding *finding)
{
    g_ptr_array_add(group->findings, finding);
    /* What one witness only warns of, another may know to be an error. */
    if (finding->severity == TN_ERROR)
        g_ptr_array_add(job->unlisted, finding);
}

static void add_reported(void *reported, const char *path)
{
    g_hash_table_add(reported, g_strdup(path));
}

bool tn_is_reported_missing(tn_job *job, const char *path)
{
    /* A name may promise 10^9 shards. Past this many, a file is at worst reported twice. */
    enum { MOST_LISTED = 1000000 };
    for (guint i = 0; i < job->unlisted->len; i++)
        tn_finding_each_file(job->unlisted->pdata[i],
                             MOST_LISTED - MIN(g_hash_table_size(job->reported), MOST_LISTED),
                             add_reported, job->reported);
    g_ptr_array_set_size(job->unlisted, 0);
    return g_hash_table_contains(job->reported, path);
}

tn_finding *tn_group_find_missing(tn_job *job, tn_group *group, const char *pattern, uint64_t of,
                                  const char *what, const GArray *numbers)
{
    uint64_t count = tn_series_sum(group->missing);
    g_autofree char *text = tn_series_text(numbers);
    g_autofree char *ranges = numbers->len ? g_strdup_printf(" (%s)", text) : g_strdup("");
    g_auto(tn_wording) which =
        tn_phrase(count == 1 ? "it" : "them: {expand} lists this pattern's files");
    tn_finding *finding = tn_finding_new(
        TN_ERROR, "missing", pattern, "%" PRIu64 " of %" PRIu64 " %s %s missing%s; fetch %p", count,
        of, what, count == 1 ? "is" : "are", ranges, &which);
    tn_group_find_absent(job, group, tn_fetching(TN_FETCH_PATTERN, finding));
    return finding;
}

bool tn_find_bad_metadata(tn_job *job, const char *path, tfdsname_error **cause,
                          tfdsname_error **error)
{
    tfdsname_code code = tfdsname_error_code(*cause);
    if (code == TFDSNAME_ERROR_NOT_FOUND || (code == TFDSNAME_ERROR_IO && tn_scheme_length(path)))
        return tn_pass(error, cause);
    tn_job_find(job, tn_finding_unusable(path, g_steal_pointer(cause)));
    return true;
}
