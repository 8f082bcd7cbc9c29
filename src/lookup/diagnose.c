#include "lookup/diagnose.h"

#include <tfdsname/name.h>

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "base/typo.h"
#include "layout/tfds.h"
#include "lookup/scan.h"

enum { MOST_SHOWN = 12, MOST_PROBED = 200 };

void tn_misses_clear(tn_misses *misses)
{
    g_free(misses->default_config);
    g_free(misses->card_dir);
    tfdsname_error_free(misses->in_cache);
    g_clear_pointer(&misses->card_configs, g_ptr_array_unref);
}

tn_kind tn_kind_for_hint(tn_store *store, const char *path)
{
    tn_entry entry;
    return tn_store_stat(store, path, &entry, NULL) ? entry.kind : TN_ABSENT;
}

static GPtrArray *datasets_in(tn_store *store, const char *data_dir, const char *name)
{
    GPtrArray *found = tn_texts_new();
    tn_scan(store, data_dir, name, found, NULL, NULL);
    tn_found_sort(found);
    return found;
}

static bool has_datasets(tn_store *store, const char *data_dir, const char *name)
{
    g_autoptr(GPtrArray) found = datasets_in(store, data_dir, name);
    return found->len;
}

static bool suggest_data_dir(const char *problem, const char *dir, tfdsname_error **error)
{
    g_autofree char *quoted = tn_quote(dir);
    tn_hint(error, "the data dir is %s; use {data_dir %s}", problem, quoted);
    return true;
}

/* The name of a directory, even one given as "." */
static char *real_name(const char *dir)
{
    const char *name = tn_path_name(dir);
    g_autofree char *real = *name == '.' ? tn_store_identity(dir) : g_strdup(dir);
    return g_strdup(tn_path_name(real));
}

/* Looks for the dataset above and below `data_dir`. Each look at a remote directory costs a round
 * trip, so there it tries only those whose names make them likely. */
static bool hint_other_level(tn_store *store, const char *data_dir, const char *name,
                             tfdsname_error **error)
{
    bool remote = tn_scheme_length(data_dir);
    g_autofree char *above = g_strdup(data_dir);
    for (int level = 1; level <= 3; level++) {
        g_autofree char *left = real_name(above);
        g_autofree char *below = above;
        above = tn_path_parent(below);
        bool likely = tn_equal(left, name) || (level == 1 && !remote);
        if (likely && !tn_equal(above, below) && has_datasets(store, above, name))
            return suggest_data_dir(level == 1 ? "one level too deep" : "too deep", above, error);
    }
    g_autoptr(GArray) entries = tn_store_list(store, data_dir, NULL);
    for (guint i = 0; entries && i < MIN(entries->len, MOST_PROBED); i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *below = tn_path_join(data_dir, entry->name);
        bool likely = !remote || entries->len == 1 || tn_equal(entry->name, "tensorflow_datasets");
        if (likely && tn_is_searched(entry) && has_datasets(store, below, name))
            return suggest_data_dir("one level too high", below, error);
    }
    return false;
}

static int compare_by_typo(const void *a, const void *b, void *typed)
{
    return tn_order(tn_typo_distance(typed, *(char *const *)a),
                    tn_typo_distance(typed, *(char *const *)b));
}

