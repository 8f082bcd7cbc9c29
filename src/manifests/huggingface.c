/* Hugging Face datasets: what save_to_disk() writes, and a builder's cache. */
#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/listing.h"

#define DICT "dataset_dict.json"
#define STATE "state.json"
#define INFO "dataset_info.json"

/* A NULL `name` takes the state's own. */
static bool add_saved(tn_loading *loading, const tn_json *state, const char *subdir,
                      const char *name, tfdsname_error **error)
{
    const tn_json *files = tn_json_get(state, "_data_files");
    if (!tn_json_is(files, TN_JSON_LIST))
        return tn_json_fail("_data_files", "a list", files, error);
    size_t first = tn_listed(loading);
    for (size_t i = 0; i < files->length; i++) {
        const char *path;
        if (!tn_need_text(&files->items[i], "filename", &path, error) ||
            !tn_list_shard(loading, subdir, tn_shard_of(path), error))
            return false;
    }
    /* _split may be the expression that selected the rows, such as test[:10%]. */
    const char *own = tn_json_text(tn_json_get(state, "_split"));
    g_autofree char *word = own ? g_strndup(own, (size_t)(tn_skip_split_name(own) - own)) : NULL;
    return tn_list_split(loading,
                         name            ? name
                         : word && *word ? word
                                         : "train",
                         NULL, first, files->length, error);
}

static bool add_dict(tn_loading *loading, const tn_json *splits, tfdsname_error **error)
{
    const char *manifest = loading->dataset->manifest;
    if (!tn_json_is(splits, TN_JSON_LIST))
        return tn_json_fail("splits", "a list", splits, error);
    for (size_t i = 0; i < splits->length; i++) {
        const char *name = tn_json_text(&splits->items[i]);
        if (!name || !tn_path_stays_inside(name) || tn_scheme_length(name))
            return tn_json_fail("each of splits", "a subdirectory", &splits->items[i], error);
        g_autofree char *path = tn_path_join(name, STATE);
        g_autoptr(tn_json_doc) state = tn_read_manifest(loading, path, NULL, error);
        if (!state || !add_saved(loading, tn_json_root(state), name, name, error))
            return false;
        loading->dataset->manifest = manifest;
    }
    return true;
}

static bool has_saved_split(tn_loading *loading)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, "");
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (*entry->name != '.' && tn_loading_is_dir(loading, entry) &&
            (tn_loading_holds(loading, entry->name, STATE) ||
             tn_loading_holds(loading, entry->name, "data-*.arrow")))
            return true;
    }
    return false;
}

/* Other tools have a file of this name, so one that is not just a list of splits is known by the
 * subdirectories beside it. */
static tn_outcome load_dict(tn_loading *loading, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc = tn_read_manifest(loading, DICT, NULL, &cause);
    const tn_json *splits = doc ? tn_json_get(tn_json_root(doc), "splits") : NULL;
    if ((tn_json_is(splits, TN_JSON_LIST) && tn_json_root(doc)->length == 1) ||
        has_saved_split(loading))
        return (doc ? add_dict(loading, splits, error) : tn_pass(error, &cause)) ? TN_LOADED
                                                                                 : TN_BROKEN;
    tn_loading_reset(loading, loading->dataset->layout);
    return TN_FOREIGN;
}

/* The state of a DatasetDict's split need not have its name, which is the folder's. */
static void warn_if_misnamed(tn_loading *loading)
{
    const char *split = tn_last_split(loading)->name;
    g_autofree char *real = tn_store_identity(loading->dir);
    g_autofree char *parent = tn_path_parent(real);
    g_autofree char *dict = tn_path_join(parent, DICT);
    tn_entry entry; /* this is advice, and the parent may be closed to the user */
    if (!tn_equal(split, tn_path_name(real)) && tn_store_stat(loading->store, dict, &entry, NULL) &&
        entry.kind == TN_FILE)
        tn_hint(tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_AMBIGUOUS,
                        "%s is the split '%s' of a DatasetDict, but opened alone it is called '%s'",
                        loading->dir, tn_path_name(real), split),
                "open %s, and select the split there", parent);
}

