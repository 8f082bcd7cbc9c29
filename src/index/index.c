/* The steps of writing an index. Nothing on disk changes before the last. */
#include "base/error.h"
#include "base/path.h"
#include "check/hearing.h"
#include "index/indexing.h"
#include "storage/change.h"

static void indexing_clear(tn_indexing *self)
{
    g_clear_pointer(&self->patterns, g_ptr_array_unref);
    g_clear_pointer(&self->others, g_ptr_array_unref);
    tfdsname_dataset_free(self->old);
    tfdsname_dataset_free(self->dataset);
    tfdsname_dataset_free(self->owner);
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
    bool asks_more = flags & TFDSNAME_INDEX_FORCE || options->index_splits || options->file_format;
    return !(flags & TFDSNAME_INDEX_UPDATE && asks_more) ||
           tn_fail(
               error, TFDSNAME_ERROR_ARGUMENT,
               "an update keeps the index's splits and format, so it can't be forced or given others");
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

/* Finds the index that is there, and keeps the witnesses from holding the files to it. */
static bool find_old(tn_indexing *self, const char *manifest, tfdsname_error **error)
{
    g_autofree char *real = tn_store_real_path(self->dir, error);
    for (size_t i = 0; real && i < G_N_ELEMENTS(tn_index_names); i++) {
        g_autofree char *path =
            manifest ? tn_path_clean(manifest) : tn_path_join(self->dir, tn_index_names[i]);
        tn_entry entry;
        if (!tn_store_stat(self->job->store, path, &entry, error))
            return false;
        if (entry.kind == TN_FILE && !self->old_path)
            self->old_path = g_steal_pointer(&path);
        if (!i || self->may_replace)
            g_hash_table_add(self->job->heard, tn_path_join(real, tn_index_names[i]));
    }
    return real != NULL;
}

static void keep_patterns(tn_indexing *self)
{
    for (size_t i = 0; i < self->old->split_count && self->old->splits[i].pattern; i++) {
        self->patterns = self->patterns ? self->patterns : tn_texts_new();
        g_ptr_array_add(self->patterns, g_strdup(self->old->splits[i].name));
        g_ptr_array_add(self->patterns, g_strdup(self->old->splits[i].pattern));
    }
}

static bool read_old(tn_indexing *self, tfdsname_error **error)
{
    if (!self->old_path && self->is_update) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no index to update", self->dir);
        return tn_hint(error, "write one first, without {update}");
    }
    if (!self->old_path || !self->may_replace)
        return true;
    g_autoptr(tfdsname_error) cause = NULL;
    self->old = tn_index_load(self->job->store, self->dir, self->old_path, &cause);
    if (!self->old && self->is_update)
        return tn_pass(error, &cause);
    if (!self->old) {
        tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
                "can't say what differs from the old index: %p", tn_message_of(cause));
    } else if (self->is_update) {
        self->records_all |= self->old->others.listed != NULL;
        self->has_offsets |= self->old->offsets.form.path != NULL;
        keep_patterns(self);
    }
    return true;
}

/* An update holds the recorded files to their names and sizes. Gives false if some fail that. */
static bool trust_old(const tn_indexing *self)
{
    tn_job *job = self->job;
    job->has_index = true;
    for (size_t i = 0; i <= self->old->split_count; i++) {
        const tn_split *split =
            i < self->old->split_count ? &self->old->splits[i] : &self->old->others;
        tn_hear_split(job, self->dir, tn_testimony_of(self->old, split), split);
    }
    bool is_whole = !job->unlisted->len && !g_hash_table_size(job->reported);
    for (guint i = 0; i < job->all_files->len; i++) {
        tn_file *file = job->all_files->pdata[i];
        file->is_trusted = true;
        is_whole &= !file->finding && tn_expected_size(file) == file->size;
    }
    return is_whole;
}

/* A recorded file that has become a shard has to be counted. */
static void distrust_new_shards(const tn_indexing *self)
{
    g_autoptr(GHashTable) records = tn_records_of(self->old);
    for (size_t i = 0; self->dataset && i < self->dataset->split_count; i++) {
        const tn_split *split = &self->dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            const tn_record *record = g_hash_table_lookup(records, split->listed[k].path);
            g_autofree char *path = tn_path_join(self->dir, split->listed[k].path);
            if (record && !record->split->name)
                tn_job_file(self->job, path)->is_trusted = false;
        }
    }
}

static bool choose_path(tn_indexing *self, const char *manifest, tfdsname_error **error)
{
    self->path = manifest          ? tn_path_clean(manifest)
                 : self->is_update ? g_strdup(self->old_path)
                                   : tn_path_join(self->dir, tn_index_names[!self->dataset]);
    return (!self->old_path || tn_require_place(self, self->old_path, error)) &&
           tn_require_place(self, self->path, error) && tn_place_offsets(self, error);
}

