/* Preparing a rename, and reading what it will do. */
#include "rename/rename.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/path.h"
#include "layout/data_dir.h"
#include "lookup/request.h"
#include "name/version.h"
#include "rename/index.h"

static char *absolute(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *whole = *path == '/' ? g_strdup(path) : tn_path_join(here, path);
    /* Symlinks may spell the dataset's name, so they are resolved only to find where .. leads. */
    return strstr(whole, "/..") ? tn_store_identity(whole) : tn_path_clean(whole);
}

tfdsname_rename *tn_rename_start(const char *dataset, const tfdsname_options *options,
                                 tn_location *location, tfdsname_error **error)
{
    g_autoptr(tfdsname_rename) self = g_new0(tfdsname_rename, 1);
    tn_journal_init(&self->journal);
    self->store = tn_store_new(NULL);
    self->shown = tn_texts_new();
    self->edits = tn_texts_new();
    g_auto(tn_request) request = {0};
    tn_request_init(&request, dataset, options, NULL);
    const char *remote = tn_scheme_length(dataset) ? dataset : NULL;
    for (guint i = 0; request.reference && i < request.data_dirs->len; i++)
        remote =
            tn_scheme_length(request.data_dirs->pdata[i]) ? request.data_dirs->pdata[i] : remote;
    if (remote) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "only a local dataset can be renamed, and %s is not local", remote);
        return NULL;
    }
    bool is_tfds;
    if (!tn_locate(self->store, dataset, options, location, error) ||
        !tn_require_no_conditions(location->conditions, error) ||
        !tn_holds_tfds(self->store, location->dir, &is_tfds, error))
        return NULL;
    if (!is_tfds) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                "only a TFDS dataset can be renamed, and %s holds no " TN_TFDS_MANIFEST,
                location->dir);
        tn_hint(error, "no other layout records its name, so just move the directory");
        return NULL;
    }
    if (tn_options(options)->where) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "only a whole dataset can be renamed, not a selection of its partitions");
        return NULL;
    }
    self->warnings = g_steal_pointer(&location->warnings);
    if (location->data_dir) {
        g_autofree char *start = tn_path_join(location->data_dir, "");
        self->data_dir = absolute(location->data_dir);
        self->dir = tn_path_join(self->data_dir, location->dir + strlen(start));
    } else {
        self->dir = absolute(location->dir);
    }
    return g_steal_pointer(&self);
}

static void show(tfdsname_rename *self, char *old_path, char *new_path)
{
    g_ptr_array_add(self->shown, self->is_undo ? new_path : old_path);
    g_ptr_array_add(self->shown, self->is_undo ? old_path : new_path);
}

void tn_rename_show(tfdsname_rename *self, const tn_location *location)
{
    const tn_renaming *dir = &self->journal.dir;
    const char *data_dir = location->data_dir ? location->data_dir : self->data_dir;
    g_autofree char *from = dir->from ? tn_path_join(data_dir, dir->from) : g_strdup(location->dir);
    g_autofree char *to = dir->from ? tn_path_join(data_dir, dir->to) : g_strdup(location->dir);
    if (dir->from)
        show(self, g_strdup(from), g_strdup(to));
    for (guint i = 0; i < self->journal.files->len; i++) {
        const tn_renaming *file = &g_array_index(self->journal.files, tn_renaming, i);
        show(self, tn_path_join(from, file->from), tn_path_join(to, file->to));
    }
}

static tfdsname_reference *parse_new_name(const char *text, tfdsname_error **error)
{
    g_autoptr(tfdsname_reference) to = tfdsname_reference_parse(text, error);
    if (!to)
        return NULL;
    const char *version = tfdsname_reference_get(to, TFDSNAME_PART_VERSION);
    if (tfdsname_reference_get(to, TFDSNAME_PART_NAMESPACE) || tfdsname_reference_kwarg_count(to) ||
        (version && !tn_version_is_exact(version))) {
        tn_fail(error, TFDSNAME_ERROR_SYNTAX,
                "the new name '%s' can't have a namespace, kwargs or wildcards", text);
        return NULL;
    }
    return g_steal_pointer(&to);
}

