/* A dataset from a list of its files. */
#include "base/error.h"
#include "dataset/partitions.h"
#include "layout/file_lists.h"
#include "lookup/tokens.h"
#include "plan/counting.h"
#include "plan/headers.h"

tfdsname_dataset *tfdsname_dataset_open_files(const char *const *paths, size_t count,
                                              const tfdsname_options *options,
                                              tfdsname_error **error)
{
    options = tn_options(options);
    if (options->manifest || options->config) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "a list of files has no {manifest} or {config}");
        return NULL;
    }
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_loading) loading = {
        .store = store, .file_format = options->file_format, .options = options};
    if (!tn_validate_tokens(options, error) ||
        tn_load_file_list(&loading, paths, count, error) != TN_LOADED ||
        !tn_take_dialect(loading.dataset, options->dialect, error))
        return NULL;
    g_autoptr(tfdsname_dataset) dataset =
        tn_select_partitions(loading.dataset, options->where, error);
    bool is_open = dataset && tn_take_as_tokens(store, dataset, options, error) &&
                   tn_count_tokens(store, dataset, options, error);
    return is_open ? g_steal_pointer(&dataset) : NULL;
}
