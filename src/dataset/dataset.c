#include "dataset/dataset.h"

#include "base/error.h"
#include "base/path.h"
#include "base/typo.h"

static void copy_clear(tfdsname_dataset *copy)
{
    for (size_t i = 0; i < copy->split_count; i++) {
        if (copy->splits[i].sizes != copy->original->splits[i].sizes)
            g_free(copy->splits[i].sizes);
        if (copy->splits[i].starts != copy->original->splits[i].starts)
            g_free(copy->splits[i].starts);
    }
    g_free(copy->splits);
    tfdsname_dataset_free(copy->original);
}

static void dataset_clear(void *data)
{
    tfdsname_dataset *dataset = data;
    if (dataset->original) {
        copy_clear(dataset);
        return;
    }
    for (size_t i = 0; i < dataset->split_count; i++) {
        g_free(dataset->splits[i].sizes);
        g_free(dataset->splits[i].starts);
        g_free(dataset->splits[i].stored_starts);
        g_free(dataset->splits[i].tokens);
        g_free(dataset->splits[i].listed);
        g_free(dataset->splits[i].unpacked);
        g_free(dataset->splits[i].members);
        g_free(dataset->splits[i].rows);
    }
    g_free(dataset->splits);
    g_hash_table_unref(dataset->by_name);
    tfdsname_error_free(dataset->warnings);
    if (dataset->whole) {
        g_ptr_array_unref(dataset->where);
        tfdsname_dataset_free(dataset->whole);
        return;
    }
    g_free(dataset->others.listed);
    g_clear_pointer(&dataset->partitions, g_hash_table_unref);
    g_array_unref(dataset->columns);
    g_ptr_array_unref(dataset->formats);
    g_ptr_array_unref(dataset->manifests);
    g_clear_pointer(&dataset->removed, g_hash_table_unref);
    g_ptr_array_unref(dataset->configs);
    g_string_chunk_free(dataset->strings);
}

tfdsname_dataset *tn_dataset_new(const char *dir)
{
    tfdsname_dataset *dataset = g_atomic_rc_box_new0(tfdsname_dataset);
    dataset->strings = g_string_chunk_new(256);
    dataset->dir = g_string_chunk_insert(dataset->strings, dir);
    dataset->columns = g_array_new(FALSE, FALSE, sizeof(tn_column));
    dataset->formats = g_ptr_array_new();
    dataset->manifests = g_ptr_array_new();
    dataset->configs = g_ptr_array_new();
    dataset->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return dataset;
}

tfdsname_dataset *tn_dataset_ref(const tfdsname_dataset *dataset)
{
    return g_atomic_rc_box_acquire((tfdsname_dataset *)dataset);
}

/* Makes `*column` a copy of itself unless it is the original's. After a failure it is NULL. */
static bool own_column(uint64_t **column, const uint64_t *original, uint64_t shards)
{
    const uint64_t *source = *column;
    if (source == original)
        return true;
    *column = g_try_new(uint64_t, shards + 1);
    return *column && memcpy(*column, source, (shards + 1) * sizeof *source);
}

/* A copy of a copy refers to the first original, so that those between can be freed. */
tfdsname_dataset *tn_dataset_copy(const tfdsname_dataset *dataset, tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) copy = g_atomic_rc_box_new(tfdsname_dataset);
    *copy = *dataset;
    copy->original = tn_dataset_ref(dataset->original ? dataset->original : dataset);
    copy->splits = g_try_new(tn_split, dataset->split_count + 1);
    copy->split_count = copy->splits ? dataset->split_count : 0;
    bool is_whole = copy->splits;
    for (size_t i = 0; i < copy->split_count; i++) {
        tn_split *split = &copy->splits[i];
        *split = dataset->splits[i];
        is_whole &= own_column(&split->starts, copy->original->splits[i].starts, split->shards);
        is_whole &= own_column(&split->sizes, copy->original->splits[i].sizes, split->shards);
    }
    return is_whole || tn_fail_memory(error, dataset->dir) ? g_steal_pointer(&copy) : NULL;
}

void tfdsname_dataset_free(tfdsname_dataset *dataset)
{
    if (dataset)
        g_atomic_rc_box_release_full(dataset, dataset_clear);
}

