/* Preparing an undo: the last journal, and whether what it describes is still so. */
#include "base/error.h"
#include "base/path.h"
#include "lookup/scan.h"
#include "name/reference.h"
#include "name/version.h"
#include "rename/index.h"
#include "storage/change.h"

/* The data dir, if the dataset is at `relative` in one. */
static char *data_dir_for(const tfdsname_rename *self, const char *relative)
{
    g_autofree char *end = g_strconcat("/", relative, NULL);
    if (!g_str_has_suffix(self->dir, end))
        return NULL;
    g_autofree char *found = g_strndup(self->dir, MAX(strlen(self->dir) - strlen(end), 1));
    return !self->data_dir || tn_equal(self->data_dir, found) ? g_steal_pointer(&found) : NULL;
}

static bool find_data_dir(tfdsname_rename *self, tfdsname_error **error)
{
    const tn_renaming *dir = &self->journal.dir;
    g_autofree char *if_moved = self->stage >= TN_PLACING ? data_dir_for(self, dir->to) : NULL;
    g_autofree char *if_not = self->stage <= TN_PLACING ? data_dir_for(self, dir->from) : NULL;
    if (!if_moved == !if_not) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "the journal is of a move from %s to %s, which does not tell where %s belongs",
                dir->from, dir->to, self->dir);
        return tn_hint(
            error, "give it as a reference, with {data_dir}; it must be in one of those places");
    }
    g_free(self->data_dir);
    self->data_dir = if_moved ? g_steal_pointer(&if_moved) : g_steal_pointer(&if_not);
    return true;
}

static bool validate_place(const char *base, const char *relative, bool wanted,
                           tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(base, relative);
    struct stat status;
    return tn_examine(path, &status, error) &&
           ((status.st_mode != 0) == wanted ||
            tn_fail(error, wanted ? TFDSNAME_ERROR_NOT_FOUND : TFDSNAME_ERROR_CONFLICT,
                    "%s is %s, so the rename can't be undone", path, wanted ? "missing" : "taken"));
}

/* A finished rename is undone in full or not at all; an unfinished one, as far as it can be. */
static bool validate_files(const tfdsname_rename *self, tfdsname_error **error)
{
    const GArray *files = self->journal.files;
    bool finished = self->stage == TN_FINISHED;
    g_autoptr(GHashTable) freed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++)
        g_hash_table_add(freed, g_array_index(files, tn_renaming, i).to);
    for (guint i = 0; i < files->len; i++) {
        const tn_renaming *file = &g_array_index(files, tn_renaming, i);
        if (!tn_prepare_parents(self, self->dir, file->from, false, NULL, error) ||
            !tn_prepare_parents(self, self->dir, file->to, false, NULL, error))
            return false;
        if (finished && (!validate_place(self->dir, file->to, true, error) ||
                         (!g_hash_table_contains(freed, file->from) &&
                          !validate_place(self->dir, file->from, false, error))))
            return false;
    }
    const char *home = self->journal.dir.from;
    if (finished && !tn_require_staging_free(self, error))
        return false;
    return !finished || !home ||
           (validate_place(self->data_dir, home, false, error) &&
            tn_prepare_parents(self, self->data_dir, self->journal.dir.to, true, NULL, error) &&
            tn_prepare_parents(self, self->data_dir, home, true, NULL, error));
}

/* A default that the rename made must stay if other versions have joined its config since. */
static bool keep_shared_default(tfdsname_rename *self, tfdsname_error **error)
{
    GArray *defaults = self->journal.defaults;
    if (self->stage != TN_FINISHED || !defaults->len || g_array_index(defaults, tn_edit, 0).before)
        return true;
    g_auto(GStrv) parts = g_strsplit(self->journal.dir.to, "/", 3);
    unsigned versions;
    if (!tn_count_with_config(self, parts[0], parts[1], &versions, error))
        return false;
    if (versions > 1)
        g_array_remove_index(defaults, 0);
    return true;
}

/* A reference without an exact version finds the newest. If another version has an interrupted
 * rename, the user probably means that one, so fail. */
static bool validate_no_other_is_meant(const tfdsname_rename *self, const char *text,
                                       const tn_location *location, tfdsname_error **error)
{
    g_autoptr(tfdsname_reference) reference =
        location->data_dir ? tfdsname_reference_parse(text, NULL) : NULL;
    const char *version =
        reference ? tfdsname_reference_get(reference, TFDSNAME_PART_VERSION) : NULL;
    if (!reference || (version && tn_version_is_exact(version)))
        return true;
    g_autoptr(GPtrArray) found = tn_texts_new();
    tn_scan(self->store, location->data_dir, tfdsname_reference_get(reference, TFDSNAME_PART_NAME),
            found, NULL, NULL);
    for (guint i = 0; i < found->len; i++) {
        if (!tn_require_no_rename(self->store, ((tn_found *)found->pdata[i])->dir, error))
            return false;
    }
    return true;
}

static bool validate_edits(tfdsname_rename *self, tfdsname_error **error)
{
    for (guint i = 0; i <= self->journal.defaults->len; i++) {
        tn_edit *edit =
            i ? &g_array_index(self->journal.defaults, tn_edit, i - 1) : &self->journal.metadata;
        g_autoptr(GBytes) now = NULL;
        if (!tn_read_content(self, i ? self->data_dir : self->dir, edit->path, &now, error))
            return false;
        if (tn_same_content(now, edit->before))
            continue;
        if (tn_same_content(now, edit->after)) {
            g_autofree char *line =
                g_strdup_printf("%s: %s", edit->path, edit->before ? "restored" : "removed");
            g_ptr_array_add(self->edits, tn_escape(line));
        } else if (i) {
            tn_warn(&self->warnings, TFDSNAME_WARNING_IGNORED,
                    "%s has changed since the rename, and stays as it is", edit->path);
            g_array_remove_index(self->journal.defaults, --i);
        } else {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "%s/%s has changed since the rename, and an undo would lose that", self->dir,
                    edit->path);
            return tn_hint(error, "rename the dataset back instead");
        }
    }
    return true;
}

tfdsname_rename *tfdsname_rename_new_undo(const char *dataset, const tfdsname_options *options,
                                          tfdsname_error **error)
{
    g_auto(tn_location) location = {0};
    g_autoptr(tfdsname_rename) self = tn_rename_start(dataset, options, &location, error);
    if (!self || !tn_unfinished_stage(self->store, self->dir, &self->stage, error))
        return NULL;
    if (self->stage == TN_NO_JOURNAL &&
        !validate_no_other_is_meant(self, dataset, &location, error))
        return NULL;
    self->is_undo = true;
    if (!tn_count_finished(self->store, self->dir, &self->number, error))
        return NULL;
    if (self->stage == TN_NO_JOURNAL && !self->number) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no rename to undo", location.dir);
        tn_hint(error, "give the dataset by its new name; {check} finds an interrupted one");
        return NULL;
    }
    if (self->stage == TN_WRITING)
        return g_steal_pointer(&self);
    self->stage = self->stage == TN_NO_JOURNAL ? TN_FINISHED : self->stage;
    g_autofree char *path = tn_journal_path(location.dir, self->stage, self->number);
    if (!tn_journal_read(&self->journal, self->store, path, error) ||
        (self->journal.dir.from && !find_data_dir(self, error)) || !validate_files(self, error) ||
        !keep_shared_default(self, error) || !validate_edits(self, error) ||
        !tn_require_no_index_above(self, error) || !tn_prepare_indexes(self, error) ||
        !tn_find_broken_links(self, error))
        return NULL;
    tn_rename_show(self, &location);
    return g_steal_pointer(&self);
}
