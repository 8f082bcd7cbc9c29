/* What an open dataset can be asked. */
#include "dataset/dataset.h"

#include "base/error.h"

static void dataset_clear(void *data)
{
    tfdsname_dataset *dataset = data;
    for (size_t i = 0; i < dataset->split_count; i++)
        g_free(dataset->splits[i].starts);
    g_free(dataset->splits);
    g_hash_table_unref(dataset->by_name);
    g_ptr_array_unref(dataset->formats);
    g_string_chunk_free(dataset->strings);
    g_free(dataset->dir);
    tfdsname_error_free(dataset->warnings);
}

tfdsname_dataset *tn_dataset_ref(const tfdsname_dataset *dataset)
{
    return g_atomic_rc_box_acquire((tfdsname_dataset *)dataset);
}

void tfdsname_dataset_free(tfdsname_dataset *dataset)
{
    if (dataset)
        g_atomic_rc_box_release_full(dataset, dataset_clear);
}

const tn_split *tn_dataset_split(const tfdsname_dataset *dataset, const char *name,
                                 tfdsname_error **error)
{
    const tn_split *split = g_hash_table_lookup(dataset->by_name, name);
    if (split)
        return split;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < dataset->split_count; i++)
        g_ptr_array_add(names, (char *)dataset->splits[i].name);
    g_autofree char *real = tn_join_some(names, 20);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no split '%s'; it has %s", dataset->dir, name,
            names->len ? real : "none");
    const char *closest = tn_closest(name, names);
    if (closest)
        tn_hint(error, "did you mean %s?", closest);
    return NULL;
}

tfdsname_template *tn_split_template(const tfdsname_dataset *dataset, const tn_split *split,
                                     const char *file_format, bool relative, tfdsname_error **error)
{
    const char *fields[] = {dataset->parts[TFDSNAME_PART_NAME], split->name, file_format,
                            relative ? NULL : dataset->dir, split->template_text};
    return tn_template_new(fields, error);
}

const tfdsname_error *tfdsname_dataset_warnings(const tfdsname_dataset *dataset)
{
    return dataset->warnings;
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
