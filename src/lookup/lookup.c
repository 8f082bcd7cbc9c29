#include "lookup/lookup.h"

#include "base/error.h"
#include "base/path.h"
#include "layout/loose.h"
#include "lookup/diagnose.h"
#include "lookup/find.h"
#include "lookup/one_file.h"
#include "lookup/scan.h"
#include "lookup/unrecorded.h"
#include "name/repair.h"
#include "name/version.h"

#define WHERE_DATASETS_ARE \
    "a dataset's directory is DATA_DIR/name[/config]/x.y.z; {list DATA_DIR} shows them"

void tn_location_clear(tn_location *location)
{
    g_free(location->dir);
    g_free(location->file_format);
    g_free(location->data_dir);
    g_free(location->version);
    g_free(location->exact);
    g_free(location->config);
    g_clear_pointer(&location->conditions, g_ptr_array_unref);
    g_clear_pointer(&location->passed_over, g_ptr_array_unref);
    tfdsname_error_free(location->warnings);
    *location = (tn_location){0};
}

tn_narrowed_options *tn_options_at(const tn_location *location, const tfdsname_options *options)
{
    tn_narrowed_options *narrowed = tn_options_with_where(options, location->conditions);
    narrowed->file_format = location->file_format;
    if (location->config)
        narrowed->config = location->config;
    return narrowed;
}

/* Whether `text` is a reference that is found. If not, it searches for a hint, which is slow. */
static bool explain_reference(tn_store *store, const char *text, const tfdsname_options *options,
                              tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    g_auto(tn_location) location = {0};
    g_auto(tn_misses) misses = {0};
    return tn_request_init(&request, text, options, error) &&
           tn_find_reference(store, text, &request, &misses, &location, error) &&
           (location.dir || tn_fail_not_found(store, &request, &misses, error));
}

/* A corrected spelling only helps if it is on disk; otherwise, what is on disk helps more. */
static void validate_repair(tn_store *store, const char *text, const tfdsname_options *options,
                            tfdsname_error **error)
{
    g_autofree char *fixed = tn_reference_repair(text);
    g_autoptr(tfdsname_error) cause = NULL;
    if (!fixed || explain_reference(store, fixed, options, &cause))
        return;
    if (tn_has_guess(cause))
        tn_copy_hint(error, cause);
    else if (tn_hint_of(cause))
        tn_hint(error, "write %s, though %p: %p", fixed, tn_message_of(cause), tn_hint_of(cause));
}

bool tn_fail_neither(tn_store *store, const char *text, const tfdsname_options *options,
                     tfdsname_error **error)
{
    if (!error)
        return false;
    g_autofree char *path = tn_path_clean(text);
    tn_entry entry = {.kind = TN_ABSENT};
    if (*text && strlen(text) <= TFDSNAME_TEXT_MAX && !tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind != TN_ABSENT) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "'%s' %s", text,
                entry.kind == TN_DIR ? "is no dataset's directory" : "is not a directory");
        tn_hint(error, WHERE_DATASETS_ARE);
        tn_hint_for_path(store, path, error);
        return false;
    }
    if (tn_is_whole_namespace(text)) {
        tn_fail(error, TFDSNAME_ERROR_SYNTAX, "'%s' names a namespace, and no dataset in it", text);
        return tn_hint(error, "{list} with %s shows what is there", text);
    }
    g_autoptr(tfdsname_error) cause = NULL;
    tfdsname_error **as_reference = &cause;
    if (explain_reference(store, text, options, as_reference))
        tn_fail(as_reference, TFDSNAME_ERROR_NOT_FOUND,
                "'%s' is no reference, as the directory before its = is here", text);
    if (tfdsname_error_code(cause) == TFDSNAME_ERROR_SYNTAX)
        validate_repair(store, text, options, as_reference);
    else if (tfdsname_error_code(cause) != TFDSNAME_ERROR_NOT_FOUND)
        return tn_pass(error, as_reference);
    g_autofree char *parent = tn_path_parent(path);
    bool in_real_dir = strchr(text, '/') && !strchr(text, '=') &&
                       tfdsname_error_code(*as_reference) == TFDSNAME_ERROR_SYNTAX;
    if (in_real_dir && !tn_store_stat(store, parent, &entry, error))
        return false;
    in_real_dir &= entry.kind == TN_DIR;
    g_autofree char *fixed = in_real_dir ? tn_reference_repair(text) : NULL;
    if (tn_looks_like_path(text) || (in_real_dir && !fixed)) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                "'%s' is not a reference, and as a path it does not exist", text);
        return tn_hint(error, WHERE_DATASETS_ARE);
    }
    tn_reword(as_reference, tfdsname_error_code(*as_reference),
              "%p; and as a path, '%s' does not exist", tn_message_of(*as_reference), text);
    return tn_pass(error, as_reference);
}

/* Whether it stands for anything but itself. Text that does not parse is judged by its look. */
static bool is_pattern(const char *text)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, NULL);
    if (!pattern)
        return strpbrk(text, "{}@") || strstr(text, "::");
    if (pattern->count > 1 || tn_pattern_reads_files(pattern))
        return true;
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, NULL, NULL);
    return !tn_equal(tfdsname_paths_next(paths, NULL), text);
}

