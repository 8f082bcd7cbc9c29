#include "lookup/one_file.h"

#include "base/error.h"
#include "base/path.h"
#include "layout/data_dir.h"
#include "layout/index.h"
#include "layout/loose.h"
#include "pattern/escape.h"

bool tn_find_by_prefix(tn_store *store, const char *prefix, char **file, tfdsname_error **error)
{
    *file = NULL;
    for (const tn_container *const *row = tn_containers; !*file && *row; row++) {
        if (!(*row)->pair.own)
            continue;
        g_autofree char *own = g_strconcat(prefix, (*row)->pair.own, NULL);
        g_autofree char *companion = g_strconcat(prefix, (*row)->pair.companion, NULL);
        /* Half a pair counts, so that the error names the half that is missing. */
        bool is_usual = (*row)->pair.usual_end && g_str_has_suffix(own, (*row)->pair.usual_end);
        tn_entry entry;
        if (!tn_store_stat(store, companion, &entry, error) ||
            (entry.kind != TN_FILE && is_usual && !tn_store_stat(store, own, &entry, error)))
            return false;
        *file = entry.kind == TN_FILE ? g_steal_pointer(&own) : NULL;
    }
    return true;
}

typedef struct {
    char *file_format; /* NULL if no index records the file */
    uint64_t bytes, examples;
} record;

static void find_in_index(const tfdsname_dataset *index, const char *relative, record *found)
{
    for (size_t i = 0; i < index->split_count; i++) {
        const tn_split *split = &index->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            if (!tn_equal(split->listed[k].path, relative))
                continue;
            *found = (record){g_strdup(tn_split_format(index, split)), split->listed[k].bytes,
                              tn_shard_length(split, k)};
            return;
        }
    }
}

/* The file can be counted without an index, so one that is closed or damaged is passed over. */
static bool find_record(tn_store *store, const char *file, record *found, tfdsname_error **error)
{
    g_autofree char *parent = tn_path_parent(file);
    g_autofree char *dir = tn_store_real_path(parent, error);
    if (!dir)
        return false;
    g_autofree char *real = tn_path_join(dir, tn_path_name(file));
    for (bool is_top = false; !is_top && !found->file_format;) {
        g_autofree char *path = tn_path_join(dir, tn_index_names[0]);
        g_autoptr(tfdsname_error) cause = NULL;
        tn_entry entry;
        g_autoptr(tfdsname_dataset) index =
            tn_store_stat(store, path, &entry, &cause) && entry.kind == TN_FILE
                ? tn_index_load(store, dir, path, &cause)
                : NULL;
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO &&
            tn_reason_of(cause) != TN_FORBIDDEN)
            return tn_pass(error, &cause);
        if (index)
            find_in_index(index, real + (tn_path_name(path) - path), found);
        g_autofree char *below = dir;
        dir = tn_path_parent(below);
        /* In a store, each level costs a request, and may be closed. */
        is_top = tn_scheme_length(below) || tn_equal(dir, below);
    }
    return true;
}

static bool take_count(tfdsname_dataset *dataset, const record *found, tfdsname_error **error)
{
    tn_split *split = dataset->splits;
    split->bytes = split->listed[0].bytes = found->bytes;
    split->examples = found->examples;
    g_free(split->starts);
    split->starts = g_memdup2((uint64_t[]){0, found->examples}, 2 * sizeof(uint64_t));
    return tn_dataset_recount(dataset, error);
}

tn_outcome tn_load_one_file(tn_loading *loading, tfdsname_error **error)
{
    const char *file = loading->dir;
    const char *asked = loading->file_format;
    g_autofree char *parent = tn_path_parent(file);
    bool is_tfds;
    tn_entry entry;
    record found = {0};
    if (!tn_holds_tfds(loading->store, parent, &is_tfds, error) ||
        !tn_store_stat(loading->store, file, &entry, error) ||
        !find_record(loading->store, file, &found, error))
        return TN_BROKEN;
    g_autofree char *recorded = found.file_format;
    if (is_tfds) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it is one file of a TFDS dataset");
        return TN_FOREIGN;
    }
    bool is_recorded = recorded && !tn_equal(recorded, TN_UNKNOWN_FORMAT);
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, file, strlen(file), 0);
    loading->file_format = !asked && is_recorded ? recorded : asked;
    tn_outcome outcome = tn_load_pattern(loading, pattern->str, error);
    loading->file_format = asked;
    if (outcome != TN_LOADED)
        return outcome;
    tfdsname_dataset *dataset = loading->dataset;
    if (!recorded && !asked && !tn_options(loading->options)->tokens &&
        tn_equal(dataset->file_format, TN_UNKNOWN_FORMAT)) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it is a file of no known format");
        tn_hint(error, "name its format with {file_format}");
        return TN_FOREIGN;
    }
    bool has_count = tn_equal(recorded, dataset->file_format) && found.bytes == entry.size &&
                     found.examples != TFDSNAME_UNKNOWN;
    return !has_count || take_count(dataset, &found, error) ? TN_LOADED : TN_BROKEN;
}