static bool add_others(tn_indexing *self, tfdsname_error **error)
{
    if (!(self->others = tn_walk_files(self, error)))
        return false;
    tn_group *group = tn_group_new(self->job);
    group->is_miscellany = true;
    for (guint i = 0; i < self->others->len; i++) {
        const char *relative = self->others->pdata[i];
        g_autofree char *path = tn_path_join(self->dir, relative);
        /* With patterns there was no search, which would have judged the visible files. */
        bool is_visible = *relative != '.' && !strstr(relative, "/.");
        tn_file *file = tn_group_add_as(
            self->job, group, path, 0, self->patterns && is_visible ? TN_INCIDENTAL : TN_WITNESSED);
        if (file)
            file->is_recorded = true;
        if (self->patterns && tn_is_leftover(path))
            tn_job_find(self->job, tn_finding_leftover_file(path));
    }
    return self->others->len || self->dataset ||
           tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s holds no file to record", self->dir);
}

/* Patterns choose what is judged. Otherwise the directory is checked as check would. */
static bool add_files(tn_indexing *self, tfdsname_error **error)
{
    tn_job *job = self->job;
    bool is_loose = self->dataset && self->dataset->layout->is_inferred;
    return (!is_loose || tn_add_loaded(job, self->dataset, error)) &&
           (self->patterns || tn_add_tree(job, self->dir, error)) &&
           (!self->records_all || add_others(self, error)) && tn_hear_above(job, error);
}

/* A file that is still being fetched has its full size, and may pass every test of structure. */
static void refuse_downloads(const tfdsname_report *report)
{
    for (guint i = 0; i < report->findings->len; i++) {
        tn_finding *finding = report->findings->pdata[i];
        finding->severity = finding->is_download ? TN_ERROR : finding->severity;
    }
}

static bool remove_offsets(const tn_indexing *self, tfdsname_error **error)
{
    if (!self->offsets_path)
        return true;
    if (!tn_remove_file(self->offsets_path, error))
        return false;
    tn_hint(tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
                    "removed %s, which belonged to the old index", self->offsets_path),
            "{offsets} writes it again");
    return true;
}

/* The index is put in place before its offsets, so that the old one never lacks its own. If a kill
 * comes between, the new one says that they are stale or missing. */
static bool write_index(const tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) index = tn_gather_index(self, error);
    g_auto(tn_offsets_draft) offsets = {0};
    if (!index || (self->has_offsets && !tn_draft_offsets(self, index, &offsets, error)))
        return false;
    g_autoptr(GBytes) bytes = tn_index_bytes(index, error);
    if (!bytes || !tn_write_whole(self->path, bytes, self->may_replace, error) ||
        !(self->has_offsets ? tn_draft_publish(&offsets, error) : remove_offsets(self, error)))
        return false;
    if (self->old_path && !tn_equal(self->old_path, self->path) &&
        !tn_remove_file(self->old_path, error))
        return false;
    if (!self->records_all && !self->patterns)
        tn_tell_left_out(self, index);
    if (self->old && !self->is_update)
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
    const tfdsname_options full = {.storage = options->storage,
                                   .config = options->config,
                                   .full = true,
                                   .jobs = options->jobs,
                                   .progress = options->progress,
                                   .progress_data = options->progress_data};
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, &full);
    job.is_indexing = job.without_index = true;
    /* Otherwise two indexes of one changed file would each keep the other from being replaced. */
    job.without_index_above = flags & TFDSNAME_INDEX_FORCE;
    g_autofree char *clean = tn_path_clean(dir);
    job.report->root = g_strdup(clean);
    g_auto(tn_indexing) self = {
        .job = &job,
        .dir = clean,
        .records_all = flags & TFDSNAME_INDEX_ALL,
        .has_offsets = flags & TFDSNAME_INDEX_OFFSETS,
        .is_update = flags & TFDSNAME_INDEX_UPDATE,
        .may_replace = flags & (TFDSNAME_INDEX_FORCE | TFDSNAME_INDEX_UPDATE),
        .patterns = options->index_splits ? g_ptr_array_ref(options->index_splits) : NULL};
    if (!require_dir(&self, error) || !find_old(&self, options->manifest, error) ||
        !read_old(&self, error))
        return NULL;
    if (!self.is_update || (self.old && trust_old(&self))) {
        if (!tn_choose_splits(&self, options, error) ||
            !choose_path(&self, options->manifest, error))
            return NULL;
        if (self.is_update)
            distrust_new_shards(&self);
        if (!add_files(&self, error) || !tn_job_read(&job, error))
            return NULL;
    }
    tn_job_judge(&job);
    refuse_downloads(job.report);
    return !tfdsname_report_passed(job.report) || write_index(&self, error)
               ? g_steal_pointer(&job.report)
               : NULL;
}

const char *tfdsname_report_written(const tfdsname_report *report)
{
    return report->written;
}