void tn_dataset_add_column(tfdsname_dataset *dataset, tn_column column)
{
    column.name = g_string_chunk_insert(dataset->strings, column.name);
    column.type = g_string_chunk_insert_const(dataset->strings, column.type);
    if (column.stored_name)
        column.stored_name = g_string_chunk_insert(dataset->strings, column.stored_name);
    g_array_append_val(dataset->columns, column);
}

const char *tn_skip_split_name(const char *at)
{
    const char *end = tn_skip(at, TN_DASHED);
    while (end > at && *end == '.' && tn_skip(end + 1, TN_DASHED) > end + 1)
        end = tn_skip(end + 1, TN_DASHED);
    return end;
}

const tn_split *tn_dataset_split(const tfdsname_dataset *dataset, const char *name,
                                 tfdsname_error **error)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(dataset->by_name, name));
    if (place)
        return &dataset->splits[place - 1];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < dataset->split_count; i++)
        g_ptr_array_add(names, (char *)dataset->splits[i].name);
    g_autofree char *real = tn_join_some(names, 20);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no split '%s'; it has %s", dataset->dir, name,
            names->len ? real : "none");
    g_ptr_array_add(names, NULL);
    const char *closest = tn_closest(name, (const char *const *)names->pdata);
    if (closest)
        tn_guess(error, "%s?", closest);
    return NULL;
}

static tfdsname_template *template_of(const tn_namer *namer, const tn_split *split,
                                      tfdsname_error **error)
{
    const char *fields[] = {namer->dataset->parts[TFDSNAME_PART_NAME], split->name,
                            namer->file_format, namer->relative ? NULL : namer->dataset->dir,
                            split->template_text};
    return tn_template_new(fields, error);
}

static bool validate_template(tfdsname_dataset *dataset, const tn_split *split,
                              tfdsname_error **error)
{
    for (guint i = 0; i < dataset->formats->len; i++) {
        char path[TFDSNAME_TEXT_MAX + 1];
        g_autoptr(tfdsname_template) tmpl =
            template_of(&(tn_namer){dataset, dataset->formats->pdata[i]}, split, error);
        if (!tmpl ||
            !tfdsname_template_format(tmpl, 0, MAX(split->shards, 1), path, sizeof path, error))
            return false;
        if (split->shards > 1 && !tn_template_uses(tmpl, TN_VAR_INDEX))
            return tn_fail(error, TFDSNAME_ERROR_METADATA,
                           "the template '%s' gives all shards one name", split->template_text);
        const char *relative = path + strlen(tmpl->prefix);
        dataset->depth = MAX(dataset->depth, tn_count_byte(relative, strlen(relative), '/'));
    }
    return true;
}

static bool add_to_sum(uint64_t *sum, uint64_t count, tfdsname_error **error)
{
    *sum = tn_add(*sum, count);
    return *sum <= INT64_MAX || *sum == TFDSNAME_UNKNOWN ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the splits add up to over the limit of 2^63 - 1");
}

static bool add_to_sums(tn_split *all, const tn_split *split, tfdsname_error **error)
{
    return add_to_sum(&all->shards, split->shards, error) &&
           add_to_sum(&all->examples, split->examples, error) &&
           add_to_sum(&all->bytes, split->bytes, error);
}

bool tn_dataset_recount(tfdsname_dataset *dataset, tfdsname_error **error)
{
    dataset->all = (tn_split){0};
    for (size_t i = 0; i < dataset->split_count; i++) {
        if (!add_to_sums(&dataset->all, &dataset->splits[i], error))
            return false;
    }
    return true;
}

bool tn_dataset_add(tfdsname_dataset *dataset, tn_split split, tfdsname_error **error)
{
    size_t count = dataset->split_count++;
    if (!(count & (count - 1)))
        dataset->splits = g_renew(tn_split, dataset->splits, MAX(2 * count, 1));
    dataset->splits[count] = split;
    if (!g_hash_table_insert(dataset->by_name, (char *)split.name, GSIZE_TO_POINTER(count + 1)))
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "there are two of that name");
    return (!split.template_text || validate_template(dataset, &split, error)) &&
           add_to_sums(&dataset->all, &split, error);
}

