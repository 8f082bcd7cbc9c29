#include "lookup/tokens.h"

#include "base/error.h"
#include "base/extensions.h"
#include "container/container.h"
#include "layout/loose.h"

bool tn_validate_tokens(const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    if (options->dtype && !options->tokens)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "{dtype} needs {tokens}, the number of tokens in an example");
    if (!options->dtype || tn_dtype_named(options->dtype))
        return true;
    g_autofree char *names = tn_dtype_names();
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "'%.200s' is no dtype of tokens", options->dtype);
    return tn_hint(error, "choose one of %s", names);
}

/* An index does not count tokens, but the manifest beside it may. */
static bool borrow_counts(tn_store *store, tfdsname_dataset *index, tfdsname_error **error)
{
    g_auto(tn_loading) loading = {store, index->dir, .config = index->parts[TFDSNAME_PART_CONFIG],
                                  .without_index = true};
    tn_outcome outcome = tn_load_dir(&loading, error);
    if (outcome != TN_LOADED)
        return outcome == TN_FOREIGN;
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < loading.dataset->split_count; i++) {
        const tn_split *own = &loading.dataset->splits[i];
        for (uint64_t k = 0; own->tokens && k < own->shards; k++) {
            g_hash_table_insert(by_path, (char *)own->listed[k].path, &own->tokens[k]);
            if (tn_shard_at(own, k).unpacked.path)
                g_hash_table_insert(by_path, (char *)own->unpacked[k].path, &own->tokens[k]);
        }
        for (size_t k = 0; own->tokens && k < index->split_count; k++) {
            tn_split *split = &index->splits[k];
            if (split->shards && g_hash_table_contains(by_path, split->listed[0].path) &&
                !split->dtype)
                split->dtype = own->dtype;
        }
    }
    for (size_t i = 0; i < index->split_count; i++) {
        tn_split *split = &index->splits[i];
        split->tokens = split->dtype ? g_new(uint64_t, split->shards) : NULL;
        for (uint64_t k = 0; split->tokens && k < split->shards; k++) {
            const uint64_t *count = g_hash_table_lookup(by_path, split->listed[k].path);
            if (count)
                split->tokens[k] = *count;
            else
                g_clear_pointer(&split->tokens, g_free);
        }
    }
    return true;
}

static bool require_tokens(const tfdsname_dataset *dataset, const tn_split *split,
                           tfdsname_error **error)
{
    const char *format = tn_split_format(dataset, split);
    const tn_container *container = tn_container_named(format);
    if (!split->shards || split->tokens ||
        (container && container->find_tokens && split->listed && !container->has_listed_tokens))
        return true;
    const char *other = NULL;
    for (uint64_t i = 0; !container && split->listed && !other && i < split->shards; i++)
        other = tn_path_roles(split->listed[i].path) & TN_TOKENS ? NULL : split->listed[i].path;
    if (!container && split->listed && !other)
        return true;
    if (other)
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s has no tokens in %s", dataset->dir, other);
    else
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s has no tokens in the %s files of '%s'",
                dataset->dir, format, split->name);
    return tn_hint(error, "{tokens} reads npy, Megatron, the chunks of LitData's TokensLoader, and "
                          "with {dtype} .bin and .npy files without a header");
}

bool tn_take_as_tokens(tn_store *store, tfdsname_dataset *dataset, const tfdsname_options *options,
                       tfdsname_error **error)
{
    options = tn_options(options);
    if (!options->tokens)
        return true;
    if (dataset->layout->is_index && !borrow_counts(store, dataset, error))
        return false;
    dataset->tokens = options->tokens;
    const tn_dtype *asked = options->dtype ? tn_dtype_named(options->dtype) : NULL;
    for (size_t i = 0; i < dataset->split_count; i++) {
        tn_split *split = &dataset->splits[i];
        if (!require_tokens(dataset, split, error))
            return false;
        if (asked && split->dtype && split->dtype != asked)
            return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "the tokens of %s are %s, not %s",
                           dataset->dir, split->dtype->name, asked->name);
        split->dtype = split->dtype ? split->dtype : asked;
        split->is_of_tokens = true;
        split->stored_starts = g_steal_pointer(&split->starts);
        split->examples = TFDSNAME_UNKNOWN;
    }
    return tn_dataset_recount(dataset, error);
}
