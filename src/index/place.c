/* Where an index is written. */
#include "base/error.h"
#include "base/path.h"
#include "index/indexing.h"
#include "storage/change.h"

static bool is_own_name(const char *name)
{
    return tn_equal(name, tn_index_names[0]) || tn_equal(name, tn_index_names[1]);
}

static bool lies_below(const char *path, const char *dir)
{
    g_autofree char *parent = tn_path_parent(path);
    g_autofree char *real_parent = tn_store_identity(parent);
    g_autofree char *real_dir = tn_store_identity(dir);
    g_autofree char *inside = tn_path_join(real_parent, "");
    g_autofree char *start = tn_path_join(real_dir, "");
    return g_str_has_prefix(inside, start);
}

bool tn_is_our_file(const tn_indexing *self, const char *path, bool *is_ours,
                    tfdsname_error **error)
{
    tn_entry entry;
    *is_ours = false;
    if (!tn_store_stat(self->job->store, path, &entry, error))
        return false;
    if (entry.kind != TN_FILE)
        return true;
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, self->job->store, path, entry.size, NULL);
    const guchar *start = tn_next(&stream, TN_HEAD_BYTES);
    tn_offsets_head head;
    *is_ours = start && (tn_get_head(start, &head) || tn_starts_as_index(start, TN_HEAD_BYTES));
    return !stream.error || tn_pass(error, &stream.error);
}

bool tn_place_offsets(tn_indexing *self, tfdsname_error **error)
{
    const char *path = self->offsets_path = tn_offsets_path(self->path);
    tn_entry entry;
    bool is_ours;
    if (!tn_store_stat(self->job->store, path, &entry, error) ||
        !tn_is_our_file(self, path, &is_ours, error))
        return false;
    /* Beside an index with another name, a file that it does not record may be someone else's. */
    is_ours |= (self->old && self->old->offsets.form.path) ||
               (self->is_forced && is_own_name(tn_path_name(self->path)));
    self->owns_offsets_path = entry.kind == TN_ABSENT || (entry.kind == TN_FILE && is_ours);
    if (self->owns_offsets_path || !self->wants_offsets)
        return true;
    if (entry.kind != TN_FILE)
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                       "%s is not a regular file, so it is not replaced", path);
    if (self->is_forced)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is there already", path);
    return tn_hint(error, "remove it, or replace it with {force}");
}

bool tn_require_place(const tn_indexing *self, const char *path, tfdsname_error **error)
{
    if (tn_scheme_length(path)) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "can't write %s, as object stores are only read",
                path);
        return tn_hint(
            error,
            "write a local file with {manifest FILE}, and then copy it there or keep giving that option");
    }
    struct stat status;
    g_autofree char *dir = tn_path_parent(path);
    if (!tn_examine(path, &status, error))
        return false;
    tn_entry entry;
    if (!tn_store_stat(self->job->store, path, &entry, error))
        return false;
    /* /dev/stdout is a symlink, and may lead to a regular file. */
    if (entry.kind == TN_DIR || entry.kind == TN_OTHER ||
        (S_ISLNK(status.st_mode) && lies_below(path, "/dev"))) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is not a regular file, so it is not replaced",
                path);
        return tn_hint(error, "give {manifest} the name of a file");
    }
    bool is_other_manifest = !is_own_name(tn_path_name(path)) &&
                             (status.st_mode ? tn_is_manifest : tn_is_reserved_name)(path);
    if (is_other_manifest ||
        (tn_format_of_path(path).is_data && (status.st_mode || lies_below(path, self->dir)))) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "%s is named like a shard or another tool's manifest, so it is not %s", path,
                status.st_mode ? "replaced" : "written");
        return tn_hint(error, "give {manifest} another name");
    }
    if (status.st_mode && !self->is_forced && !self->is_update) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is there already", path);
        return tn_hint(
            error,
            "{check} holds the files to it; {update} adds new files, and {force} replaces it with what they hold now");
    }
    return tn_require_writable(dir, error) ||
           tn_hint(error, "keep the index elsewhere with {manifest FILE}");
}