tn_shard tn_shard_at(const tn_split *split, uint64_t index)
{
    tn_shard shard = tn_shard_of(NULL);
    shard.form = split->listed ? split->listed[index] : shard.form;
    shard.unpacked = split->unpacked ? split->unpacked[index] : shard.unpacked;
    shard.members = split->members ? split->members[index] : NULL;
    const uint64_t *starts = split->is_of_tokens ? split->stored_starts : split->starts;
    shard.examples = starts ? starts[index + 1] - starts[index] : TFDSNAME_UNKNOWN;
    return shard;
}

void tn_namer_clear(tn_namer *namer)
{
    g_clear_pointer(&namer->tmpl, tfdsname_template_free);
}

const tfdsname_template *tn_namer_template(tn_namer *namer, const tn_split *split)
{
    if (namer->split != split) {
        tn_namer_clear(namer);
        namer->split = split;
        namer->tmpl = split->template_text ? template_of(namer, split, NULL) : NULL;
    }
    return namer->tmpl;
}

void tn_name_shards(tn_namer *namer, const tn_split *split, uint64_t index, uint64_t count,
                    tn_run *run)
{
    if (tn_namer_template(namer, split)) {
        tn_template_run(namer->tmpl, index, count, split->shards, run);
        return;
    }
    g_autofree char *path =
        tn_path_join(namer->relative ? "" : namer->dataset->dir, split->listed[index].path);
    tn_run_of_one(run, path);
}

const tfdsname_error *tfdsname_dataset_warnings(const tfdsname_dataset *dataset)
{
    return dataset->warnings;
}

bool tfdsname_dataset_is_from_reference(const tfdsname_dataset *dataset)
{
    return dataset->is_from_reference;
}

const char *tfdsname_dataset_dir(const tfdsname_dataset *dataset)
{
    return dataset->dir;
}

const char *tfdsname_dataset_file_format(const tfdsname_dataset *dataset)
{
    return dataset->file_format;
}

const char *tfdsname_dataset_get(const tfdsname_dataset *dataset, tfdsname_part part)
{
    return (unsigned)part < G_N_ELEMENTS(dataset->parts) ? dataset->parts[part] : NULL;
}

size_t tfdsname_dataset_split_count(const tfdsname_dataset *dataset)
{
    return dataset->split_count;
}

static const tn_split *split_at(const tfdsname_dataset *dataset, size_t split)
{
    static const tn_split none = {
        .shards = TFDSNAME_UNKNOWN, .examples = TFDSNAME_UNKNOWN, .bytes = TFDSNAME_UNKNOWN};
    if (split == TFDSNAME_ALL_SPLITS)
        return &dataset->all;
    return split < dataset->split_count ? &dataset->splits[split] : &none;
}

const char *tfdsname_dataset_split_name(const tfdsname_dataset *dataset, size_t split)
{
    return split_at(dataset, split)->name;
}

uint64_t tfdsname_dataset_shards(const tfdsname_dataset *dataset, size_t split)
{
    return split_at(dataset, split)->shards;
}

uint64_t tfdsname_dataset_examples(const tfdsname_dataset *dataset, size_t split)
{
    return split_at(dataset, split)->examples;
}

uint64_t tfdsname_dataset_bytes(const tfdsname_dataset *dataset, size_t split)
{
    return split_at(dataset, split)->bytes;
}

const char *tfdsname_dataset_split_format(const tfdsname_dataset *dataset, size_t split)
{
    return split < dataset->split_count ? tn_split_format(dataset, &dataset->splits[split]) : NULL;
}

/* The shard that holds an example. */
static uint64_t shard_of(const tn_split *split, uint64_t example)
{
    uint64_t low = 0;
    for (uint64_t high = split->shards; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (split->starts[middle + 1] <= example)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tn_slice_shards(const tn_slice *slice, uint64_t *first, uint64_t *end)
{
    *first = 0;
    *end = slice->whole ? slice->split->shards : 0;
    if (!slice->whole && slice->from < slice->to) {
        *first = shard_of(slice->split, slice->from);
        *end = shard_of(slice->split, slice->to - 1) + 1;
    }
}
