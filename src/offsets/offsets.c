/* Holding a file of offsets to the dataset that is being read. */
#include "offsets/offsets.h"

#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/index.h"
#include "offsets/file.h"

struct tn_offsets {
    const tfdsname_dataset *dataset;
    tn_offsets_file file; /* without a path if the dataset has none */
    uint64_t *first_rows; /* of each split */

    /* The shard that was last asked for. */
    const char *split_name;
    size_t split_number;
    uint64_t shard; /* or TFDSNAME_UNKNOWN */
    tn_offsets_row row;
};

bool tn_has_offsets(const tfdsname_dataset *dataset, const tn_split *split, uint64_t shard)
{
    if (!dataset->offsets.form.path && !dataset->layout->owns_directory)
        return false;
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    return shard < split->shards && tn_has_stated_counts(split) && container &&
           container->takes_offsets;
}

/* A dataset that owns its directory is opened without its index, which is only looked for now. */
static bool open_file(tn_offsets *offsets, tn_store *store, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = offsets->dataset;
    if (!dataset->layout->owns_directory)
        return !dataset->offsets.form.path ||
               tn_offsets_file_open(&offsets->file, store, &dataset->offsets, error);
    for (size_t i = 0; i < (dataset->file_list ? 1 : G_N_ELEMENTS(tn_index_names)); i++) {
        g_autofree char *beside = tn_path_join(dataset->dir, tn_index_names[i]);
        const char *path = dataset->file_list ? dataset->file_list : beside;
        tn_entry entry;
        if (!tn_store_stat(store, path, &entry, error))
            return false;
        if (entry.kind == TN_ABSENT)
            continue;
        g_autoptr(tfdsname_dataset) index = tn_index_load_offsets(store, path, error);
        return index && (!index->offsets.form.path ||
                         tn_offsets_file_open(&offsets->file, store, &index->offsets, error));
    }
    return true;
}

tn_offsets *tn_offsets_open(tn_store *store, const tfdsname_dataset *dataset,
                            tfdsname_error **error)
{
    g_autoptr(tn_offsets) offsets = g_new0(tn_offsets, 1);
    offsets->dataset = dataset;
    if (!open_file(offsets, store, error))
        return NULL;
    offsets->first_rows = g_new0(uint64_t, dataset->split_count + 1);
    for (size_t i = 0; i < dataset->split_count; i++)
        offsets->first_rows[i + 1] = offsets->first_rows[i] + dataset->splits[i].shards;
    const tfdsname_dataset *whole = dataset->whole ? dataset->whole : dataset;
    if (offsets->file.path &&
        offsets->file.head.shape != tn_offsets_shape(whole, dataset->file_format)) {
        g_autofree char *what = g_strdup_printf(
            "is stale: its splits or counts are not those of %s", dataset->manifest);
        tn_offsets_file_fail(&offsets->file, what, error);
        return NULL;
    }
    return g_steal_pointer(&offsets);
}

void tn_offsets_free(tn_offsets *offsets)
{
    if (!offsets)
        return;
    tn_offsets_file_close(&offsets->file);
    g_free(offsets->first_rows);
    g_free(offsets);
}

static bool go_to(tn_offsets *offsets, const tn_split *split, uint64_t shard,
                  tfdsname_error **error)
{
    /* By name, as the split may be of a copy of the dataset. */
    if (offsets->split_name != split->name) {
        offsets->split_name = split->name;
        offsets->split_number =
            GPOINTER_TO_SIZE(g_hash_table_lookup(offsets->dataset->by_name, split->name)) - 1;
    } else if (offsets->shard == shard) {
        return true;
    }
    offsets->shard = TFDSNAME_UNKNOWN;
    uint64_t row =
        split->rows ? split->rows[shard] : offsets->first_rows[offsets->split_number] + shard;
    if (!tn_offsets_file_row(&offsets->file, row, &offsets->row, error))
        return false;
    const tn_form *form = offsets->dataset->offsets.form.path ? &split->listed[shard] : NULL;
    if (form && offsets->row.key != tn_offsets_key(form, tn_shard_length(split, shard))) {
        g_autofree char *what = g_strdup_printf("is stale: it is not of %s as indexed", form->path);
        return tn_offsets_file_fail(&offsets->file, what, error);
    }
    offsets->shard = shard;
    return true;
}

static bool fail_size(const tn_offsets *offsets, const tn_split *split, uint64_t size,
                      tfdsname_error **error)
{
    g_auto(tn_namer) namer = {offsets->dataset, offsets->dataset->file_format};
    tn_run run;
    tn_name_shards(&namer, split, offsets->shard, 1, &run);
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "%s has %" PRIu64 " bytes, but had %" PRIu64 " when %s was written", run.path, size,
            offsets->row.size, offsets->file.path);
    return tn_hint(error, "restore the file or, if it was meant to change, run {index force}");
}

bool tn_offsets_cover(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t size,
                      bool *is_covered, tfdsname_error **error)
{
    *is_covered = false;
    if (!offsets->file.path)
        return true;
    if (!go_to(offsets, split, shard, error))
        return false;
    *is_covered = offsets->row.first != TN_NO_ENTRIES;
    return !*is_covered || size == TFDSNAME_UNKNOWN || size == offsets->row.size ||
           fail_size(offsets, split, size, error);
}

bool tn_offsets_find(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t example,
                     tn_span *span, tfdsname_error **error)
{
    if (!offsets->file.path || example >= tn_shard_length(split, shard))
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "%s has no offsets for that example",
                       offsets->dataset->dir);
    return go_to(offsets, split, shard, error) &&
           tn_offsets_file_span(&offsets->file, &offsets->row, example, span, error);
}
