#include "dataset/lookup.h"

#include "base/error.h"
#include "base/path.h"
#include "dataset/diagnose.h"
#include "dataset/scan.h"
#include "name/grammar.h"
#include "name/repair.h"
#include "name/version.h"

void tn_location_clear(tn_location *location)
{
    g_free(location->dir);
    g_free(location->file_format);
    g_free(location->data_dir);
    tfdsname_error_free(location->warnings);
    *location = (tn_location){0};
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
    g_autoptr(json_object) root = tn_json_load(store, path, error);
    if (!root)
        return false;
    json_object *value = tn_json_member(root, "defaultConfigName");
    const char *text = tn_json_text(value);
    if (value && (!text || (*text && !tn_part_validate(text, TFDSNAME_PART_CONFIG, NULL)))) {
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "%s: default_config_name is not the name of a config", path);
        return tn_hint(error, "give the config yourself, as in name/config");
    }
    *config = text && *text ? g_strdup(text) : NULL;
    return true;
}

static int compare_newest_first(const void *a, const void *b)
{
    return tfdsname_version_compare(*(char *const *)b, *(char *const *)a);
}

/* Sets `dir` to the highest version in `above` that fits and holds metadata, if there is one. */
static bool find_version(tn_store *store, const char *above, const char *wanted, char **dir,
                         tfdsname_error **warnings, tfdsname_error **error)
{
    g_autoptr(GArray) entries =
        tn_store_preload(store, above, error) ? tn_store_list(store, above, error) : NULL;
    if (!entries)
        return false;
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind != TN_FILE &&
            tfdsname_version_matches(entry->name, wanted ? wanted : "*.*.*"))
            g_ptr_array_add(versions, entry->name);
    }
    g_ptr_array_sort(versions, compare_newest_first);
    for (guint i = 0; i < versions->len; i++) {
        g_autofree char *candidate = tn_path_join(above, versions->pdata[i]);
        bool holds;
        if (!tn_holds_info(store, candidate, &holds, error))
            return false;
        if (!holds)
            continue;
        g_ptr_array_set_size(versions, (int)i);
        g_autofree char *higher = tn_join_some(versions, 5);
        if (i)
            tn_warn(warnings, TFDSNAME_WARNING_PASSED_OVER,
                    "using %s; passed over %s, without " TN_INFO_NAME, candidate, higher);
        *dir = g_steal_pointer(&candidate);
        break;
    }
    return true;
}

/* The rules of look-up in one data dir. `dir` stays NULL if the dataset is not there. */
static bool find_in(tn_store *store, const tn_request *request, const char *data_dir, char **dir,
                    char **default_config, tfdsname_error **warnings, tfdsname_error **error)
{
    g_autofree char *name_dir = tn_path_join(data_dir, request->name);
    /* Without a config, the answer may be anywhere below the name. */
    if (!request->config && !tn_store_preload(store, name_dir, error))
        return false;
    if (request->version && tn_version_is_exact(request->version)) {
        g_autofree char *exact = tfdsname_reference_dir(request->reference, data_dir, error);
        bool holds;
        if (!exact || !tn_store_preload(store, exact, error) ||
            !tn_holds_info(store, exact, &holds, error))
            return false;
        if (holds) {
            *dir = g_steal_pointer(&exact);
            return true;
        }
    }
    g_autofree char *config = g_strdup(request->config);
    if (!config && !tn_default_config(store, name_dir, &config, error))
        return false;
    if (!request->config && !*default_config)
        *default_config = g_strdup(config);
    g_autofree char *above = config ? tn_path_join(name_dir, config) : g_strdup(name_dir);
    return find_version(store, above, request->version, dir, warnings, error);
}