/* Spark and Hive name directories like split=train, so a path through one parses as a reference
 * with a kwarg. It is a path if the directory before the kwarg is here, and either holds such a
 * partition or is followed by a pattern. */
static bool leads_through_partition(tn_store *store, const char *text, tfdsname_error **error)
{
    const char *equals = strchr(text, '=');
    const char *slash = equals ? memrchr(text, '/', (size_t)(equals - text)) : NULL;
    g_autofree char *dir = slash ? g_strndup(text, (size_t)(slash - text)) : NULL;
    tn_entry entry;
    if (!dir || !tn_store_stat(store, dir, &entry, error) || entry.kind != TN_DIR)
        return false;
    g_autofree char *key = g_strndup(slash + 1, (size_t)(equals - slash));
    g_autofree char *path = tn_path_clean(text);
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind != TN_ABSENT || is_pattern(equals))
        return true;
    g_autoptr(GArray) entries = tn_store_list(store, dir, error);
    return entries && tn_entries_from(entries, key) < tn_entries_past(entries, key);
}

/* `wants_version` is set for a reference such as digits:9.*.*, whose stars are no wildcards. */
static bool resolve_reference(tn_store *store, const char *text, const tfdsname_options *options,
                              tn_location *location, bool *wants_version, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    g_autoptr(tfdsname_error) cause = NULL;
    bool usable = tn_request_init(&request, text, options, &cause);
    g_autoptr(tfdsname_error) fault = NULL;
    if (request.reference && leads_through_partition(store, text, &fault))
        return true;
    if (fault)
        return tn_pass(error, &fault);
    *wants_version = request.version;
    if (!usable) {
        bool may_be_path = *text && (tfdsname_error_code(cause) == TFDSNAME_ERROR_SYNTAX ||
                                     tfdsname_error_code(cause) == TFDSNAME_ERROR_NOT_FOUND ||
                                     strlen(text) > TFDSNAME_TEXT_MAX);
        return may_be_path || tn_pass(error, &cause);
    }
    g_auto(tn_misses) misses = {0};
    if (!tn_find_reference(store, text, &request, &misses, location, error))
        return false;
    const char *config = tn_options(options)->config;
    return !location->config || !config || tn_equal(config, location->config) ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s names the config '%s', and {config} '%s'",
                   text, location->config, config);
}

bool tn_resolve(tn_store *store, const char *text, const tfdsname_options *options,
                tn_location *location, tfdsname_error **error)
{
    bool wants_version = false;
    if (tn_options(options)->manifest) {
        *location = (tn_location){TN_IS_DIR, tn_path_clean(text), g_strdup(options->file_format)};
        return true;
    }
    if (!resolve_reference(store, text, options, location, &wants_version, error))
        return false;
    if (location->dir) {
        location->meaning = TN_IS_REFERENCE;
        return true;
    }
    tn_location_clear(location);
    location->file_format = g_strdup(tn_options(options)->file_format);
    g_autofree char *path = tn_path_clean(text);
    bool patterned = !wants_version && is_pattern(text);
    /* Asking a store about a pattern's own text would only cost round trips. */
    bool may_exist = strlen(text) <= TFDSNAME_TEXT_MAX && !(patterned && tn_scheme_length(path));
    tn_entry entry = {.kind = TN_ABSENT};
    if (may_exist &&
        !(tn_store_preload(store, path, error) && tn_store_stat(store, path, &entry, error)))
        return false;
    if (entry.kind != TN_ABSENT) {
        location->meaning = entry.kind == TN_DIR   ? TN_IS_DIR
                            : tn_is_manifest(path) ? TN_IS_MANIFEST
                                                   : TN_IS_FILE;
        location->dir =
            location->meaning == TN_IS_MANIFEST ? tn_path_parent(path) : g_steal_pointer(&path);
    } else if (patterned) {
        location->meaning = TN_IS_PATTERN;
    } else if (may_exist) {
        if (!tn_find_by_prefix(store, path, &location->dir, error))
            return false;
        location->meaning = location->dir ? TN_IS_FILE : TN_IS_NOTHING;
    }
    return true;
}

/* Shards count even if they don't open. */
static bool holds_shards(tn_store *store, const char *dir, bool for_check, bool *holds,
                         tfdsname_error **error)
{
    g_auto(tn_loading) loading = {.store = store, .dir = dir};
    g_autoptr(tfdsname_error) cause = NULL;
    *holds = tn_load_dir(&loading, &cause) != TN_FOREIGN ||
             tn_load_loose(&loading, &cause) != TN_FOREIGN;
    if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_pass(error, &cause);
    /* A check also takes a directory above datasets. */
    return *holds || !for_check || tn_holds_data(store, dir, holds, error);
}

