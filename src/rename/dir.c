/* A rename's changes to the data dir: the move of the directory, and default configs. */
#include "base/error.h"
#include "base/json_writer.h"
#include "base/path.h"
#include "lookup/scan.h"
#include "name/version.h"
#include "rename/rename.h"
#include "storage/change.h"

/* For a dataset that was given by its path, the metadata tells whether a config is part of that. */
static bool find_data_dir(tfdsname_rename *self, const tfdsname_dataset *dataset,
                          tfdsname_error **error)
{
    g_autofree char *parent = tn_path_parent(self->dir);
    g_autofree char *above = tn_path_parent(parent);
    const char *name = dataset->parts[TFDSNAME_PART_NAME];
    bool has_config =
        tn_equal(tn_path_name(parent), dataset->parts[TFDSNAME_PART_CONFIG]) ||
        (tn_equal(tn_path_name(above), name) && !tn_equal(tn_path_name(parent), name));
    if (!tn_version_is_exact(tn_path_name(self->dir)) ||
        !tn_equal(tn_path_name(has_config ? above : parent), name)) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "%s is not DATA_DIR/%s[/config]/x.y.z, so its new place is not known", self->dir,
                name);
        return tn_hint(error, "give it as a reference, with {data_dir}");
    }
    self->data_dir = has_config ? tn_path_parent(above) : g_strdup(above);
    return true;
}

static bool validate_free(const tfdsname_rename *self, const char *name, const char *config,
                          tfdsname_error **error)
{
    g_autofree char *target = tn_path_join(self->data_dir, self->journal.dir.to);
    g_autofree char *parent = tn_path_parent(target);
    struct stat status;
    bool in_dataset = false;
    if (!tn_examine(self->dir, &status, error))
        return false;
    if (S_ISLNK(status.st_mode))
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                       "%s is a symlink; rename the dataset where it really is", self->dir);
    if (!tn_examine(target, &status, error) ||
        (config && !tn_holds_tfds(self->store, parent, &in_dataset, error)))
        return false;
    if (status.st_mode || in_dataset)
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is taken", in_dataset ? parent : target);
    if (tn_is_never_dataset(name) ||
        (config && !tn_is_searched(&(tn_entry){(char *)config, TN_DIR, 0})))
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "no listing would show a dataset in %s",
                       target);
    if (strlen(name) > NAME_MAX || (config && strlen(config) > NAME_MAX))
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "a name in %s is over the limit of %d bytes",
                       target, NAME_MAX);
    tn_prepare_accesses(self->data_dir, self->journal.dir.from, self->journal.dir.to,
                        self->journal.outer_accesses);
    return tn_prepare_parents(self, self->data_dir, self->journal.dir.from, true, NULL, error) &&
           tn_prepare_parents(self, self->data_dir, self->journal.dir.to, true,
                              self->journal.new_outer_dirs, error);
}

bool tn_count_with_config(const tfdsname_rename *self, const char *name, const char *config,
                          unsigned *count, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = tn_texts_new();
    g_autoptr(tfdsname_error) problems = NULL;
    if (!tn_scan(self->store, self->data_dir, name, found, &problems, error))
        return false;
    *count = 0;
    for (guint i = 0; i < found->len; i++)
        *count += tn_equal(((tn_found *)found->pdata[i])->parts[TFDSNAME_PART_CONFIG], config);
    return !tn_has_error(problems) || tn_pass_error(error, &problems);
}

