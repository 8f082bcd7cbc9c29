/* A reader of a split expression, which counts only where it can't stream whole files. */
#include "base/error.h"
#include "base/limits.h"
#include "plan/epoch.h"
#include "plan/headers.h"
#include "read/reader.h"

/* Gives the number of files, or 0 unless there are uncounted splits and a scan can read them all.
 */
static uint64_t files_to_stream(tn_selection *selection)
{
    uint64_t files = 0;
    bool has_uncounted = false;
    bool can_scan = true;
    for (tn_slice slice; tn_selection_next(selection, &slice);) {
        const tn_container *container =
            tn_container_named(tn_split_format(selection->dataset, slice.split));
        has_uncounted |= !slice.split->starts;
        can_scan &= container && container->next;
        files += slice.split->shards;
    }
    return has_uncounted && can_scan && files <= TN_MAX_PLAN_ROWS ? files : 0;
}

/* Its rows have no paths, so it is only for a reader. */
static tfdsname_plan *plan_whole_files(tn_selection *selection, uint64_t files,
                                       const tfdsname_options *options, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = selection->dataset;
    tn_plan_row *rows = g_try_new(tn_plan_row, files);
    if (!rows)
        return tn_fail_memory(error, dataset->dir), NULL;
    tfdsname_plan *plan = g_atomic_rc_box_new(tfdsname_plan);
    *plan = (tfdsname_plan){.dataset = tn_dataset_ref(dataset), .rows = rows};
    g_autoptr(tn_store) store = tn_store_new(options);
    for (tn_slice slice; tn_selection_next(selection, &slice);) {
        if (!slice.split->starts && !tn_require_headers(store, dataset, slice.split, error))
            return tfdsname_plan_free(plan), NULL;
        for (uint32_t i = 0; i < slice.split->shards; i++)
            rows[plan->count++] = (tn_plan_row){.take = tn_shard_length(slice.split, i),
                                                .split = (uint32_t)(slice.split - dataset->splits),
                                                .index = i};
    }
    return plan;
}

static tfdsname_plan *plan_of(const tfdsname_dataset *dataset, const char *expression,
                              const tfdsname_options *options, tfdsname_error **error)
{
    if (!tn_require_split(dataset, expression, error))
        return NULL;
    if (!options->worker_count && !tn_is_epoch(options) &&
        !tfdsname_split_needs_counts(expression, options)) {
        g_autoptr(tfdsname_error) warnings = NULL;
        g_auto(tn_selection) selection = {0};
        if (!tn_selection_init(&selection, dataset, expression, options, TFDSNAME_BY_FILES, false,
                               &warnings, error))
            return NULL;
        uint64_t files = files_to_stream(&selection);
        if (files)
            return plan_whole_files(&selection, files, options, error);
    }
    g_autoptr(tfdsname_dataset) counted =
        tfdsname_dataset_with_counts(dataset, expression, options, error);
    return counted ? tfdsname_plan_new(counted, expression, options, error) : NULL;
}

tfdsname_reader *tfdsname_reader_open(const tfdsname_dataset *dataset, const char *expression,
                                      const tfdsname_options *options, tfdsname_error **warnings,
                                      tfdsname_error **error)
{
    tfdsname_plan *plan = plan_of(dataset, expression, tn_options(options), error);
    tfdsname_reader *reader = plan ? tfdsname_reader_new(plan, options, error) : NULL;
    if (warnings)
        *warnings = reader ? g_steal_pointer(&plan->warnings) : NULL;
    tfdsname_plan_free(plan);
    return reader;
}