static bool hint_near_names(tn_store *store, const tn_request *request, tfdsname_error **error)
{
    g_autoptr(GPtrArray) near = tn_texts_new();
    for (guint d = 0; d < request->data_dirs->len; d++) {
        const char *data_dir = request->data_dirs->pdata[d];
        g_autoptr(GArray) entries = tn_store_list(store, data_dir, NULL);
        for (guint i = 0; entries && i < entries->len; i++) {
            const tn_entry *entry = &g_array_index(entries, tn_entry, i);
            if (!tn_is_searched(entry) || tn_equal(entry->name, request->name))
                continue;
            g_autofree char *snake = tfdsname_name_to_snake(entry->name, NULL);
            if (tn_equal(snake, request->name) || !g_ascii_strcasecmp(entry->name, request->name)) {
                g_autoptr(GPtrArray) found = datasets_in(store, data_dir, entry->name);
                const char *dir =
                    found->len ? ((tn_found *)found->pdata[found->len - 1])->dir : entry->name;
                tn_hint(
                    error,
                    "names are looked up in snake case, so rename the directory %s to %s, or give a path such as %s",
                    entry->name, request->name, dir);
                return true;
            }
            if (tn_typo_distance(request->name, entry->name) != G_MAXUINT)
                g_ptr_array_add(near, g_strdup(entry->name));
        }
    }
    g_ptr_array_sort_with_data(near, compare_by_typo, (char *)request->name);
    g_ptr_array_set_size(near, (int)MIN(near->len, 3));
    for (guint i = 0; i < near->len; i++) {
        g_autofree char *name = near->pdata[i];
        near->pdata[i] = tn_spell_reference(request->namespace, name, NULL, NULL);
    }
    g_autofree char *names = tn_join_some(near, 3);
    if (near->len)
        tn_guess(error, near->len == 1 ? "%s?" : "one of %s?", names);
    return near->len;
}

/* How well a dataset that is there stands in for the one that was asked for. */
static unsigned likeness(const tn_request *request, const char *default_config,
                         const tn_found *found)
{
    const char *config = found->parts[TFDSNAME_PART_CONFIG];
    const char *version = found->parts[TFDSNAME_PART_VERSION];
    const char *wanted = request->config ? request->config : default_config;
    unsigned score = 0;
    if (tn_equal(config, wanted) || (!config && !request->config))
        score = 1000;
    else if (wanted && !config && tn_equal(wanted, version))
        score = 2000; /* name/1.0.0, for name:1.0.0 */
    else if (wanted && config && tn_typo_distance(wanted, config) != G_MAXUINT)
        score = 900 - 8 * tn_typo_distance(wanted, config);
    else if (wanted && g_str_has_prefix(version, wanted))
        score = 100;
    if (request->version && tfdsname_version_matches(version, request->version))
        return score + 7;
    for (size_t i = 0; request->version && i < 6 && version[i] && version[i] == request->version[i];
         i++)
        score++;
    return score;
}

static void hint_what_is_there(const tn_request *request, const char *default_config,
                               const GPtrArray *found, tfdsname_error **error)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    const tn_found *best = found->pdata[0];
    for (guint i = 0; i < found->len; i++) {
        const tn_found *one = found->pdata[i];
        g_ptr_array_add(references, (char *)one->reference);
        unsigned score = likeness(request, default_config, one);
        unsigned top = likeness(request, default_config, best);
        if (score > top || (score == top && tn_equal(one->parts[TFDSNAME_PART_CONFIG],
                                                     best->parts[TFDSNAME_PART_CONFIG])))
            best = one;
    }
    g_autofree char *all = tn_join_some(references, MOST_SHOWN);
    if (found->len == 1)
        tn_guess(error, "%s?", best->reference);
    else if (likeness(request, default_config, best) >= 100)
        tn_guess(error, "%s? There are %s", best->reference, all);
    else
        tn_hint(error, "choose one of %s", all);
}

static const char *data_dir_fault(tn_store *store, const char *data_dir)
{
    if (tn_scheme_length(data_dir)) {
        g_autoptr(GArray) entries = tn_store_list(store, data_dir, NULL);
        return entries && !entries->len ? "does not exist" : NULL;
    }
    tn_entry entry;
    if (!tn_store_stat(store, data_dir, &entry, NULL) || entry.kind == TN_DIR)
        return NULL;
    return entry.kind == TN_ABSENT ? "does not exist" : "is not a directory";
}

