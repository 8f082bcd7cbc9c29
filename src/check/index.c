/* Gathering an index: a deep check that keeps each file's size, count and checksum. */
#include "layout/index.h"

#include "base/error.h"
#include "base/path.h"
#include "check/job.h"
#include "layout/loose.h"
#include "storage/change.h"

static bool lies_below(const char *path, const char *dir)
{
    g_autofree char *parent = tn_path_parent(path);
    g_autofree char *real_parent = tn_store_identity(parent);
    g_autofree char *real_dir = tn_store_identity(dir);
    g_autofree char *inside = tn_path_join(real_parent, "");
    g_autofree char *start = tn_path_join(real_dir, "");
    return g_str_has_prefix(inside, start);
}

/* Before hours of reading, whether the result could be written. */
static bool require_free(const tn_loading *loading, const char *path, unsigned flags,
                         tfdsname_error **error)
{
    if (tn_scheme_length(path)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "can't write %s, as object stores are only read",
                path);
        return tn_hint(
            error,
            "write a local file with --manifest FILE, and then copy it there or keep giving that option");
    }
    struct stat status;
    g_autofree char *dir = tn_path_parent(path);
    if (!tn_examine(path, &status, error))
        return false;
    tn_entry entry;
    if (!tn_store_stat(loading->store, path, &entry, error))
        return false;
    /* /dev/stdout is a symlink, and may lead to a regular file. */
    if (entry.kind == TN_DIR || entry.kind == TN_OTHER ||
        (S_ISLNK(status.st_mode) && lies_below(path, "/dev"))) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is not a regular file, so it is not replaced",
                path);
        return tn_hint(error, "give --manifest the name of a file");
    }
    g_autofree char *usual = tn_index_path("");
    bool is_other_manifest = !tn_equal(tn_path_name(path), usual) &&
                             (status.st_mode ? tn_is_manifest : tn_is_reserved_name)(path);
    if (is_other_manifest ||
        (tn_format_of_path(path).is_data && (status.st_mode || lies_below(path, loading->dir)))) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "%s is named like a shard or another tool's manifest, so it is not %s", path,
                status.st_mode ? "replaced" : "written");
        return tn_hint(error, "give --manifest another name");
    }
    if (status.st_mode && !(flags & TFDSNAME_INDEX_FORCE)) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is there already", path);
        return tn_hint(
            error,
            "check --deep holds the files to it; --force replaces it with what they hold now");
    }
    return tn_require_writable(dir, error) ||
           tn_hint(error, "keep the index elsewhere with --manifest FILE");
}

static bool load(tn_loading *loading, const tfdsname_options *options, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_preload(loading->store, loading->dir, error) ||
        !tn_store_stat(loading->store, loading->dir, &entry, error))
        return false;
    if (entry.kind != TN_DIR)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s %s", loading->dir,
                       entry.kind == TN_ABSENT ? "does not exist" : "is not a directory");
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(loading, &cause);
    if (outcome == TN_LOADED && loading->dataset->layout->owns_directory) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is a dataset of TFDS, which needs no index",
                loading->dir);
        return tn_hint(error, "its metadata has the counts, and its records have checksums");
    }
    /* An index would hide the damage of TFDS's metadata. */
    if (outcome == TN_BROKEN && (loading->dataset->layout->owns_directory ||
                                 tfdsname_error_code(cause) == TFDSNAME_ERROR_IO))
        return tn_pass(error, &cause);
    if (options->index_splits)
        return tn_load_named_patterns(loading, options->index_splits, error) == TN_LOADED;
    if (outcome != TN_FOREIGN)
        return outcome == TN_LOADED || tn_pass(error, &cause);
    outcome = tn_load_loose(loading, error);
    if (outcome == TN_FOREIGN && error) {
        tn_reword(error, TFDSNAME_ERROR_NOT_FOUND, "can't index %s: %s", loading->dir,
                  tfdsname_error_message(*error));
        tn_hint(error, "name its files with --split NAME=PATTERN");
    }
    return outcome == TN_LOADED;
}

static bool add_group(tn_loading *index, const tn_group *group, tfdsname_error **error)
{
    g_autofree char *start = tn_path_join(index->dir, "");
    size_t first = tn_listed(index);
    for (guint i = 0; i < group->files->len; i++) {
        const tn_file *file = group->files->pdata[i];
        bool is_second_form = i && g_array_index(group->indexes, uint64_t, i) ==
                                       g_array_index(group->indexes, uint64_t, i - 1);
        g_autofree char *digest = g_strdup_printf("crc32c:%08x%c", file->crc, '\0');
        tn_shard row = {{file->path + strlen(start), file->size, .digests = digest},
                        .examples = !file->size                          ? 0
                                    : file->examples != TFDSNAME_UNKNOWN ? file->examples
                                                                         : file->facts->examples};
        g_autofree char *unpacked =
            tn_unpacked_name(row.form.path); /* as the index's reader will */
        row.unpacked.path = unpacked;
        if (!is_second_form && !tn_list_shard(index, "", row, error))
            return false;
    }
    return tn_list_split(index, group->split->name, group->split->file_format, first,
                         tn_listed(index) - first, error);
}

/* The format that reading showed. Checks will hold every file to it, so all must have it. */
static const char *found_format(const tn_job *job)
{
    const tn_container *shared = NULL;
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        for (guint k = 0; group->split && k < group->files->len; k++) {
            const tn_file *file = group->files->pdata[k];
            if (!file->size)
                continue;
            if (!file->format.container || (shared && shared != file->format.container))
                return TN_UNKNOWN_FORMAT;
            shared = file->format.container;
        }
    }
    return shared ? shared->name : TN_UNKNOWN_FORMAT;
}

static bool write_index(const tn_job *job, const tfdsname_dataset *dataset, const char *path,
                        unsigned flags, tfdsname_error **error)
{
    g_auto(tn_loading) index = {job->store, dataset->dir};
    tn_index_begin(&index);
    const char *format = tn_equal(dataset->file_format, TN_UNKNOWN_FORMAT) ? found_format(job)
                                                                           : dataset->file_format;
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        if (group->split && !add_group(&index, group, error))
            return false;
    }
    tn_list_done(&index, format, NULL);
    g_autoptr(GBytes) bytes = tn_index_bytes(index.dataset);
    return tn_write_whole(path, bytes, flags & TFDSNAME_INDEX_FORCE, error);
}

tfdsname_report *tfdsname_index_write(const char *dir, unsigned flags,
                                      const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    const tfdsname_options deep = {.storage = options->storage,
                                   .deep = true,
                                   .jobs = options->jobs,
                                   .progress = options->progress,
                                   .progress_data = options->progress_data};
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, &deep);
    job.is_indexing = true;
    g_autofree char *clean = tn_path_clean(dir);
    g_autofree char *path =
        options->manifest ? tn_path_clean(options->manifest) : tn_index_path(clean);
    g_auto(tn_loading) loading = {job.store, clean, options->file_format, .without_index = true};
    if (!*dir) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "the directory can't be empty; the current one is .");
        return NULL;
    }
    if (!load(&loading, options, error) || !require_free(&loading, path, flags, error) ||
        !tn_add_loaded(&job, loading.dataset, error) || !tn_job_read(&job, error))
        return NULL;
    tn_job_judge(&job);
    bool is_sound = tfdsname_report_passed(job.report);
    return !is_sound || write_index(&job, loading.dataset, path, flags, error)
               ? g_steal_pointer(&job.report)
               : NULL;
}