/* Sets a name's default config, or removes its file for NULL. */
static bool edit_default(tfdsname_rename *self, const char *name, const char *config,
                         tfdsname_error **error)
{
    g_array_append_vals(self->journal.defaults,
                        &(tn_edit){.path = tn_path_join(name, TN_DEFAULT_CONFIG_PATH)}, 1);
    tn_edit *edit =
        &g_array_index(self->journal.defaults, tn_edit, self->journal.defaults->len - 1);
    if (!tn_read_content(self, self->data_dir, edit->path, &edit->before, error))
        return false;
    g_autofree char *path = tn_path_join(self->data_dir, edit->path);
    g_autoptr(tn_json_doc) doc = edit->before ? tn_store_read_json(self->store, path, NULL, error)
                                              : tn_json_parse("{}", 2, path, NULL, error);
    if (!doc)
        return false;
    if (config) {
        tn_json *root = tn_json_root(doc);
        if ((tn_json_get(root, "defaultConfigName") &&
             !tn_json_set(doc, root, "defaultConfigName", config, error)) ||
            !tn_json_set(doc, root, "default_config_name", config, error) ||
            !(edit->after = tn_json_bytes(root, path, error)))
            return false;
    }
    g_ptr_array_add(self->edits,
                    config ? g_strdup_printf("%s: the default config is %s", edit->path, config)
                           : g_strdup_printf("%s: removed", edit->path));
    return tn_prepare_parents(self, self->data_dir, edit->path, true, self->journal.new_outer_dirs,
                              error);
}

static bool prepare_defaults(tfdsname_rename *self, const char *const old[2],
                             const char *const new[2], tfdsname_error **error)
{
    g_autofree char *old_dir = tn_path_join(self->data_dir, old[0]);
    g_autofree char *new_dir = tn_path_join(self->data_dir, new[0]);
    g_autofree char *old_default = NULL;
    g_autofree char *new_default = NULL;
    if (!tn_default_config(self->store, old_dir, &old_default, error) ||
        !tn_default_config(self->store, new_dir, &new_default, error))
        return false;
    if (!old_default || !tn_equal(old_default, old[1]))
        return true;
    unsigned versions;
    unsigned without_config;
    if (!tn_count_with_config(self, old[0], old[1], &versions, error) ||
        !tn_count_with_config(self, new[0], NULL, &without_config, error))
        return false;
    g_autofree char *old_file = tn_path_join(old[0], TN_DEFAULT_CONFIG_PATH);
    g_autofree char *new_file = tn_path_join(new[0], TN_DEFAULT_CONFIG_PATH);
    tn_prepare_accesses(self->data_dir, old_file, new_file, self->journal.outer_accesses);
    bool was_last = versions == 1;
    if (tn_equal(old[0], new[0]))
        return !was_last || tn_equal(old[1], new[1]) || edit_default(self, new[0], new[1], error);
    /* A default would hide the new name's datasets that have no config. */
    if (!new_default && !without_config && !edit_default(self, new[0], new[1], error))
        return false;
    if (was_last)
        tn_warn(&self->warnings, TFDSNAME_WARNING_NO_DEFAULT, "%s loses its default config, %s",
                old[0], old[1]);
    return !was_last || edit_default(self, old[0], NULL, error);
}

bool tn_prepare_dir(tfdsname_rename *self, const tfdsname_reference *to,
                    const tfdsname_dataset *before, tfdsname_error **error)
{
    if (!self->data_dir && !find_data_dir(self, before, error))
        return false;
    g_autofree char *start = tn_path_join(self->data_dir, "");
    const char *from = self->dir + strlen(start);
    g_auto(GStrv) parts = g_strsplit(from, "/", -1);
    const char *old[] = {parts[0], parts[2] ? parts[1] : NULL};
    const char *config = tfdsname_reference_get(to, TFDSNAME_PART_CONFIG);
    const char *new[] = {tfdsname_reference_get(to, TFDSNAME_PART_NAME), config ? config : old[1]};
    const char *version = tfdsname_reference_get(to, TFDSNAME_PART_VERSION);
    g_autofree char *leaf = version ? tn_version_dir_name(version) : g_strdup(tn_path_name(from));
    g_autofree char *target = g_build_path("/", new[0], new[1] ? new[1] : "", leaf, NULL);
    if (tn_equal(from, target))
        return true;
    self->journal.dir = (tn_renaming){g_strdup(from), g_steal_pointer(&target)};
    return validate_free(self, new[0], new[1], error) && prepare_defaults(self, old, new, error);
}
