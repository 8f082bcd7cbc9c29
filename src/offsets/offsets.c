/* Holding a file of offsets to the dataset that is being read.
 *
 * A row's key says which file it is true of. So a dataset that was opened before an update finds
 * its shards in the new offsets, wherever their rows now are. */
#include "offsets/offsets.h"

#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/index.h"
#include "offsets/file.h"

static const tn_offsets_row no_row = {.first = TN_NO_ENTRIES, .sums = TN_NO_ENTRIES};

typedef struct {
    const char *split_name; /* or NULL; the split may be of a copy of the dataset */
    uint64_t shard;
    tn_offsets_row row;
} found_row;

struct tn_offsets {
    const tfdsname_dataset *dataset;
    tfdsname_dataset *file_list; /* the index, if the dataset's splits are not from it; or NULL */
    GHashTable *others;          /* the index's other files by path, once one is looked for */
    tn_offsets_file file;        /* without a path if the dataset has none */
    uint64_t *first_rows;        /* of each split */
    found_row last[TN_ITS_COMPANION + 1];
};

bool tn_has_offsets(const tfdsname_dataset *dataset)
{
    return dataset->offsets.form.path || dataset->layout->owns_directory || dataset->file_list;
}

static const tfdsname_dataset *whole_of(const tfdsname_dataset *dataset)
{
    return dataset->whole ? dataset->whole : dataset;
}

/* A dataset that owns its directory is opened without its index, which is only looked for now. */
static bool load_file_list(tn_offsets *offsets, tn_store *store, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = offsets->dataset;
    for (size_t i = 0; i < (dataset->file_list ? 1 : G_N_ELEMENTS(tn_index_names)); i++) {
        g_autofree char *beside = tn_path_join(dataset->dir, tn_index_names[i]);
        const char *path = dataset->file_list ? dataset->file_list : beside;
        tn_entry entry;
        if (!tn_store_stat(store, path, &entry, error))
            return false;
        if (entry.kind == TN_ABSENT)
            continue;
        offsets->file_list = dataset->layout->owns_directory
                                 ? tn_index_load_offsets(store, path, error)
                                 : tn_index_load(store, dataset->dir, path, error);
        return offsets->file_list != NULL;
    }
    return true;
}

/* The offsets of a dataset that owns its directory are for one of its formats. */
static bool require_shape(tn_offsets *offsets, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = offsets->dataset;
    uint64_t shape = offsets->file.head.shape;
    if (shape == tn_offsets_shape(whole_of(dataset), dataset->file_format))
        return true;
    for (guint i = 0; i < dataset->formats->len; i++) {
        if (shape == tn_offsets_shape(whole_of(dataset), dataset->formats->pdata[i])) {
            tn_offsets_file_close(&offsets->file);
            return true;
        }
    }
    g_autofree char *what =
        g_strdup_printf("is stale: its splits or counts are not those of %s", dataset->manifest);
    return tn_offsets_file_fail(&offsets->file, what, error);
}

static bool open_file(tn_offsets *offsets, tn_store *store, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = offsets->dataset;
    if (dataset->offsets.form.path)
        return tn_offsets_file_open(&offsets->file, store, &dataset->offsets, error);
    if (tn_has_offsets(dataset) && !load_file_list(offsets, store, error))
        return false;
    const tn_offsets_record *record = offsets->file_list ? &offsets->file_list->offsets : NULL;
    return !record || !record->form.path ||
           (tn_offsets_file_open(&offsets->file, store, record, error) &&
            tn_offsets_file_require_current(&offsets->file, record, error) &&
            (!dataset->layout->owns_directory || require_shape(offsets, error)));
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
    return g_steal_pointer(&offsets);
}

void tn_offsets_free(tn_offsets *offsets)
{
    if (!offsets)
        return;
    tn_offsets_file_close(&offsets->file);
    g_clear_pointer(&offsets->others, g_hash_table_unref);
    tfdsname_dataset_free(offsets->file_list);
    g_free(offsets->first_rows);
    g_free(offsets);
}

static bool fail_stale(const tn_offsets *offsets, const char *path, tfdsname_error **error)
{
    g_autofree char *what = g_strdup_printf("is stale: it is not of %s as indexed", path);
    return tn_offsets_file_fail(&offsets->file, what, error);
}

/* Only the offsets that were written with the index may have no row for a file of it. */
static bool search(tn_offsets *offsets, uint64_t key, const char *path, tn_offsets_row *row,
                   tfdsname_error **error)
{
    const tn_offsets_row *found;
    if (!tn_offsets_file_search(&offsets->file, key, &found, error))
        return false;
    *row = found ? *found : no_row;
    return found || offsets->file_list ||
           tn_offsets_file_require_current(&offsets->file, &offsets->dataset->offsets, NULL) ||
           fail_stale(offsets, path, error);
}

