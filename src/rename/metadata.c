/* A rename's edits of dataset_info.json. Each sets one member, and all else keeps its value. */
#include "base/error.h"
#include "name/version.h"
#include "rename/rename.h"

/* `other_key` is the snake_case spelling, which is kept if the file uses it. */
static bool set_text(tfdsname_rename *self, tn_json_doc *doc, tn_json *object, const char *key,
                     const char *other_key, const char *value, const char *split,
                     tfdsname_error **error)
{
    const char *old = tn_json_text(tn_json_member(object, key));
    if (!value || tn_equal(old, value))
        return true;
    key =
        other_key && tn_json_get(object, other_key) && !tn_json_get(object, key) ? other_key : key;
    g_autofree char *line =
        g_strdup_printf(TN_TFDS_MANIFEST ": %s%s%s: %s -> %s", key, split ? " of the split " : "",
                        split ? split : "", old ? old : "(none)", value);
    g_ptr_array_add(self->edits, tn_escape(line));
    return tn_json_set(doc, object, key, value, error);
}

static bool validate_split_names(GHashTable *map, const tfdsname_dataset *dataset,
                                 tfdsname_error **error)
{
    GHashTableIter each;
    void *old;
    void *new;
    for (g_hash_table_iter_init(&each, map); g_hash_table_iter_next(&each, &old, &new);) {
        if (!tn_dataset_split(dataset, old, error))
            return false;
        if (!tn_is_all(new, TN_DASHED) || tn_equal(new, "all"))
            return tn_fail(
                error, TFDSNAME_ERROR_SYNTAX,
                "no split expression could name '%s': use letters, numbers, _ and -, but not 'all'",
                (char *)new);
    }
    return true;
}

bool tn_prepare_metadata(tfdsname_rename *self, tn_json_doc *doc, const tfdsname_reference *to,
                         const char *text, const tfdsname_options *options,
                         const tfdsname_dataset *before, tfdsname_error **error)
{
    g_autoptr(tfdsname_template) tmpl = text ? tfdsname_template_parse_tfds(text, error) : NULL;
    if ((text && !tmpl) ||
        (options->new_splits && !validate_split_names(options->new_splits, before, error)))
        return false;
    tn_json *root = tn_json_root(doc);
    if (to) {
        const char *version = tfdsname_reference_get(to, TFDSNAME_PART_VERSION);
        g_autofree char *plain = version ? tn_version_dir_name(version) : NULL;
        const char *name = tfdsname_reference_get(to, TFDSNAME_PART_NAME);
        const char *config = tfdsname_reference_get(to, TFDSNAME_PART_CONFIG);
        if (!set_text(self, doc, root, "name", NULL, name, NULL, error) ||
            !set_text(self, doc, root, "configName", "config_name", config, NULL, error) ||
            !set_text(self, doc, root, "version", NULL, plain, NULL, error))
            return false;
    }
    for (size_t i = 0; i < before->split_count; i++) {
        tn_json *split = &tn_json_member(root, "splits")->items[i];
        const char *name = before->splits[i].name;
        const char *new_name =
            options->new_splits ? g_hash_table_lookup(options->new_splits, name) : NULL;
        if (!set_text(self, doc, split, "name", NULL, new_name, name, error))
            return false;
        if (tmpl && !tn_equal(tmpl->fields[TFDSNAME_FIELD_TEXT], before->splits[i].template_text) &&
            !set_text(self, doc, split, "filepathTemplate", "filepath_template",
                      tmpl->fields[TFDSNAME_FIELD_TEXT], name, error))
            return false;
    }
    return !self->edits->len || tn_require_no_symlink(self, TN_TFDS_MANIFEST, error);
}
