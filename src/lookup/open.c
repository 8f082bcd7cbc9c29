/* The public ways to a dataset. */
#include "base/error.h"
#include "base/path.h"
#include "dataset/partitions.h"
#include "layout/data_dir.h"
#include "layout/interrupted.h"
#include "layout/loose.h"
#include "lookup/diagnose.h"
#include "lookup/lookup.h"
#include "lookup/one_file.h"
#include "lookup/request.h"
#include "lookup/tokens.h"
#include "lookup/unrecorded.h"
#include "plan/counting.h"
#include "plan/headers.h"

static void warn_if_blocked(const tfdsname_dataset *dataset, tfdsname_error **warnings)
{
    if (dataset && dataset->blocked)
        tn_warn(warnings, TFDSNAME_WARNING_BLOCKED, "%s refuses %s, which is blocked: %s",
                dataset->layout->library, dataset->dir, dataset->blocked);
}

/* For TN_FOREIGN, `why` may get an error that says why. */
static tn_outcome load_path(tn_loading *loading, const char *text, tn_meaning meaning,
                            tfdsname_error **why)
{
    if (meaning == TN_IS_FILE)
        return tn_load_one_file(loading, why);
    tn_outcome outcome =
        meaning == TN_IS_PATTERN ? tn_load_pattern(loading, text, why) : TN_FOREIGN;
    /* In a bucket, a directory's name may look like a pattern. */
    if (outcome != TN_FOREIGN || !loading->dir ||
        (meaning == TN_IS_PATTERN && !tn_scheme_length(text)))
        return outcome;
    g_autoptr(tfdsname_error) cause = NULL;
    outcome = tn_store_preload(loading->store, loading->dir, &cause) ? tn_load_dir(loading, &cause)
                                                                     : TN_BROKEN;
    if (outcome == TN_FOREIGN && meaning == TN_IS_DIR)
        return tn_load_loose(loading, why);
    if (outcome == TN_LOADED && loading->dataset->layout->is_index && !loading->index &&
        !tn_require_current(loading->store, loading->dataset, tn_options(loading->options)->where,
                            &cause))
        outcome = TN_BROKEN;
    if (outcome == TN_LOADED && loading->dataset->layout->is_index &&
        !tn_require_true_format(loading->store, loading->dataset, &cause))
        outcome = TN_BROKEN;
    if (outcome != TN_FOREIGN) {
        g_clear_pointer(why, tfdsname_error_free);
        tn_pass(why, &cause);
    }
    return outcome;
}

static tfdsname_dataset *open_path(tn_store *store, const char *text, const tn_location *location,
                                   const tfdsname_options *options, tfdsname_error **error)
{
    g_autofree char *clean =
        strlen(text) <= TFDSNAME_TEXT_MAX && location->meaning ? tn_path_clean(text) : NULL;
    g_auto(tn_loading) loading = {store,
                                  location->dir ? location->dir : clean,
                                  location->file_format,
                                  tn_options(options)->manifest,
                                  tn_options(options)->config,
                                  options};
    g_autoptr(tfdsname_error) why = NULL;
    tn_outcome outcome = load_path(&loading, text, location->meaning, &why);
    if (outcome != TN_FOREIGN && loading.dataset && loading.dataset->layout->may_be_renamed &&
        !tn_require_no_rename(store, loading.dir, error))
        return NULL;
    if (outcome == TN_LOADED)
        return g_steal_pointer(&loading.dataset);
    if (outcome == TN_BROKEN) {
        tn_pass(error, &why);
        return NULL;
    }
    if (why && location->dir) {
        tn_fail(error, tfdsname_error_code(why), "can't open %s: %p", text, tn_message_of(why));
        tn_copy_hint(error, why);
        tn_hint_for_path(store, location->dir, error);
        return NULL;
    }
    tn_fail_neither(store, text, options, error);
    if (error && why && !tn_has_guess(*error)) {
        tn_reword(error, tfdsname_error_code(*error), "%p; %p", tn_message_of(*error),
                  tn_message_of(why));
        tn_copy_hint(error, why);
    }
    return NULL;
}

/* A reference means TFDS's own metadata, even where an index lies beside that. */
static tfdsname_dataset *open_reference(tn_store *store, const tn_location *location,
                                        const tfdsname_options *options, tfdsname_error **error)
{
    tfdsname_dataset *dataset = NULL;
    if (!options->where &&
        (!tn_load_if_tfds(store, location->dir, location->file_format, &dataset, error) || dataset))
        return dataset;
    tn_location as_path = *location;
    as_path.meaning = TN_IS_DIR;
    return open_path(store, location->dir, &as_path, options, error);
}