/* `path` is where the text leads as a path. */
static bool require_no_namesake(tn_store *store, const char *text, const char *path,
                                const tn_location *location, bool for_check, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind != TN_DIR)
        return true;
    g_autofree char *here = tn_store_identity(path);
    g_autofree char *in_data_dir =
        tn_path_join(location->data_dir ? location->data_dir : location->dir, text);
    g_autofree char *there = tn_store_identity(in_data_dir);
    g_autofree char *found = tn_store_identity(location->dir);
    bool holds = false;
    if (!tn_equal(here, there) && !tn_equal(here, found) &&
        !holds_shards(store, path, for_check, &holds, error))
        return false;
    if (!holds)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "'%s' is both the dataset %s and a directory of shards",
            text, location->dir);
    return tn_hint(error, "write ./%s for the directory, or %s for the dataset", text,
                   tn_equal(location->exact, text) ? location->dir : location->exact);
}

bool tn_require_one_meaning(tn_store *store, const char *text, const tn_location *location,
                            bool for_check, tfdsname_error **error)
{
    g_autofree char *path = tn_path_clean(text);
    return require_no_namesake(store, text, path, location, for_check, error);
}

char *tn_anchor(const char *text, const char *dir, const tfdsname_options *options,
                tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_location) location = {0};
    bool wants_version = false;
    if (*text == '/' || tn_scheme_length(text))
        return g_strdup(text);
    if (!options->manifest &&
        !resolve_reference(store, text, options, &location, &wants_version, error))
        return NULL;
    /* With this start, no path is taken for a reference. */
    g_autofree char *start = *dir == '/' || tn_scheme_length(dir) || tn_equal(dir, ".")
                                 ? g_strdup(dir)
                                 : g_strconcat("./", dir, NULL);
    g_autofree char *joined =
        g_strconcat(start, "/", text + (g_str_has_prefix(text, "./") ? 2 : 0), NULL);
    g_autofree char *path = tn_path_clean(joined);
    if (location.dir)
        return tn_scheme_length(path) ||
                       require_no_namesake(store, text, path, &location, false, error)
                   ? g_strdup(text)
                   : NULL;
    bool patterned = !wants_version && !options->manifest && is_pattern(text);
    tn_entry entry = {.kind = TN_ABSENT};
    if (!tn_scheme_length(path) && strlen(path) <= TFDSNAME_TEXT_MAX &&
        !tn_store_stat(store, path, &entry, error))
        return NULL;
    if (entry.kind == TN_ABSENT && patterned)
        return tfdsname_pattern_rebase(text, start, error);
    g_autofree char *prefixed = NULL;
    if (entry.kind == TN_ABSENT && !tn_scheme_length(path) && strlen(path) <= TFDSNAME_TEXT_MAX &&
        !tn_find_by_prefix(store, path, &prefixed, error))
        return NULL;
    /* A mistyped reference is better explained as one. */
    if (entry.kind == TN_ABSENT && !prefixed && !tn_scheme_length(path) && !options->manifest &&
        !tn_looks_like_path(text) && tn_kind_for_hint(store, text) == TN_ABSENT) {
        tn_fail_neither(store, text, options, error);
        return NULL;
    }
    return g_steal_pointer(&joined);
}

bool tn_require_indexed_dir(tn_store *store, const char *dir, bool for_check,
                            tfdsname_error **error)
{
    tn_entry entry = {.kind = TN_DIR};
    if ((for_check || !tn_scheme_length(dir)) &&
        !(tn_store_preload(store, dir, error) && tn_store_stat(store, dir, &entry, error)))
        return false;
    if (entry.kind == TN_DIR)
        return true;
    bool is_absent = entry.kind == TN_ABSENT;
    tn_fail(error, is_absent || !for_check ? TFDSNAME_ERROR_NOT_FOUND : TFDSNAME_ERROR_ARGUMENT,
            "%s %s", dir, is_absent ? "does not exist" : "is not a directory");
    return tn_hint(error, "with {manifest}, name the directory that holds the indexed files");
}

/* A version's directory, or another that opens as a dataset or has a manifest. */
static bool is_own_dir(tn_store *store, const char *dir, bool *is_own, tfdsname_error **error)
{
    if (tn_version_is_exact(tn_path_name(dir)))
        return tn_is_dataset_dir(store, dir, is_own, error);
    return tn_holds_tfds(store, dir, is_own, error) &&
           (*is_own || holds_shards(store, dir, false, is_own, error));
}

bool tn_locate(tn_store *store, const char *text, const tfdsname_options *options,
               tn_location *location, tfdsname_error **error)
{
    bool holds = false;
    if (!tn_resolve(store, text, options, location, error))
        return false;
    if (location->meaning == TN_IS_REFERENCE)
        return tn_require_one_meaning(store, text, location, false, error);
    /* In a bucket, a directory's name may look like a pattern. */
    if (location->meaning == TN_IS_PATTERN && strlen(text) <= TFDSNAME_TEXT_MAX)
        location->dir = tn_path_clean(text);
    if (location->dir && location->meaning != TN_IS_MANIFEST &&
        !(tn_store_preload(store, location->dir, error) &&
          is_own_dir(store, location->dir, &holds, error)))
        return false;
    return holds || tn_fail_neither(store, text, options, error);
}
