/* The steps of writing an index. Nothing on disk changes before the last. */
#include "base/error.h"
#include "base/path.h"
#include "check/judge.h"
#include "check/read.h"
#include "index/indexing.h"
#include "lookup/lookup.h"
#include "name/reference.h"
#include "plan/headers.h"

static void indexing_clear(tn_indexing *self)
{
    g_clear_pointer(&self->patterns, g_ptr_array_unref);
    g_clear_pointer(&self->file_lists, g_hash_table_unref);
    g_clear_pointer(&self->others, g_ptr_array_unref);
    tfdsname_dataset_free(self->old);
    tfdsname_dataset_free(self->dataset);
    tfdsname_dataset_free(self->owner);
    tfdsname_error_free(self->why_no_splits);
    tn_offsets_file_close(&self->old_offsets);
    tn_spool_free(self->spool);
    g_free(self->outdated_path);
    g_free(self->offsets_path);
    g_free(self->old_path);
    g_free(self->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_indexing, indexing_clear)

static bool validate(const char *dir, unsigned flags, const tfdsname_options *options,
                     tfdsname_error **error)
{
    if (!*dir)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "the directory can't be empty; the current one is .");
    if (flags & TFDSNAME_INDEX_OFFSETS && flags & TFDSNAME_INDEX_NO_OFFSETS)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "give {offsets} or {no_offsets}, not both");
    if (options->where)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "an index records a whole directory; give {where} when it is opened");
    bool asks_more = flags & TFDSNAME_INDEX_FORCE || options->index_splits ||
                     options->file_format || options->dialect.header || options->dialect.quotes;
    return !(flags & TFDSNAME_INDEX_UPDATE && asks_more) ||
           tn_fail(
               error, TFDSNAME_ERROR_ARGUMENT,
               "an update keeps the index's splits and format, so it can't be forced or given others");
}

/* A path that exists is never read as a reference, since this writes there. */
static char *find_dir(tn_store *store, const char *text, const tfdsname_options *options,
                      tfdsname_error **error)
{
    g_autofree char *path = tn_path_clean(text);
    g_autoptr(tfdsname_reference) reference = tfdsname_reference_parse(text, NULL);
    tn_entry entry = {.kind = TN_DIR};
    if (reference && !tn_store_stat(store, path, &entry, error))
        return NULL;
    if (entry.kind != TN_ABSENT)
        return g_steal_pointer(&path);
    g_auto(tn_location) location = {0};
    if (!tn_locate(store, text, options, &location, error))
        return NULL;
    if (!location.config && !(location.conditions && location.conditions->len))
        return tn_path_clean(location.dir);
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "%s is only a part of %s", text, location.dir);
    tn_hint(error, "give that directory, and any config of its card with {config NAME}");
    return NULL;
}

static bool require_dir(const tn_indexing *self, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_preload(self->job->store, self->dir, error) ||
        !tn_store_stat(self->job->store, self->dir, &entry, error))
        return false;
    return entry.kind == TN_DIR ||
           tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s %s", self->dir,
                   entry.kind == TN_ABSENT ? "does not exist" : "is not a directory");
}

/* An update of an index without offsets would have to read every shard for them. */
static bool wants_offsets(const tn_indexing *self, unsigned flags)
{
    return !(flags & TFDSNAME_INDEX_NO_OFFSETS) &&
           (flags & TFDSNAME_INDEX_OFFSETS || !self->is_update ||
            (self->old && self->old->offsets.form.path));
}

static bool choose_path(tn_indexing *self, const char *manifest, tfdsname_error **error)
{
    self->path = manifest ? tn_path_clean(manifest) : tn_path_join(self->dir, tn_index_names[0]);
    return tn_require_place(self, self->path, error) && tn_place_offsets(self, error);
}

/* Patterns choose what is judged. Otherwise the directory is checked as check would. */
static bool add_files(tn_indexing *self, tfdsname_error **error)
{
    tn_job *job = self->job;
    if (self->is_update)
        tn_distrust_new_shards(self);
    bool is_loose = self->dataset && self->dataset->layout->is_inferred;
    return (!is_loose || tn_add_loaded(job, self->dataset, error)) &&
           (self->patterns || tn_add_tree(job, self->dir, error)) && tn_add_others(self, error) &&
           tn_collect_facts_above(job, error) && tn_add_named_hidden(self, error);
}

/* The index is put in place before its offsets, so that the old one never lacks its own. If a kill
 * comes between, the new one says that they are stale or missing. */