static tn_outcome load_state(tn_loading *loading, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc = tn_read_manifest(loading, STATE, NULL, &cause);
    bool is_ours = doc ? tn_json_get(tn_json_root(doc), "_data_files") != NULL
                       : tn_loading_holds(loading, "", "*.arrow");
    if (!is_ours)
        return TN_FOREIGN;
    if (!(doc ? add_saved(loading, tn_json_root(doc), "", NULL, error) : tn_pass(error, &cause)))
        return TN_BROKEN;
    if (!loading->is_for_check)
        warn_if_misnamed(loading);
    return TN_LOADED;
}

static bool add_cached(tn_loading *loading, const char *dataset, const char *name,
                       const tn_json *split, tfdsname_error **error)
{
    const tn_json *lengths = tn_json_get(split, "shard_lengths");
    if (lengths && !tn_json_is(lengths, TN_JSON_LIST))
        return tn_json_fail("shard_lengths", "a list", lengths, error);
    uint64_t examples;
    if (!tn_need_count(split, "num_examples", &examples, error))
        return false;
    g_autofree char *lone = g_strdup_printf("%s-%s.arrow", dataset, name);
    bool is_sharded =
        lengths && (lengths->length > 1 || (lengths->length && !tn_loading_has(loading, lone)));
    size_t first = tn_listed(loading);
    size_t count = is_sharded ? lengths->length : 1;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("%s-%s%s.arrow", dataset, name,
                                                is_sharded ? tn_spell_numbers(i, count).text : "");
        tn_shard row = tn_shard_of(path);
        row.examples = examples;
        if (is_sharded && !tn_json_count(&lengths->items[i], &row.examples))
            return tn_json_fail("each of shard_lengths", "a count", &lengths->items[i], error);
        sum = tn_add(sum, row.examples);
        if (!tn_list_shard(loading, "", row, error))
            return false;
    }
    if (sum != examples)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "the shard_lengths of '%s' add up to %" PRIu64
                       ", but its num_examples is %" PRIu64,
                       name, sum, examples);
    return tn_list_split(loading, name, NULL, first, count, error);
}

/* The same file is copied into repositories, beside data in other files or in subdirectories. */
static bool holds_other_data(tn_loading *loading)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, "");
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (*entry->name != '.' &&
            (tn_loading_is_dir(loading, entry) || tn_format_of_path(entry->name).is_data))
            return true;
    }
    return false;
}

static tn_outcome load_cache(tn_loading *loading, tfdsname_error **error)
{
    g_autoptr(tn_json_doc) doc = tn_read_manifest(loading, INFO, NULL, NULL);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    const tn_json *splits = tn_json_get(root, "splits");
    const char *builder = tn_json_text(tn_json_get(root, "builder_name"));
    const char *name = tn_json_text(tn_json_get(root, "dataset_name"));
    if (!builder || !tn_json_is(splits, TN_JSON_OBJECT))
        return TN_FOREIGN;
    g_autofree char *files = g_strconcat(name ? name : builder, "-*.arrow", NULL);
    bool points_outside = !tn_path_stays_inside(files); /* which is an error, further on */
    if (!points_outside && !tn_loading_holds(loading, "", files) && holds_other_data(loading))
        return TN_FOREIGN;
    for (size_t i = 0; i < splits->length; i++) {
        if (!add_cached(loading, name ? name : builder, splits->items[2 * i].text,
                        &splits->items[2 * i + 1], error))
            return TN_BROKEN;
    }
    return TN_LOADED;
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    tn_outcome outcome = TN_FOREIGN;
    if (tn_loading_has(loading, DICT))
        outcome = load_dict(loading, error);
    if (outcome == TN_FOREIGN && tn_loading_has(loading, STATE))
        outcome = load_state(loading, error);
    if (outcome == TN_FOREIGN && tn_loading_has(loading, INFO))
        outcome = load_cache(loading, error);
    return outcome == TN_LOADED   ? tn_list_done(loading, "arrow", error)
           : outcome == TN_BROKEN ? tn_blame_manifest(loading, error)
                                  : TN_FOREIGN;
}

const tn_layout tn_huggingface = {.name = "huggingface",
                                  .library = "Hugging Face's datasets",
                                  .manifests = {DICT, STATE, INFO},
                                  .common_name = STATE,
                                  .load = load,
                                  .needs = {INFO, {STATE, "data-*.arrow"}},
                                  .companions = "cache-*.arrow"};
