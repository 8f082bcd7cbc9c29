/* The public ways to a dataset. */
#include "base/error.h"
#include "base/path.h"
#include "layout/interrupted.h"
#include "lookup/lookup.h"
#include "lookup/request.h"

static void warn_if_blocked(const tfdsname_dataset *dataset, tfdsname_error **warnings)
{
    if (dataset && dataset->blocked)
        tn_warn(warnings, TFDSNAME_WARNING_BLOCKED, "TFDS refuses %s, which is blocked: %s",
                dataset->dir, dataset->blocked);
}

tfdsname_dataset *tfdsname_dataset_open(const char *text, const tfdsname_options *options,
                                        tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_location) location = {0};
    if (!tn_locate(store, text, options, &location, error))
        return NULL;
    tfdsname_dataset *dataset = tn_tfds_load(store, location.dir, location.file_format, error);
    if (dataset)
        dataset->warnings = g_steal_pointer(&location.warnings);
    warn_if_blocked(dataset, dataset ? &dataset->warnings : NULL);
    return dataset;
}

char *tfdsname_dataset_find(const char *text, const tfdsname_options *options,
                            tfdsname_error **warnings, tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_location) location = {0};
    bool found = tn_locate(store, text, options, &location, error) &&
                 tn_require_no_rename(store, location.dir, error);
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
    g_autoptr(tfdsname_error) noted = NULL;
    char *dir = NULL;
    if (tn_request_init(&request, text, options, &noted, error) &&
        (request.data_dirs->len == 1 ||
         tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                 "without a look-up, there can be only one data dir")))
        dir = tfdsname_reference_dir(request.reference, request.data_dirs->pdata[0], error);
    if (warnings)
        *warnings = dir ? g_steal_pointer(&noted) : NULL;
    return dir;
}
