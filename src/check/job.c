#include "check/job.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"

static void file_free(void *data)
{
    tn_file *file = data;
    for (tn_fact *next; file->facts; file->facts = next) {
        next = file->facts->next;
        g_free(file->facts);
    }
    tn_finding_free(file->finding);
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
    g_free(group->totals.stated_by);
    g_free(group->totals.pattern);
    g_free(group->map);
    g_free(group);
}

static void expected_clear(void *place)
{
    g_free(((tn_expected *)place)->name);
}

static tn_search search_new(tn_store *store)
{
    tn_search search = {.visited = tn_text_set_new(),
                        .covered = tn_text_set_new(),
                        .accounted = tn_text_set_new(),
                        .by_manifest = tn_text_set_new(),
                        .roots = tn_text_set_new(),
                        .searched = tn_text_set_new(),
                        .used_indexes = tn_text_set_new(),
                        .selections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                            (GDestroyNotify)g_ptr_array_unref),
                        .expected = g_array_new(FALSE, FALSE, sizeof(tn_expected)),
                        .neighbours = tn_neighbours_on_disk(store)};
    g_array_set_clear_func(search.expected, expected_clear);
    return search;
}

static void search_clear(tn_search *search)
{
    g_hash_table_unref(search->visited);
    g_hash_table_unref(search->covered);
    g_hash_table_unref(search->accounted);
    g_hash_table_unref(search->by_manifest);
    g_hash_table_unref(search->roots);
    g_hash_table_unref(search->searched);
    g_hash_table_unref(search->used_indexes);
    g_clear_pointer(&search->wildcards, g_ptr_array_unref);
    g_hash_table_unref(search->selections);
    g_array_unref(search->expected);
    tn_neighbours_free(search->neighbours);
}

void tn_job_init(tn_job *job, const char *expression, const tfdsname_options *options)
{
    options = tn_options(options);
    tn_store *store = tn_store_new_uncached(options);
    *job = (tn_job){
        .store = store,
        .options = options,
        .progress = tn_store_progress(store),
        .scope = {.expression = expression,
                  .is_part = (expression && !tn_equal(expression, "all")) ||
                             options->worker_count || options->node.count},
        .search = search_new(store),
        .groups = g_ptr_array_new_with_free_func(group_free),
        .files = g_ptr_array_new_with_free_func(file_free),
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .strings = g_string_chunk_new(4096),
        .reported = {.paths = tn_text_set_new(), .pending = g_ptr_array_new()},
        .report = tn_report_new(),
    };
}

void tn_job_clear(tn_job *job)
{
    search_clear(&job->search);
    tn_store_free(job->store);
    g_ptr_array_unref(job->groups);
    g_ptr_array_unref(job->files);
    g_hash_table_unref(job->by_path);
    g_string_chunk_free(job->strings);
    g_hash_table_unref(job->reported.paths);
    g_ptr_array_unref(job->reported.pending);
    tfdsname_report_free(job->report);
}

void tn_job_narrow(tn_job *job, const char *dir, GPtrArray *where)
{
    if (!job->scope.is_part)
        g_hash_table_insert(job->search.selections, tn_path_join(dir, ""), g_ptr_array_ref(where));
    job->scope.is_part = true;
}

bool tn_job_selects(const tn_job *job, const char *path)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, job->search.selections);
    for (void *dir, *where; g_hash_table_iter_next(&each, &dir, &where);) {
        if (g_str_has_prefix(path, dir) && tn_conditions_pass(where, path))
            return true;
    }
    return false;
}

bool tn_job_progress(tn_job *job, uint64_t done, uint64_t total, tfdsname_error **error)
{
    tn_progress_tell(job->progress, done, total);
    return !job->progress->is_cancelled ||
           tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the check was cancelled");
}

tfdsname_error **tn_job_warnings(tn_job *job)
{
    tfdsname_report *report = job->report;
    return report->end = tn_list_end(report->end ? report->end : &report->warnings);
}

void tn_job_expect(tn_job *job, const char *name, guint first)
{
    g_array_append_vals(job->search.expected,
                        &(tn_expected){g_strdup(name), first, job->groups->len}, 1);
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
    file->kind = entry.kind;
    file->read.examples = TFDSNAME_UNKNOWN;
    file->format = tn_format_of_path(clean);
    if (cause)
        file->finding = tn_finding_unreadable(clean, cause);
    else if (entry.kind != TN_FILE)
        file->finding = tn_finding_new(TN_ERROR, "unreadable", clean,
                                       "it is %s, not a regular file; put the file in its place",
                                       entry.kind == TN_DIR ? "a directory" : "a FIFO or device");
    g_ptr_array_add(job->files, file);
    g_hash_table_insert(job->by_path, file->path, file);
    return file;
}

tn_file *tn_group_add(tn_job *job, tn_group *group, const char *path, uint64_t index,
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

void tn_file_learn(tn_job *job, tn_file *file, tn_fact_source by, const tn_shard *shard,
                   const tn_form *form)
{
    tn_fact **end = &file->facts;
    while (*end)
        end = &(*end)->next;
    by.path = g_string_chunk_insert_const(job->strings, by.path);
    *end = g_new(tn_fact, 1);
    **end = (tn_fact){
        .by = by,
        .bytes = file->size == tn_add(form->bytes, form->header) ? file->size : form->bytes,
        .inflated =
            shard->unpacked.path && form == &shard->form ? shard->unpacked.bytes : TFDSNAME_UNKNOWN,
        .header = shard->unpacked.header,
        .examples = shard->examples,
        .digests = tn_keep_words(job->strings, form->digests),
        .members = tn_keep_words(job->strings, shard->members)};
}
