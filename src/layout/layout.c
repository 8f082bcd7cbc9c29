#include "layout/layout.h"

#include "base/error.h"
#include "base/path.h"
#include "layout/index.h"
#include "layout/loose.h"
#include "layout/tfds.h"
#include "pattern/wildcard.h"

extern const tn_layout tn_huggingface, tn_mds_layout, tn_litdata_layout, tn_weights;
extern const tn_layout tn_delta, tn_lerobot, tn_hub;

/* In the order in which they are tried. */
static const tn_layout *const layouts[] = {&tn_index_layout, &tn_tfds,           &tn_huggingface,
                                           &tn_mds_layout,   &tn_litdata_layout, &tn_weights,
                                           &tn_delta,        &tn_lerobot,        &tn_hub};

const tn_layout *tn_layout_at(size_t i)
{
    return i < G_N_ELEMENTS(layouts) ? layouts[i] : NULL;
}

void tn_loading_clear(tn_loading *loading)
{
    tn_loading_reset(loading, NULL);
    g_clear_pointer(&loading->entries, g_array_unref);
    g_clear_pointer(&loading->fault, tfdsname_error_free);
    if (loading->memo)
        loading->free_memo(g_steal_pointer(&loading->memo));
    g_clear_pointer(&loading->unfollowed, g_free);
}

static bool require_none_removed(const tfdsname_dataset *dataset, const char *log,
                                 tfdsname_error **error)
{
    for (size_t at = 0; at < dataset->split_count; at++) {
        const tn_split *split = &dataset->splits[at];
        for (uint64_t i = 0; i < split->shards; i++) {
            if (!tn_is_removed(dataset, split->listed[i].path))
                continue;
            tn_fail(error, TFDSNAME_ERROR_METADATA,
                    "the split '%s' of %s holds %s, which %s has removed", split->name,
                    dataset->manifest, split->listed[i].path, log);
            return tn_hint(error, "{index force}, without {splits}, records the live files");
        }
    }
    return true;
}

bool tn_heed_removals(tn_loading *loading, tfdsname_error **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (!layouts[i]->removes_files)
            continue;
        g_auto(tn_loading) own = {.store = loading->store,
                                  .dir = loading->dir,
                                  .options = loading->options,
                                  .entries =
                                      loading->entries ? g_array_ref(loading->entries) : NULL};
        tn_loading_reset(&own, layouts[i]);
        g_autoptr(tfdsname_error) cause = NULL;
        tn_outcome outcome = layouts[i]->load(&own, &cause);
        /* A check loads the log beside the index, and reports its damage then. */
        if (own.fault || outcome == TN_BROKEN)
            return loading->is_for_check || tn_pass(error, own.fault ? &own.fault : &cause);
        if (outcome == TN_LOADED) {
            loading->dataset->forgets_removals = own.dataset->forgets_removals;
            loading->dataset->removed = g_steal_pointer(&own.dataset->removed);
            loading->dataset->partitions = g_steal_pointer(&own.dataset->partitions);
            for (guint k = 0; k < own.dataset->columns->len; k++)
                tn_dataset_add_column(loading->dataset,
                                      g_array_index(own.dataset->columns, tn_column, k));
            return require_none_removed(loading->dataset, own.dataset->manifest, error);
        }
    }
    return true;
}

bool tn_fail_no_configs(const char *place, tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no configs for {config} to choose from",
                   place);
}

bool tn_require_config(const tfdsname_dataset *dataset, const char *config, tfdsname_error **error)
{
    const char *own = dataset->parts[TFDSNAME_PART_CONFIG];
    if (!config || tn_equal(own, config))
        return true;
    if (dataset->layout->is_index)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                       "%s is not an index of the config '%s'%s%s%s; give each config an index of "
                       "its own with {manifest FILE}",
                       dataset->manifest, config, own ? ", but of '" : "", own ? own : "",
                       own ? "'" : "");
    if (!own)
        return tn_fail_no_configs(dataset->dir, error);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is of the config '%s', not '%s'", dataset->dir,
            own, config);
    return tn_hint(error, "name the config in the reference, as in NAME/%s", config);
}

static tn_outcome load_dir(tn_loading *loading, bool with_configs, tfdsname_error **error)
{
    loading->is_manifest = tn_is_manifest;
    tn_outcome outcome = TN_FOREIGN;
    for (size_t i = 0; outcome == TN_FOREIGN && i < G_N_ELEMENTS(layouts); i++) {
        if ((loading->is_covered && !layouts[i]->stands_alone) ||
            (layouts[i]->has_configs && !with_configs))
            continue;
        tn_loading_reset(loading, layouts[i]);
        g_autoptr(tfdsname_error) cause = NULL;
        outcome = layouts[i]->load(loading, &cause);
        if (outcome == TN_LOADED && layouts[i]->is_index && !tn_heed_removals(loading, &cause))
            outcome = TN_BROKEN;
        outcome = loading->fault ? TN_BROKEN : outcome;
        if (outcome == TN_BROKEN)
            tn_pass(error, loading->fault ? &loading->fault : &cause);
    }
    return outcome;
}

tn_outcome tn_load_dir(tn_loading *loading, tfdsname_error **error)
{
    tn_outcome outcome = load_dir(loading, true, error);
    return outcome != TN_LOADED || tn_only_lists_files(loading->dataset) ||
                   tn_require_config(loading->dataset, loading->config, error)
               ? outcome
               : TN_BROKEN;
}

bool tn_holds_dataset(tn_loading *loading, bool *holds, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    *holds = load_dir(loading, false, &cause) != TN_FOREIGN;
    return !cause || tfdsname_error_code(cause) != TFDSNAME_ERROR_IO || tn_pass(error, &cause);
}

bool tn_is_manifest(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        for (const char *const *name = layouts[i]->manifests; *name; name++) {
            if (tn_wildcard_fits(*name, tn_path_name(path)))
                return true;
        }
    }
    return false;
}

bool tn_is_reserved_name(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (tn_equal(layouts[i]->common_name, tn_path_name(path)))
            return false;
    }
    return tn_is_manifest(path);
}

static bool is_read_by_check(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (g_strv_contains(layouts[i]->others, name))
            return true;
    }
    return tn_is_manifest(name);
}

bool tn_prefetch_manifests(tn_store *store, const char *dir, tfdsname_error **error)
{
    return tn_store_prefetch_named(store, dir, is_read_by_check, error);
}

const char *tfdsname_dataset_layout(const tfdsname_dataset *dataset)
{
    return dataset->layout->name;
}