/* The directory of a version that fits the request. As look-up passed it over, it is no dataset. */
static char *passed_over_version(tn_store *store, const tn_request *request,
                                 const char *default_config)
{
    const char *config = request->config ? request->config : default_config;
    for (guint d = 0; d < request->data_dirs->len; d++) {
        g_autofree char *name_dir = tn_path_join(request->data_dirs->pdata[d], request->name);
        g_autofree char *above = config ? tn_path_join(name_dir, config) : g_strdup(name_dir);
        g_autoptr(GArray) entries = tn_store_list(store, above, NULL);
        for (guint i = 0; entries && i < entries->len; i++) {
            const tn_entry *entry = &g_array_index(entries, tn_entry, i);
            if (entry->kind == TN_DIR &&
                tfdsname_version_matches(entry->name,
                                         request->version ? request->version : "*.*.*"))
                return tn_path_join(above, entry->name);
        }
    }
    return NULL;
}

static const char set_data_dir[] =
    "name the directory that holds your datasets with {data_dir} or TFDS_DATA_DIR";

static bool fail_passed_over(tn_store *store, const char *wanted, const char *dir,
                             tfdsname_error **error)
{
    static const struct {
        const char *fault, *step;
    } words[] = {
        [TN_NO_DATA] = {"holds no manifest or data file", "copy or build this version again"},
        [TN_LOST_METADATA] = {"holds no " TN_TFDS_MANIFEST,
                              "copy that file again, or build this version again"},
        [TN_BEING_WRITTEN] = {"is not completely written", "let its job finish, or run that again"},
    };
    tn_contents contents;
    if (!tn_version_contents(store, dir, &contents, NULL) || contents == TN_DATASET)
        contents = TN_NO_DATA;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s can't be opened: %s is there, but %s", wanted, dir,
            words[contents].fault);
    return tn_hint(error, "%s", words[contents].step);
}

static bool hint_for_cache(tn_store *store, const tn_request *request, tfdsname_error **error)
{
    g_autofree char *near = tn_cache_nearest(request->cache, request->name);
    if (near)
        tn_guess(error, "%s:%s?", request->namespace, near);
    else if (!hint_near_names(store, request, error))
        tn_hint(error, "nothing is downloaded for you; {list} with %s: shows what is there",
                request->namespace);
    return false;
}

static bool fail_no_config(const tn_request *request, const tn_misses *misses,
                           tfdsname_error **error)
{
    if (!misses->card_configs->len) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s holds no card with configs, so none is '%s'",
                misses->card_dir, request->config);
        return tn_hint(error, "download its README.md too, or leave the config out");
    }
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the card of %s has no config '%s'", misses->card_dir,
            request->config);
    g_autofree char *all = tn_join_some(misses->card_configs, MOST_SHOWN);
    g_autofree const char **configs = g_new0(const char *, misses->card_configs->len + 1);
    for (guint i = 0; i < misses->card_configs->len; i++)
        configs[i] = misses->card_configs->pdata[i];
    const char *near = tn_closest(request->config, configs);
    return near ? tn_guess(error, "%s? There are %s", near, all)
                : tn_hint(error, "choose one of %s", all);
}