/* The journal must fit the limits of the code that reads it back. */
static bool validate_size(const tfdsname_rename *self, tfdsname_error **error)
{
    return tn_journal_fits(&self->journal) ||
           tn_fail(
               error, TFDSNAME_ERROR_LIMIT,
               "the journal would be over the limit of 128 MiB, 8 million values or this process's memory");
}

static bool prepare_all(tfdsname_rename *self, const tn_location *location,
                        const tfdsname_reference *to, const char *text,
                        const tfdsname_options *options, tfdsname_error **error)
{
    tn_edit *metadata = &self->journal.metadata;
    g_autofree char *path = tn_path_join(location->dir, TN_TFDS_MANIFEST);
    if (!tn_require_no_rename(self->store, location->dir, error) ||
        !tn_read_content(self, self->dir, TN_TFDS_MANIFEST, &metadata->before, error))
        return false;
    g_autoptr(tn_json_doc) doc = tn_parse_content(metadata->before, path, error);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    g_autoptr(tfdsname_dataset) before =
        root ? tn_tfds_from_json(root, location->dir, NULL, error) : NULL;
    if (!before || !tn_prepare_metadata(self, doc, to, text, options, before, error))
        return false;
    g_autoptr(tfdsname_dataset) after = tn_tfds_from_json(root, location->dir, NULL, error);
    if (!after)
        return error ? tn_reword(error, TFDSNAME_ERROR_CONFLICT, "the result would be wrong: %p",
                                 tn_message_of(*error))
                     : false;
    metadata->after =
        self->edits->len ? tn_json_bytes(root, path, error) : g_bytes_ref(metadata->before);
    if (!metadata->after)
        return false;
    if (!tn_count_finished(self->store, self->dir, &self->number, error))
        return false;
    self->number++;
    return (!to || tn_prepare_dir(self, to, before, error)) &&
           tn_prepare_files(self, before, after, error) && tn_require_staging_free(self, error) &&
           tn_find_broken_links(self, error) && tn_require_no_index_above(self, error) &&
           (!self->edits->len || tn_prepare_indexes(self, error)) && validate_size(self, error);
}

tfdsname_rename *tfdsname_rename_new(const char *dataset, const char *to, const char *tmpl,
                                     const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tfdsname_reference) name = to ? parse_new_name(to, error) : NULL;
    g_auto(tn_location) location = {0};
    g_autoptr(tfdsname_rename) self =
        name || !to ? tn_rename_start(dataset, options, &location, error) : NULL;
    if (!self || !prepare_all(self, &location, name, tmpl, tn_options(options), error))
        return NULL;
    tn_rename_show(self, &location);
    if (!self->shown->len && !self->edits->len)
        tn_warn(&self->warnings, TFDSNAME_WARNING_EMPTY, "%s has those names already",
                location.dir);
    return g_steal_pointer(&self);
}

void tfdsname_rename_free(tfdsname_rename *rename)
{
    if (!rename)
        return;
    tn_journal_clear(&rename->journal);
    tn_store_free(rename->store);
    g_free(rename->dir);
    g_free(rename->data_dir);
    g_ptr_array_unref(rename->shown);
    g_ptr_array_unref(rename->edits);
    tfdsname_error_free(rename->warnings);
    g_free(rename);
}

const tfdsname_error *tfdsname_rename_warnings(const tfdsname_rename *rename)
{
    return rename->warnings;
}

size_t tfdsname_rename_count(const tfdsname_rename *rename)
{
    return rename->shown->len / 2;
}

const char *tfdsname_rename_from(const tfdsname_rename *rename, size_t i)
{
    return i < tfdsname_rename_count(rename) ? rename->shown->pdata[2 * i] : NULL;
}

const char *tfdsname_rename_to(const tfdsname_rename *rename, size_t i)
{
    return i < tfdsname_rename_count(rename) ? rename->shown->pdata[2 * i + 1] : NULL;
}

const char *tfdsname_rename_edit(const tfdsname_rename *rename, size_t i)
{
    return i < rename->edits->len ? rename->edits->pdata[i] : NULL;
}