static bool locate_valid(tn_store *store, const char *text, const tfdsname_options *options,
                         tn_location *location, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    if (!tn_request_init(&request, text, options, &location->warnings, error))
        return false;
    g_autofree char *default_config = NULL;
    for (guint i = 0; i < request.data_dirs->len; i++) {
        g_autofree char *dir = NULL;
        if (!find_in(store, &request, request.data_dirs->pdata[i], &dir, &default_config,
                     &location->warnings, error))
            return false;
        if (dir && location->dir) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is in two data dirs, as %s and as %s", text,
                    location->dir, dir);
            return tn_hint(error, "give just one --data-dir, or the directory itself");
        }
        if (dir) {
            location->dir = g_steal_pointer(&dir);
            location->data_dir = g_strdup(request.data_dirs->pdata[i]);
        }
    }
    location->file_format = g_strdup(request.file_format);
    return location->dir || tn_fail_not_found(store, &request, default_config, error);
}

/* A corrected spelling only helps if it is on disk; otherwise, what is on disk helps more. */
static void check_repair(tn_store *store, const char *text, const tfdsname_options *options,
                         tfdsname_error **error)
{
    g_autofree char *fixed = tn_reference_repair(text);
    g_auto(tn_location) location = {0};
    g_autoptr(tfdsname_error) cause = NULL;
    if (!fixed || locate_valid(store, fixed, options, &location, &cause) ||
        !tfdsname_error_hint(cause))
        return;
    if (g_str_has_prefix(tfdsname_error_hint(cause), "did you mean"))
        tn_hint(error, "%s", tfdsname_error_hint(cause));
    else
        tn_hint(error, "write %s, though %s: %s", fixed, tfdsname_error_message(cause),
                tfdsname_error_hint(cause));
}

bool tn_locate_reference(tn_store *store, const char *text, const tfdsname_options *options,
                         tn_location *location, tfdsname_error **error)
{
    if (locate_valid(store, text, options, location, error))
        return true;
    tn_location_clear(location);
    if (error && tfdsname_error_code(*error) == TFDSNAME_ERROR_SYNTAX)
        check_repair(store, text, options, error);
    return false;
}

bool tn_is_no_such_reference(const tfdsname_error *error)
{
    return tfdsname_error_code(error) == TFDSNAME_ERROR_SYNTAX ||
           tfdsname_error_code(error) == TFDSNAME_ERROR_NOT_FOUND;
}

bool tn_fail_neither(tn_store *store, const char *text, tfdsname_error **as_reference,
                     tfdsname_error **error)
{
    g_autofree char *path = tn_path_clean(text);
    tn_kind kind = tn_store_peek(store, path);
    const char *reason = kind == TN_ABSENT ? "does not exist"
                         : kind == TN_DIR  ? "holds no " TN_INFO_NAME
                                           : "is not a directory";
    g_autofree char *parent = tn_path_parent(path);
    bool in_real_dir = strchr(text, '/') && !strchr(text, '=') &&
                       tfdsname_error_code(*as_reference) == TFDSNAME_ERROR_SYNTAX &&
                       tn_store_peek(store, parent) == TN_DIR;
    g_autofree char *fixed = in_real_dir ? tn_reference_repair(text) : NULL;
    if (tn_looks_like_path(text) || (in_real_dir && !fixed)) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "'%s' is not a reference, and as a path it %s",
                text, reason);
        tn_hint(
            error,
            "a dataset's directory is DATA_DIR/name[/config]/x.y.z; tfdsname list --data-dir DATA_DIR shows them");
    } else {
        tn_reword(as_reference, tfdsname_error_code(*as_reference), "%s; and as a path, '%s' %s",
                  tfdsname_error_message(*as_reference), text, reason);
        tn_pass(error, as_reference);
    }
    if (kind != TN_ABSENT && error)
        tn_hint_for_path(store, path, error);
    return false;
}

bool tn_locate(tn_store *store, const char *text, const tfdsname_options *options,
               tn_location *location, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) as_reference = NULL;
    if (tn_locate_reference(store, text, options, location, &as_reference))
        return true;
    if (!tn_is_no_such_reference(as_reference) || !*text)
        return tn_pass(error, &as_reference);

    g_autofree char *path = tn_path_clean(text);
    bool holds;
    if (!tn_store_preload(store, path, error) || !tn_holds_info(store, path, &holds, error))
        return false;
    if (!holds)
        return tn_fail_neither(store, text, &as_reference, error);
    location->dir = g_steal_pointer(&path);
    location->file_format = g_strdup(tn_options(options)->file_format);
    return true;
}
