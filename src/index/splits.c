/* Which splits an index records. */
#include "base/error.h"
#include "index/indexing.h"
#include "layout/file_lists.h"

/* Gives TN_FOREIGN, with an error, for a directory that has no splits to record. It sets
 * `has_shards` if that is because its shards don't open. */
static tn_outcome load(const tn_indexing *self, tn_loading *loading, bool *has_shards,
                       tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(loading, &cause);
    bool is_owned = outcome != TN_FOREIGN && loading->dataset->layout->owns_directory;
    if (outcome == TN_LOADED && is_owned) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "%s is a dataset of %s, whose metadata decides its splits", loading->dir,
                loading->dataset->layout->library);
        tn_hint(error, "index it without {splits} and {file_format}");
        return self->patterns ? TN_BROKEN : TN_FOREIGN;
    }
    bool is_unreadable = outcome == TN_BROKEN && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO;
    if (self->patterns && !is_owned && !is_unreadable)
        return self->file_lists
                   ? tn_load_named_lists(loading, self->patterns, self->file_lists, error)
                   : tn_load_named_patterns(loading, self->patterns, error);
    *has_shards = loading->needs_config;
    if (loading->needs_config)
        return tn_pass(error, &cause), TN_FOREIGN;
    if (outcome != TN_FOREIGN)
        return outcome == TN_LOADED ? TN_LOADED : (tn_pass(error, &cause), TN_BROKEN);
    if (loading->config)
        return tn_fail_no_configs(loading->dir, error), TN_BROKEN;
    outcome = tn_load_loose(loading, error);
    if (outcome == TN_FOREIGN) {
        tn_reword(error, TFDSNAME_ERROR_NOT_FOUND, "can't index %s: %p", loading->dir,
                  tn_message_of(*error));
        tn_hint(error, "name its files with {splits NAME=PATTERN}");
    }
    /* If files are missing, the check will name them. */
    *has_shards = outcome == TN_BROKEN && tfdsname_error_code(*error) != TFDSNAME_ERROR_IO;
    return *has_shards ? TN_FOREIGN : outcome;
}

/* The first shard of the old index that is not in the same split of the dataset, or NULL. */
static const char *first_misplaced(const tfdsname_dataset *old, const tfdsname_dataset *dataset)
{
    for (size_t i = 0; i < old->split_count; i++) {
        const tn_split *was = &old->splits[i];
        const tn_split *split = tn_dataset_split(dataset, was->name, NULL);
        g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
        for (uint64_t k = 0; split && k < split->shards; k++) {
            tn_shard shard = tn_shard_at(split, k);
            g_hash_table_add(paths, (char *)shard.form.path);
            if (shard.unpacked.path)
                g_hash_table_add(paths, (char *)shard.unpacked.path);
        }
        for (uint64_t k = 0; k < was->shards; k++) {
            if (!g_hash_table_contains(paths, was->listed[k].path))
                return was->listed[k].path;
        }
    }
    return NULL;
}

static bool load_again(tn_indexing *self, const char *file_format, tfdsname_error **error)
{
    g_autoptr(GHashTable) known = tn_records_of(self->old);
    GHashTableIter each;
    g_hash_table_iter_init(&each, known);
    for (void *record; g_hash_table_iter_next(&each, NULL, &record);) {
        if (!((tn_record *)record)->split->name ||
            !tn_equal(self->old->file_format, tn_container_of_weights()->name))
            g_hash_table_iter_remove(&each);
    }
    g_auto(tn_loading) loading = {
        self->job->store,      self->dir,
        file_format,           .config = self->old->parts[TFDSNAME_PART_CONFIG],
        .without_index = true, .known_shards = known};
    bool has_shards;
    if (load(self, &loading, &has_shards, error) != TN_LOADED)
        return false;
    const char *misplaced = first_misplaced(self->old, loading.dataset);
    if (misplaced)
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                       "%s would now be in another split, or in none", misplaced);
    self->dataset = g_steal_pointer(&loading.dataset);
    return true;
}

/* An index does not say whether its format was asked for or found. */
static bool choose_again(tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tfdsname_error) second = NULL;
    if (tn_only_lists_files(self->old) || load_again(self, NULL, &cause) ||
        (tfdsname_error_code(cause) != TFDSNAME_ERROR_IO &&
         load_again(self, self->old->file_format, &second)))
        return true;
    if (!self->patterns && tfdsname_error_code(cause) != TFDSNAME_ERROR_IO) {
        tn_reword(&cause, TFDSNAME_ERROR_CONFLICT,
                  "%s has no patterns for its splits, and those are not the directory's own: %p",
                  self->old_path, tn_message_of(cause));
        tn_hint(&cause,
                "write it again with {force} and {splits NAME=PATTERN}, which it then keeps");
    }
    return tn_pass(error, &cause);
}

/* A dataset that owns its directory keeps its splits, so its index only lists the files.
 * If it does not load, the check will say why. */
static bool find_owner(tn_indexing *self, tfdsname_error **error)
{
    if (self->patterns || (self->is_update && self->old->split_count))
        return true;
    g_auto(tn_loading) loading = {self->job->store, self->dir, .without_index = true};
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(&loading, &cause);
    if (outcome == TN_LOADED && loading.dataset->layout->owns_directory)
        self->owner = g_steal_pointer(&loading.dataset);
    return !cause || tfdsname_error_code(cause) != TFDSNAME_ERROR_IO || tn_pass(error, &cause);
}

bool tn_choose_splits(tn_indexing *self, const tfdsname_options *options, tfdsname_error **error)
{
    if (!find_owner(self, error))
        return false;
    if (self->is_update)
        return tn_require_config(self->old, options->config, error) && choose_again(self, error);
    if (self->patterns && options->config)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "{splits} and {config} both say what the splits are; give one of them");
    g_auto(tn_loading) loading = {self->job->store,
                                  self->dir,
                                  options->file_format,
                                  .config = options->config,
                                  .options = self->job->options,
                                  .without_index = true};
    g_autoptr(tfdsname_error) cause = NULL;
    bool has_shards = false;
    tn_outcome outcome = load(self, &loading, &has_shards, &cause);
    if (outcome == TN_BROKEN || (outcome == TN_FOREIGN && options->file_format))
        return tn_pass(error, &cause);
    if (outcome == TN_LOADED)
        self->dataset = g_steal_pointer(&loading.dataset);
    else if (has_shards)
        self->why_no_splits = g_steal_pointer(&cause);
    return true;
}
