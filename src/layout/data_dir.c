#include "layout/data_dir.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "container/container.h"
#include "filenames/shard_name.h"
#include "filenames/unfinished.h"
#include "layout/listing.h"
#include "layout/loose.h"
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

bool tn_is_tfds_dataset(tn_store *store, const char *dir, bool *is_tfds, tfdsname_error **error)
{
    g_auto(tn_loading) loading = {.store = store, .dir = dir};
    g_autoptr(tfdsname_error) cause = NULL;
    tn_loading_reset(&loading, &tn_tfds);
    *is_tfds = tn_tfds.load(&loading, &cause) != TN_FOREIGN;
    if (loading.fault)
        return tn_pass(error, &loading.fault);
    if (*is_tfds || !tn_loading_has(&loading, TN_TFDS_MANIFEST))
        return true;
    g_autoptr(GArray) entries = tn_store_list(store, dir, error);
    /* With nothing beside it, that file's fault is all there is to tell. */
    *is_tfds = entries && entries->len == 1;
    for (guint i = 0; entries && !*is_tfds && i < entries->len; i++)
        *is_tfds = tn_is_tfds_shard(g_array_index(entries, tn_entry, i).name);
    return entries;
}

bool tn_load_if_tfds(tn_store *store, const char *dir, const char *file_format,
                     tfdsname_dataset **dataset, tfdsname_error **error)
{
    bool is_tfds;
    *dataset = NULL;
    if (!tn_holds_tfds(store, dir, &is_tfds, error))
        return false;
    g_autoptr(tfdsname_error) cause = NULL;
    if (!is_tfds || (*dataset = tn_tfds_load(store, dir, file_format, &cause)))
        return true;
    if (tfdsname_error_code(cause) != TFDSNAME_ERROR_METADATA)
        return tn_pass(error, &cause);
    return tn_is_tfds_dataset(store, dir, &is_tfds, error) && (!is_tfds || tn_pass(error, &cause));
}

typedef struct {
    tn_store *store;
    GHashTable *followed; /* the real paths of the symlinks to directories so far; or NULL */
    bool is_beside_features;
    tn_contents contents;
} search;

static bool is_settled(const search *s)
{
    return s->contents == TN_DATASET || s->contents == TN_LOST_METADATA;
}

/* A directory that is named like a version is a dataset of its own, below a config's name. */
static bool may_hold_shards(const tn_entry *entry)
{
    return tn_is_searched(entry) && *entry->name != '_' && !tn_version_is_exact(entry->name) &&
           !tn_equal(entry->name, "lost+found");
}

static void judge_files(search *s, const GArray *entries, bool is_top)
{
    bool has_data = false;
    bool has_tfds_shard = false;
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind == TN_DIR)
            continue;
        if (tn_is_leftover(entry->name)) {
            s->contents = TN_BEING_WRITTEN;
        } else if (*entry->name != '.' && *entry->name != '_') {
            has_tfds_shard |= (is_top || s->is_beside_features) && tn_is_tfds_shard(entry->name);
            has_data = has_data || tn_format_of_path(entry->name).is_data ||
                       tn_format_name(entry->name) || tn_may_be_loose_shard(entry->name) ||
                       (entry->kind == TN_FILE && tn_is_reserved_name(entry->name));
        }
    }
    if (has_tfds_shard || has_data)
        s->contents = has_tfds_shard ? TN_LOST_METADATA : TN_DATASET;
    else if (tn_has_unfinished_job(entries))
        s->contents = TN_BEING_WRITTEN;
}

static bool search_below(search *s, const char *dir, const GArray *entries, tfdsname_error **error)
{
    for (guint i = 0; !is_settled(s) && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (!may_hold_shards(entry))
            continue;
        if (!tn_entry_require_known(entry, dir, error))
            return false;
        g_autofree char *below = tn_path_join(dir, entry->name);
        if (entry->is_link && !s->followed)
            s->followed = tn_text_set_new();
        if (entry->is_link && !g_hash_table_add(s->followed, tn_store_identity(below)))
            continue;
        g_autoptr(GArray) inside = tn_store_list(s->store, below, error);
        if (!inside)
            return false;
        judge_files(s, inside, false);
        if (!search_below(s, below, inside, error))
            return false;
    }
    return true;
}

bool tn_version_contents(tn_store *store, const char *dir, tn_contents *contents,
                         tfdsname_error **error)
{
    /* One look settles it for TFDS, however many shards there are. */
    bool holds;
    *contents = TN_DATASET;
    if (!tn_holds_tfds(store, dir, &holds, error))
        return false;
    if (holds)
        return true;
    g_auto(tn_loading) loading = {store, dir, .only_names = true,
                                  .entries = tn_store_list(store, dir, error)};
    if (!loading.entries)
        return false;
    search s = {store, .is_beside_features = tn_entries_find(loading.entries, TN_FEATURES_NAME)};
    judge_files(&s, loading.entries, true);
    bool is_known = search_below(&s, dir, loading.entries, error);
    g_clear_pointer(&s.followed, g_hash_table_unref);
    if (!is_known || s.contents == TN_DATASET)
        return is_known;
    /* Some manifests are known only by what they say, and their files may all be lost. */
    g_autoptr(tfdsname_error) cause = NULL;
    if (!loading.entries->len ||
        (!tn_table_log(&loading) && tn_load_dir(&loading, &cause) == TN_FOREIGN))
        *contents = s.contents;
    return !cause || tfdsname_error_code(cause) != TFDSNAME_ERROR_IO || tn_pass(error, &cause);
}

bool tn_is_dataset_dir(tn_store *store, const char *dir, bool *is_dataset, tfdsname_error **error)
{
    tn_contents contents;
    bool is_known = tn_version_contents(store, dir, &contents, error);
    *is_dataset = is_known && contents == TN_DATASET;
    return is_known;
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