static bool find_listed_shard(tn_offsets *offsets, tn_shard_file file, tn_offsets_row *row,
                              tfdsname_error **error)
{
    const tn_split *split = file.split;
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(offsets->dataset->by_name, split->name));
    uint64_t place =
        split->rows ? split->rows[file.shard] : offsets->first_rows[number - 1] + file.shard;
    if (offsets->file_list)
        return tn_offsets_file_row(&offsets->file, place, row, error);
    const tn_form *form = &split->listed[file.shard];
    uint64_t key = tn_offsets_key(form, tn_stated_examples(split, file.shard));
    if (place < offsets->file.head.rows) {
        if (!tn_offsets_file_row(&offsets->file, place, row, error))
            return false;
        if (row->key == key)
            return true;
    }
    return search(offsets, key, form->path, row, error) &&
           (row->key == key || fail_stale(offsets, form->path, error));
}

static const tn_form *other_file(tn_offsets *offsets, const char *relative)
{
    if (!offsets->others) {
        const tfdsname_dataset *index =
            offsets->file_list ? offsets->file_list : whole_of(offsets->dataset);
        offsets->others = g_hash_table_new(g_str_hash, g_str_equal);
        for (uint64_t i = 0; i < index->others.shards; i++)
            g_hash_table_insert(offsets->others, (char *)index->others.listed[i].path,
                                &index->others.listed[i]);
    }
    return relative ? g_hash_table_lookup(offsets->others, relative) : NULL;
}

static bool find_row(tn_offsets *offsets, tn_shard_file file, tn_offsets_row *row,
                     tfdsname_error **error)
{
    const tfdsname_dataset *dataset = offsets->dataset;
    *row = no_row;
    if (file.is == TN_THE_SHARD && (!offsets->file_list || dataset->layout->owns_directory))
        return find_listed_shard(offsets, file, row, error);
    if (!file.split->listed)
        return true;
    const tn_form *form = &file.split->listed[file.shard];
    if (file.is == TN_ITS_COMPANION) {
        const tn_container *pair = tn_container_of_pair(form->path);
        g_autofree char *companion = pair ? tn_companion_path(pair, form->path) : NULL;
        form = other_file(offsets, companion);
    } else if (offsets->file_list) {
        form = other_file(offsets, form->path);
    }
    return !form || search(offsets,
                           file.is == TN_ITS_UNPACKED_COPY ? tn_offsets_key_of_unpacked(form)
                                                           : tn_offsets_key(form, TFDSNAME_UNKNOWN),
                           form->path, row, error);
}

static const tn_offsets_row *row_of(tn_offsets *offsets, tn_shard_file file, tfdsname_error **error)
{
    found_row *last = &offsets->last[file.is];
    if (!offsets->file.path)
        return &no_row;
    if (last->split_name == file.split->name && last->shard == file.shard)
        return &last->row;
    last->split_name = NULL;
    if (!find_row(offsets, file, &last->row, error))
        return NULL;
    last->split_name = file.split->name;
    last->shard = file.shard;
    return &last->row;
}

bool tn_offsets_cover(tn_offsets *offsets, tn_shard_file file, tn_coverage *coverage,
                      tfdsname_error **error)
{
    const tn_offsets_row *row = row_of(offsets, file, error);
    if (row)
        *coverage = (tn_coverage){.has_entries = row->first != TN_NO_ENTRIES,
                                  .has_sums = row->sums != TN_NO_ENTRIES,
                                  .size = row->size};
    return row != NULL;
}

bool tn_offsets_require_size(const tn_offsets *offsets, tn_coverage coverage, const char *path,
                             uint64_t size, tfdsname_error **error)
{
    if ((!coverage.has_entries && !coverage.has_sums) || size == coverage.size)
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "%s has %" PRIu64 " bytes, but had %" PRIu64 " when %s was written", path, size,
            coverage.size, offsets->file.path);
    return tn_hint(error, "restore the file or, if it was meant to change, run {index force}");
}

static bool fail_replaced(const tn_offsets *offsets, tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_METADATA, "the offsets of %s no longer have that shard",
                   offsets->dataset->dir);
}

bool tn_offsets_sums(tn_offsets *offsets, tn_shard_file file, uint64_t first, size_t count,
                     uint32_t *sums, tfdsname_error **error)
{
    const tn_offsets_row *row = row_of(offsets, file, error);
    return row && (row->sums != TN_NO_ENTRIES || fail_replaced(offsets, error)) &&
           tn_offsets_file_sums(&offsets->file, row, first, count, sums, error);
}

bool tn_offsets_require_sound_sums(tn_offsets *offsets, tn_shard_file file, tfdsname_error **error)
{
    const tn_offsets_row *row = row_of(offsets, file, error);
    return row && (row->sums != TN_NO_ENTRIES || fail_replaced(offsets, error)) &&
           tn_offsets_file_require_sound_sums(&offsets->file, row, error);
}

bool tn_offsets_find(tn_offsets *offsets, const tn_split *split, uint64_t shard, uint64_t example,
                     tn_span *span, tfdsname_error **error)
{
    if (!offsets->file.path || example >= tn_shard_length(split, shard))
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "%s has no offsets for that example",
                       offsets->dataset->dir);
    const tn_offsets_row *row = row_of(offsets, (tn_shard_file){split, shard}, error);
    return row && tn_offsets_file_span(&offsets->file, row, example, span, error);
}
