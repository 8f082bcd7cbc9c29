#include "layout/data_dir.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "container/container.h"
#include "layout/tfds.h"
#include "name/grammar.h"
#include "name/version.h"

bool tn_holds_tfds(tn_store *store, const char *dir, bool *holds, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(dir, TN_TFDS_MANIFEST);
    tn_entry entry;
    bool known = tn_store_stat(store, path, &entry, error);
    *holds = known && entry.kind != TN_ABSENT;
    return known;
}

bool tn_is_tfds_shard(const char *path)
{
    static const char *const formats[] = {"tfrecord", "riegeli", "array_record", NULL};
    const tn_container *container = tn_format_of_path(path).container;
    tn_numbering at;
    size_t length = strlen(path);
    return (container && g_strv_contains(formats, container->name)) ||
           (tn_find_marked_index(path, length, &at) && at.total_end == length);
}

bool tn_is_unfinished(const char *name)
{
    const char *mark = strstr(name, ".incomplete");
    if (!mark)
        return g_str_has_prefix(name, "incomplete.");
    g_autofree char *version = g_strndup(name, (size_t)(mark - name));
    return tn_version_is_exact(version);
}

bool tn_is_searched(const tn_entry *entry)
{
    return entry->kind != TN_FILE && entry->kind != TN_DANGLING && *entry->name != '.' &&
           !tn_is_unfinished(entry->name);
}

bool tn_is_never_dataset(const char *name)
{
    return tn_equal(name, "downloads") || tn_equal(name, "lost+found");
}

bool tn_default_config(tn_store *store, const char *name_dir, char **config, tfdsname_error **error)
{
    *config = NULL;
    g_autofree char *path = tn_path_join(name_dir, TN_DEFAULT_CONFIG_PATH);
    tn_entry entry;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind == TN_ABSENT)
        return true;
    g_autoptr(tn_json_doc) doc = tn_store_read_json(store, path, NULL, error);
    if (!doc)
        return false;
    const tn_json *value = tn_json_member(tn_json_root(doc), "defaultConfigName");
    const char *text = tn_json_text(value);
    if (value && (!text || (*text && !tn_part_validate(text, TFDSNAME_PART_CONFIG, NULL)))) {
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "%s: default_config_name is not the name of a config", path);
        return tn_hint(error, "give the config yourself, as in name/config");
    }
    *config = text && *text ? g_strdup(text) : NULL;
    return true;
}
