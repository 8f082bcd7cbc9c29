#include "lookup/find.h"

#include "base/error.h"
#include "base/path.h"
#include "layout/data_dir.h"
#include "lookup/scan.h"
#include "name/version.h"

static int compare_newest_first(const void *a, const void *b)
{
    return tfdsname_version_compare(*(char *const *)b, *(char *const *)a);
}

static void warn_of_passed_over(const GArray *entries, const GPtrArray *versions,
                                const char *chosen, tn_location *location)
{
    for (int dangling = 0; dangling < 2; dangling++) {
        g_autoptr(GPtrArray) some = g_ptr_array_new();
        for (guint i = 0; i < versions->len; i++) {
            if ((tn_entries_find(entries, versions->pdata[i])->kind == TN_DANGLING) == dangling)
                g_ptr_array_add(some, versions->pdata[i]);
        }
        g_autofree char *names = tn_join_some(some, 5);
        if (some->len)
            tn_warn(&location->warnings, TFDSNAME_WARNING_PASSED_OVER,
                    "using %s; passed over %s, %s", chosen, names,
                    dangling ? "whose symlink leads nowhere" : "without a manifest or a data file");
    }
}

/* Sets `dir` to the highest version in `above` that fits and is a dataset, if there is one. */
static bool find_version(tn_store *store, const char *above, const char *wanted, char **dir,
                         tn_location *location, tfdsname_error **error)
{
    g_autoptr(GArray) entries =
        tn_store_preload(store, above, error) ? tn_store_list(store, above, error) : NULL;
    if (!entries)
        return false;
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind != TN_FILE &&
            tfdsname_version_matches(entry->name, wanted ? wanted : "*.*.*"))
            g_ptr_array_add(versions, entry->name);
    }
    g_ptr_array_sort(versions, compare_newest_first);
    for (guint i = 0; i < versions->len; i++) {
        g_autofree char *candidate = tn_path_join(above, versions->pdata[i]);
        bool holds;
        if (!tn_is_dataset_dir(store, candidate, &holds, error))
            return false;
        if (!holds) {
            g_ptr_array_add(location->passed_over, g_steal_pointer(&candidate));
            continue;
        }
        g_ptr_array_set_size(versions, (int)i);
        warn_of_passed_over(entries, versions, candidate, location);
        *dir = g_steal_pointer(&candidate);
        break;
    }
    return true;
}

/* Sets `dir` to the version that fits, of a config or for NULL of the name itself. */
static bool find_in_config(tn_store *store, const tn_request *request, const char *name_dir,
                           const char *config, char **dir, tn_location *location,
                           tfdsname_error **error)
{
    g_autofree char *above = config ? tn_path_join(name_dir, config) : g_strdup(name_dir);
    return find_version(store, above, request->version, dir, location, error);
}

/* Sets `has` to whether the card in `dir` has the config. A card that is damaged may have it, and
 * opening says what is wrong. */
static bool has_card_config(tn_store *store, const char *dir, bool is_in_data_dir,
                            const char *config, bool *has, tn_misses *misses,
                            tfdsname_error **error)
{
    g_auto(tn_loading) loading = {store, dir, .only_names = true, .without_index = true};
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(&loading, &cause);
    if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_pass(error, &cause);
    bool is_card = outcome != TN_FOREIGN && loading.dataset->layout->has_configs;
    *has = is_card &&
           (outcome == TN_BROKEN ||
            g_ptr_array_find_with_equal_func(loading.dataset->configs, config, g_str_equal, NULL));
    if (!*has && !misses->card_dir && (is_card || !is_in_data_dir)) {
        misses->card_dir = g_strdup(dir);
        misses->card_configs = tn_texts_new();
        for (guint i = 0; is_card && i < loading.dataset->configs->len; i++)
            g_ptr_array_add(misses->card_configs, g_strdup(loading.dataset->configs->pdata[i]));
    }
    return true;
}

/* What one place gives. */
typedef struct {
    char *dir;            /* or NULL */
    const char *data_dir; /* NULL in a cache */
    bool is_card_config;
} answer;