static bool write_files(tn_indexing *self, tfdsname_dataset *index, tfdsname_error **error)
{
    enum { INDEX, OFFSETS, OUTDATED, FILES };
    tn_draft drafts[FILES] = {[OUTDATED] = tn_draft_of_nothing(self->outdated_path)};
    g_autoptr(GBytes) bytes = tn_write_offsets(self, index, &drafts[OFFSETS], error)
                                  ? tn_index_bytes(index, error)
                                  : NULL;
    if (!drafts[OFFSETS].destination && self->owns_offsets_path)
        drafts[OFFSETS] = tn_draft_of_nothing(self->offsets_path);
    bool is_written = bytes && tn_draft_open(&drafts[INDEX], self->path, error) &&
                      tn_draft_write(&drafts[INDEX], 0, g_bytes_get_data(bytes, NULL),
                                     g_bytes_get_size(bytes), error) &&
                      tn_publish(drafts, FILES, self->is_forced || self->is_update, error);
    for (size_t i = 0; i < FILES; i++)
        tn_draft_clear(&drafts[i]);
    return is_written;
}

static bool take_dialect(const tn_indexing *self, tfdsname_dataset *index, tfdsname_error **error)
{
    index->dialect = self->job->options->dialect;
    for (size_t i = 0; i < index->split_count; i++) {
        if (!tn_require_headers(self->job->store, index, &index->splits[i], error))
            return false;
    }
    return true;
}

static bool write_index(tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) index = tn_gather_index(self, error);
    if (!index || !take_dialect(self, index, error) || !write_files(self, index, error))
        return false;
    if (self->old && self->old->offsets.form.path && !index->offsets.form.path)
        tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
                "removed %s, which belonged to the old index", self->offsets_path);
    tn_tell_left_out(self, index);
    if (self->is_update)
        tn_tell_documentation(self, index);
    else if (self->old && self->is_forced)
        tn_tell_changes(self, index);
    self->job->report->written = g_strdup(self->path);
    return true;
}

tfdsname_report *tfdsname_index_write(const char *dir, unsigned flags,
                                      const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    if (!validate(dir, flags, options, error))
        return NULL;
    tfdsname_options full = {.storage = options->storage,
                             .dialect = options->dialect,
                             .config = options->config,
                             .full = true,
                             .jobs = options->jobs,
                             .progress = options->progress,
                             .progress_data = options->progress_data};
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, &full);
    job.index.is_wanted = job.index.without_index = true;
    /* Otherwise two indexes of one changed file would each keep the other from being replaced. */
    job.index.without_index_above = flags & TFDSNAME_INDEX_FORCE;
    g_autofree char *clean = find_dir(job.store, dir, options, error);
    if (!clean)
        return NULL;
    job.report->root = g_strdup(clean);
    g_auto(tn_indexing) self = {
        .job = &job,
        .dir = clean,
        .records_hidden = flags & TFDSNAME_INDEX_ALL,
        .is_update = flags & TFDSNAME_INDEX_UPDATE,
        .is_forced = flags & TFDSNAME_INDEX_FORCE,
        .file_lists = options->index_files ? g_hash_table_ref(options->index_files) : NULL,
        .patterns = options->index_splits ? g_ptr_array_ref(options->index_splits) : NULL};
    bool is_whole;
    if (!require_dir(&self, error) || !tn_read_old(&self, options->manifest, error) ||
        !tn_hold_to_old(&self, &is_whole, error))
        return NULL;
    if (self.is_update && self.old)
        full.dialect = self.old->dialect;
    self.wants_offsets = wants_offsets(&self, flags);
    if (is_whole &&
        !(tn_choose_splits(&self, options, error) && choose_path(&self, options->manifest, error) &&
          add_files(&self, error) && tn_collect_offsets(&self, error) && tn_job_read(&job, error)))
        return NULL;
    tn_job_judge(&job);
    if (!is_whole)
        tn_hint(
            tn_warn(
                tn_job_warnings(&job), TFDSNAME_WARNING_CHANGED,
                "recorded files have changed, and an update accepts that only of documentation"),
            "if they were meant to change, record them with {force}");
    return !is_whole || !tfdsname_report_passed(job.report) || write_index(&self, error)
               ? g_steal_pointer(&job.report)
               : NULL;
}

const char *tfdsname_report_written(const tfdsname_report *report)
{
    return report->written;
}