tfdsname_dataset *tfdsname_dataset_open(const char *text, const tfdsname_options *options,
                                        tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_location) location = {0};
    if (!tn_validate_tokens(options, error) || !tn_resolve(store, text, options, &location, error))
        return NULL;
    g_autoptr(tn_narrowed_options) narrowed = tn_options_at(&location, options);
    options = narrowed;
    if (options->manifest && !tn_require_indexed_dir(store, location.dir, false, error))
        return NULL;
    if (location.meaning == TN_IS_REFERENCE &&
        !tn_require_one_meaning(store, text, &location, false, error))
        return NULL;
    g_autoptr(tfdsname_dataset) dataset = location.meaning == TN_IS_REFERENCE
                                              ? open_reference(store, &location, options, error)
                                              : open_path(store, text, &location, options, error);
    if (dataset && !(tn_require_config(dataset, tn_options(options)->config, error) &&
                     tn_take_dialect(dataset, tn_options(options)->dialect, error)))
        return NULL;
    g_autoptr(tfdsname_dataset) whole = g_steal_pointer(&dataset);
    dataset = whole ? tn_select_partitions(whole, tn_options(options)->where, error) : NULL;
    /* A program may keep one set of options, whose progress function is meant for its checks.
     * One whose storage reads ranges expects it to end any wait. */
    tfdsname_options unwatched = *tn_options(options);
    if (!unwatched.storage.open_range)
        unwatched.progress = NULL;
    const char *counted = unwatched.counted;
    if (!dataset || !tn_take_as_tokens(store, dataset, options, error) ||
        !tn_count_tokens(store, dataset, options, error) ||
        (counted && !tn_count_splits(store, dataset, counted, &unwatched, error)))
        return NULL;
    if (tn_options(options)->manifest && dataset->layout->owns_directory) {
        g_autofree char *file_list = tn_path_clean(options->manifest);
        dataset->file_list = g_string_chunk_insert(dataset->strings, file_list);
    }
    dataset->is_from_reference = location.meaning == TN_IS_REFERENCE;
    *tn_list_end(&dataset->warnings) = g_steal_pointer(&location.warnings);
    warn_if_blocked(dataset, &dataset->warnings);
    return g_steal_pointer(&dataset);
}

/* Kwargs don't change the directory, but one that selects nothing there is a mistake. */
static bool validate_conditions(tn_store *store, const tn_location *location,
                                const tfdsname_options *options, tfdsname_error **error)
{
    if (!location->conditions || !location->conditions->len)
        return true;
    g_autoptr(tn_narrowed_options) narrowed = tn_options_at(location, options);
    g_autoptr(tfdsname_dataset) whole = open_reference(store, location, narrowed, error);
    g_autoptr(tfdsname_dataset) selection =
        whole ? tn_select_partitions(whole, narrowed->where, error) : NULL;
    return selection;
}

char *tfdsname_dataset_find(const char *text, const tfdsname_options *options,
                            tfdsname_error **warnings, tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_location) location = {0};
    bool found = tn_locate(store, text, options, &location, error) &&
                 tn_require_no_rename(store, location.dir, error) &&
                 validate_conditions(store, &location, options, error);
    /* Metadata that does not load is no failure here, and in a store it is not worth a request. */
    g_autoptr(tfdsname_dataset) dataset = found && warnings && !tn_scheme_length(location.dir)
                                              ? tn_tfds_load(store, location.dir, NULL, NULL)
                                              : NULL;
    warn_if_blocked(dataset, &location.warnings);
    if (warnings)
        *warnings = found ? g_steal_pointer(&location.warnings) : NULL;
    return found ? g_steal_pointer(&location.dir) : NULL;
}

char *tfdsname_dataset_place(const char *text, const tfdsname_options *options,
                             tfdsname_error **warnings, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    if (warnings)
        *warnings = NULL;
    if (!tn_request_init(&request, text, options, error))
        return NULL;
    if (request.data_dirs->len == 1)
        return tfdsname_reference_dir(request.reference, request.data_dirs->pdata[0], error);
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "without a look-up, %s",
            request.data_dirs->len ? "there can be only one data dir" : "no download can be found");
    return NULL;
}