static void answer_clear(answer *found)
{
    g_free(found->dir);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(answer, answer_clear)

/* Drops an answer whose card lacks the config. No older version is tried in its place. */
static bool pick_card_config(tn_store *store, const char *config, answer *found, tn_misses *misses,
                             tfdsname_error **error)
{
    if (found->dir && !has_card_config(store, found->dir, found->data_dir, config,
                                       &found->is_card_config, misses, error))
        return false;
    if (!found->is_card_config)
        g_clear_pointer(&found->dir, g_free);
    return true;
}

/* The rules of look-up in found->data_dir. */
static bool find_in(tn_store *store, const tn_request *request, answer *found, tn_misses *misses,
                    tn_location *location, tfdsname_error **error)
{
    g_autofree char *name_dir = tn_path_join(found->data_dir, request->name);
    /* Without a config, the answer may be anywhere below the name. */
    if (!request->config && !tn_store_preload(store, name_dir, error))
        return false;
    if (request->version && tn_version_is_exact(request->version)) {
        g_autofree char *exact = tfdsname_reference_dir(request->reference, found->data_dir, error);
        bool holds;
        if (!exact || !tn_store_preload(store, exact, error) ||
            !tn_is_dataset_dir(store, exact, &holds, error))
            return false;
        if (holds) {
            found->dir = g_steal_pointer(&exact);
            return true;
        }
    }
    g_autofree char *config = g_strdup(request->config);
    if (!config && !tn_default_config(store, name_dir, &config, error))
        return false;
    if (!request->config && !misses->default_config)
        misses->default_config = g_strdup(config);
    if (!find_in_config(store, request, name_dir, config, &found->dir, location, error))
        return false;
    if (found->dir || !request->config)
        return true;
    g_autofree char *config_dir = tn_path_join(name_dir, config);
    tn_entry entry;
    if (!tn_store_stat_link(store, config_dir, &entry, error))
        return false;
    return (entry.kind != TN_ABSENT && entry.kind != TN_FILE) ||
           (find_in_config(store, request, name_dir, NULL, &found->dir, location, error) &&
            pick_card_config(store, config, found, misses, error));
}

/* A higher version was built, or is being built, so the one that was found is not the one meant. */
static bool require_newest(tn_store *store, const char *version, tn_location *location,
                           tfdsname_error **error)
{
    for (guint i = location->passed_over->len; i-- > 0;) {
        const char *dir = location->passed_over->pdata[i];
        if (version && tfdsname_version_compare(tn_path_name(dir), version) <= 0) {
            g_ptr_array_remove_index(location->passed_over, i);
            continue;
        }
        tn_contents contents;
        if (!tn_version_contents(store, dir, &contents, error))
            return false;
        if (contents == TN_NO_DATA)
            continue;
        bool is_lost = contents == TN_LOST_METADATA;
        tn_fail(error, TFDSNAME_ERROR_METADATA, "the newer version %s %s", dir,
                is_lost ? "has shards, but no " TN_TFDS_MANIFEST : "is not completely written");
        return tn_hint(error, "%s, or ask for an exact version, as in %s",
                       is_lost ? "copy that file again" : "let its job finish", location->exact);
    }
    return true;
}

static bool take_answer(const char *text, const tn_request *request, answer *found,
                        tn_location *location, tfdsname_error **error)
{
    if (!found->dir)
        return true;
    if (location->dir) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is in two %s, as %s and as %s", text,
                location->data_dir ? "data dirs" : "places", location->dir, found->dir);
        if (!location->data_dir)
            return tn_hint(
                error,
                "leave the namespace out to mean the data dir, or give the directory itself");
        return tn_hint(error, "give just one {data_dir}, or the directory itself");
    }
    location->dir = g_steal_pointer(&found->dir);
    location->data_dir = g_strdup(found->data_dir);
    if (found->data_dir)
        location->version = g_strdup(tn_path_name(location->dir));
    location->config = found->is_card_config ? g_strdup(request->config) : NULL;
    return true;
}

static bool find_in_cache(tn_store *store, const char *text, const tn_request *request,
                          tn_misses *misses, tn_location *location, tfdsname_error **error)
{
    g_autoptr(tn_cached) cached = NULL;
    if (!tn_cache_find(request->cache, store, request->reference, &cached, &misses->in_cache,
                       error))
        return false;
    g_auto(answer) found = {cached ? g_steal_pointer(&cached->dir) : NULL};
    if (request->config && !pick_card_config(store, request->config, &found, misses, error))
        return false;
    if (cached && found.dir)
        location->version = g_steal_pointer(&cached->version);
    return take_answer(text, request, &found, location, error);
}

bool tn_find_reference(tn_store *store, const char *text, const tn_request *request,
                       tn_misses *misses, tn_location *location, tfdsname_error **error)
{
    location->passed_over = tn_texts_new();
    location->file_format = g_strdup(request->file_format);
    location->conditions = g_ptr_array_ref(request->conditions);
    if (request->cache && !find_in_cache(store, text, request, misses, location, error))
        return false;
    for (guint i = 0; i < request->data_dirs->len; i++) {
        g_auto(answer) found = {.data_dir = request->data_dirs->pdata[i]};
        if (!find_in(store, request, &found, misses, location, error) ||
            !take_answer(text, request, &found, location, error))
            return false;
    }
    if (!location->dir)
        return true;
    const char *version = location->version;
    location->exact =
        tn_spell_reference(request->namespace, request->name, request->config, version);
    return require_newest(store, version, location, error);
}