bool tn_fail_not_found(tn_store *store, const tn_request *request, const tn_misses *misses,
                       tfdsname_error **error)
{
    if (!error)
        return false;
    if (misses->card_dir)
        return fail_no_config(request, misses, error);
    const char *default_config = misses->default_config;
    g_autofree char *wanted =
        tn_spell_reference(request->namespace, request->name, request->config, request->version);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "there is no dataset %s in ", wanted);
    g_autofree char *root = request->cache ? tn_cache_root(request->cache) : NULL;
    if (root)
        g_string_append_printf(message, "the cache %s", root);
    g_autoptr(GPtrArray) found = tn_texts_new();
    bool any_exists = false;
    for (guint i = 0; i < request->data_dirs->len; i++) {
        const char *data_dir = request->data_dirs->pdata[i];
        const char *fault = data_dir_fault(store, data_dir);
        g_string_append_printf(message, "%s%s", i || root ? " or " : "", data_dir);
        if (fault)
            g_string_append_printf(message, ", which %s", fault);
        any_exists |= !fault;
        tn_scan(store, data_dir, request->name, found, NULL, NULL);
    }
    tn_found_set_namespace(found, request->namespace);
    tn_found_sort(found);
    if (default_config)
        g_string_append_printf(message, " (its default config is %s)", default_config);
    else if (found->len && !request->config &&
             ((tn_found *)found->pdata[0])->parts[TFDSNAME_PART_CONFIG])
        g_string_append(message, " without a config");
    g_autofree char *bare = passed_over_version(store, request, default_config);
    if (bare)
        return fail_passed_over(store, wanted, bare, error);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s", message->str);

    if (misses->in_cache) {
        tn_reword(error, TFDSNAME_ERROR_NOT_FOUND, "%s: %p", message->str,
                  tn_message_of(misses->in_cache));
        return tn_copy_hint(error, misses->in_cache);
    }
    if (found->len) {
        hint_what_is_there(request, default_config, found, error);
        return false;
    }
    for (guint i = 0; i < request->data_dirs->len; i++) {
        g_autofree char *dir = tn_path_join(request->data_dirs->pdata[i], request->name);
        if (hint_other_level(store, request->data_dirs->pdata[i], request->name, error))
            return false;
        if (tn_kind_for_hint(store, dir) == TN_DIR)
            return tn_hint(error, "%s is there, but no finished version in it holds a dataset",
                           dir);
    }
    if (root)
        return hint_for_cache(store, request, error);
    if (!any_exists && request->namespace)
        return tn_hint(error, "give the namespace its place with {namespace %s}",
                       request->namespace);
    if (!any_exists)
        return tn_hint(error, set_data_dir);
    if (hint_near_names(store, request, error))
        return false;
    return request->namespace
               ? tn_hint(error, "{list} with %s: shows what is there", request->namespace)
               : tn_hint(error, "{list} shows what is there");
}

bool tn_fail_no_datasets(tn_store *store, const char *data_dir, tfdsname_code code,
                         tfdsname_error **error)
{
    const char *fault = data_dir_fault(store, data_dir);
    tn_fail(error, fault ? TFDSNAME_ERROR_NOT_FOUND : code, "the data dir %s %s", data_dir,
            fault ? fault : "holds no dataset");
    g_autofree char *name = real_name(data_dir);
    bool is_dataset = false;
    if (!fault && tn_holds_tfds(store, data_dir, &is_dataset, NULL) && is_dataset)
        return tn_hint(error,
                       "it is a dataset's own directory; the data dir is two or three levels up");
    if (!fault && hint_other_level(store, data_dir, name, error))
        return false;
    return tn_hint(error, set_data_dir);
}

bool tn_hint_for_path(tn_store *store, const char *path, tfdsname_error **error)
{
    g_autofree char *parent = tn_path_parent(path);
    bool holds = false;
    if (tn_kind_for_hint(store, path) == TN_FILE && tn_holds_tfds(store, parent, &holds, NULL) &&
        holds) {
        tn_guess(error, "its directory, %s?", parent);
        return true;
    }
    /* The scan of a name finds the versions below a config's directory too. */
    g_autoptr(GPtrArray) found = datasets_in(store, parent, tn_path_name(path));
    g_autoptr(GPtrArray) dirs = g_ptr_array_new();
    for (guint i = found->len; i-- > 0;)
        g_ptr_array_add(dirs, (char *)((tn_found *)found->pdata[i])->dir);
    g_autofree char *some = tn_join_some(dirs, 4);
    if (dirs->len)
        tn_guess(error, dirs->len == 1 ? "%s?" : "one of %s?", some);
    return dirs->len;
}
