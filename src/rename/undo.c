/* Planning an undo: the last journal, and whether what it describes is still so. */
#include "base/error.h"
#include "base/path.h"
#include "lookup/scan.h"
#include "name/reference.h"
#include "name/version.h"
#include "rename/rename.h"
#include "storage/change.h"

/* The data dir, if the dataset is at `relative` in one. */
static char *data_dir_for(const tfdsname_rename *plan, const char *relative)
{
    g_autofree char *end = g_strconcat("/", relative, NULL);
    if (!g_str_has_suffix(plan->dir, end))
        return NULL;
    g_autofree char *found = g_strndup(plan->dir, MAX(strlen(plan->dir) - strlen(end), 1));
    return !plan->data_dir || tn_equal(plan->data_dir, found) ? g_steal_pointer(&found) : NULL;
}

static bool find_data_dir(tfdsname_rename *plan, tfdsname_error **error)
{
    const tn_renaming *dir = &plan->journal.dir;
    g_autofree char *if_moved = plan->stage >= TN_PLACING ? data_dir_for(plan, dir->to) : NULL;
    g_autofree char *if_not = plan->stage <= TN_PLACING ? data_dir_for(plan, dir->from) : NULL;
    if (!if_moved == !if_not) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "the journal is of a move from %s to %s, which does not tell where %s belongs",
                dir->from, dir->to, plan->dir);
        return tn_hint(
            error, "give it as a reference, with --data-dir; it must be in one of those places");
    }
    g_free(plan->data_dir);
    plan->data_dir = if_moved ? g_steal_pointer(&if_moved) : g_steal_pointer(&if_not);
    return true;
}

static bool validate_place(const char *base, const char *relative, bool wanted, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(base, relative);
    struct stat status;
    return tn_examine(path, &status, error) &&
           ((status.st_mode != 0) == wanted ||
            tn_fail(error, wanted ? TFDSNAME_ERROR_NOT_FOUND : TFDSNAME_ERROR_CONFLICT,
                    "%s is %s, so the rename can't be undone", path, wanted ? "missing" : "taken"));
}

/* An unfinished rename is always taken back as far as it can be; a finished one, all or not at all.
 */
static bool validate_files(const tfdsname_rename *plan, tfdsname_error **error)
{
    const GArray *files = plan->journal.files;
    bool finished = plan->stage == TN_FINISHED;
    g_autoptr(GHashTable) freed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++)
        g_hash_table_add(freed, g_array_index(files, tn_renaming, i).to);
    for (guint i = 0; i < files->len; i++) {
        const tn_renaming *file = &g_array_index(files, tn_renaming, i);
        if (!tn_prepare_parents(plan, plan->dir, file->from, false, NULL, error) ||
            !tn_prepare_parents(plan, plan->dir, file->to, false, NULL, error))
            return false;
        if (finished && (!validate_place(plan->dir, file->to, true, error) ||
                         (!g_hash_table_contains(freed, file->from) &&
                          !validate_place(plan->dir, file->from, false, error))))
            return false;
    }
    const char *home = plan->journal.dir.from;
    if (finished && !tn_require_staging_free(plan, error))
        return false;
    return !finished || !home ||
           (validate_place(plan->data_dir, home, false, error) &&
            tn_prepare_parents(plan, plan->data_dir, plan->journal.dir.to, true, NULL, error) &&
            tn_prepare_parents(plan, plan->data_dir, home, true, NULL, error));
}

/* A default that the rename made must stay if other versions have joined its config since. */
static bool keep_shared_default(tfdsname_rename *plan, tfdsname_error **error)
{
    GArray *defaults = plan->journal.defaults;
    if (plan->stage != TN_FINISHED || !defaults->len || g_array_index(defaults, tn_edit, 0).before)
        return true;
    g_auto(GStrv) parts = g_strsplit(plan->journal.dir.to, "/", 3);
    unsigned versions;
    if (!tn_count_with_config(plan, parts[0], parts[1], &versions, error))
        return false;
    if (versions > 1)
        g_array_remove_index(defaults, 0);
    return true;
}

/* The newest version must not be taken back by a user who means to repair another. */
static bool validate_no_other_is_meant(const tfdsname_rename *plan, const char *text,
                                    const tn_location *location, tfdsname_error **error)
{
    g_autoptr(tfdsname_reference) reference =
        location->data_dir ? tfdsname_reference_parse(text, NULL) : NULL;
    const char *version =
        reference ? tfdsname_reference_get(reference, TFDSNAME_PART_VERSION) : NULL;
    if (!reference || (version && tn_version_is_exact(version)))
        return true;
    g_autoptr(GPtrArray) found = tn_texts_new();
    tn_scan(plan->store, location->data_dir, tfdsname_reference_get(reference, TFDSNAME_PART_NAME),
            found, NULL, NULL);
    for (guint i = 0; i < found->len; i++) {
        if (!tn_require_no_rename(plan->store, ((tn_found *)found->pdata[i])->dir, error))
            return false;
    }
    return true;
}

static bool validate_edits(tfdsname_rename *plan, tfdsname_error **error)
{
    for (guint i = 0; i <= plan->journal.defaults->len; i++) {
        tn_edit *edit =
            i ? &g_array_index(plan->journal.defaults, tn_edit, i - 1) : &plan->journal.metadata;
        g_autoptr(GBytes) now = NULL;
        if (!tn_read_content(plan, i ? plan->data_dir : plan->dir, edit->path, &now, error))
            return false;
        if (tn_same_content(now, edit->before))
            continue;
        if (tn_same_content(now, edit->after)) {
            g_autofree char *line =
                g_strdup_printf("%s: %s", edit->path, edit->before ? "restored" : "removed");
            g_ptr_array_add(plan->edits, tn_escape(line));
        } else if (i) {
            tn_warn(&plan->warnings, TFDSNAME_WARNING_IGNORED,
                    "%s has changed since the rename, and stays as it is", edit->path);
            g_array_remove_index(plan->journal.defaults, --i);
        } else {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "%s/%s has changed since the rename, and an undo would lose that", plan->dir,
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
    g_autoptr(tfdsname_rename) plan = tn_rename_start(dataset, options, &location, error);
    if (!plan || !tn_unfinished_stage(plan->store, plan->dir, &plan->stage, error))
        return NULL;
    if (plan->stage == TN_NO_JOURNAL && !validate_no_other_is_meant(plan, dataset, &location, error))
        return NULL;
    plan->is_undo = true;
    plan->number = tn_finished_count(plan->store, plan->dir);
    if (plan->stage == TN_NO_JOURNAL && !plan->number) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no rename to undo", location.dir);
        tn_hint(error, "give the dataset by its new name; tfdsname check finds an interrupted one");
        return NULL;
    }
    if (plan->stage == TN_WRITING)
        return g_steal_pointer(&plan);
    plan->stage = plan->stage == TN_NO_JOURNAL ? TN_FINISHED : plan->stage;
    g_autofree char *path = tn_journal_path(location.dir, plan->stage, plan->number);
    if (!tn_journal_read(&plan->journal, plan->store, path, error) ||
        (plan->journal.dir.from && !find_data_dir(plan, error)) || !validate_files(plan, error) ||
        !keep_shared_default(plan, error) || !validate_edits(plan, error) ||
        !tn_find_broken_links(plan, error))
        return NULL;
    tn_rename_show(plan, &location);
    return g_steal_pointer(&plan);
}
