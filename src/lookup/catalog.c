#include <tfdsname/catalog.h>

#include "base/error.h"
#include "base/path.h"
#include "dataset/dataset.h"
#include "layout/loose.h"
#include "lookup/diagnose.h"
#include "lookup/find.h"
#include "lookup/scan.h"

struct tfdsname_catalog {
    GPtrArray *found;
    GPtrArray *datasets; /* empty, or one for each of `found` */
    tfdsname_error *warnings;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_catalog, tfdsname_catalog_free)

static bool agrees(const tn_request *request, const tn_found *found)
{
    return (!request->config || tn_equal(request->config, found->parts[TFDSNAME_PART_CONFIG])) &&
           (!request->version ||
            tfdsname_version_matches(found->parts[TFDSNAME_PART_VERSION], request->version));
}

static bool add_data_dir(tfdsname_catalog *catalog, tn_store *store, const tn_request *request,
                         const char *data_dir, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = tn_texts_new();
    g_autoptr(tfdsname_error) problems = NULL;
    if (!tn_scan(store, data_dir, request->name, found, &problems, error))
        return false;
    if (!found->len && tn_has_error(problems))
        return tn_pass_error(error, &problems);
    if (!found->len && !request->name)
        tn_fail_no_datasets(store, data_dir, TFDSNAME_WARNING_DATA_DIR, tn_list_end(&problems));
    *tn_list_end(&catalog->warnings) = g_steal_pointer(&problems);
    for (guint i = 0; i < found->len; i++) {
        if (agrees(request, found->pdata[i]))
            g_ptr_array_add(catalog->found, g_steal_pointer(&found->pdata[i]));
    }
    return true;
}

/* A dataset with several configs and no default has no one set of counts. */
static tfdsname_dataset *load_listed(tn_store *store, const char *dir, const char *config,
                                     const char *file_format, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    tfdsname_dataset *dataset = NULL;
    if (!tn_load_if_tfds(store, dir, file_format, &dataset, error) || dataset)
        return dataset;
    g_auto(tn_loading) loading = {store, dir, file_format, .config = config};
    tn_outcome outcome = tn_load_dir(&loading, &cause);
    if (outcome == TN_FOREIGN)
        outcome = tn_load_loose(&loading, &cause);
    if (outcome == TN_LOADED)
        return g_steal_pointer(&loading.dataset);
    /* People fetch parts of a repository, and not every data file is of a format that opens. */
    if (!loading.needs_config && tfdsname_error_code(cause) != TFDSNAME_ERROR_NOT_FOUND)
        tn_pass(error, &cause);
    return NULL;
}

static bool read_metadata(tfdsname_catalog *catalog, tn_store *store, const char *card_config,
                          const char *file_format, tfdsname_error **error)
{
    g_autoptr(GPtrArray) paths = tn_texts_new();
    for (guint i = 0; i < catalog->found->len; i++)
        g_ptr_array_add(paths, tn_path_join(tfdsname_catalog_dir(catalog, i), TN_TFDS_MANIFEST));
    if (!tn_store_prefetch(store, paths, error))
        return false;
    tfdsname_error **end = &catalog->warnings;
    for (guint i = 0; i < catalog->found->len; i++) {
        end = tn_list_end(end);
        const char *dir = tfdsname_catalog_dir(catalog, i);
        g_ptr_array_add(catalog->datasets, load_listed(store, dir, card_config, file_format, end));
    }
    return true;
}

/* One level off, names pass for configs or configs for names. The metadata gives that away. */
static void warn_of_level(tfdsname_catalog *catalog)
{
    for (guint i = 0; i < catalog->datasets->len; i++) {
        const tfdsname_dataset *dataset = catalog->datasets->pdata[i];
        const tn_found *found = catalog->found->pdata[i];
        if (!dataset || !dataset->layout->may_be_renamed ||
            tn_equal(dataset->parts[TFDSNAME_PART_NAME], found->parts[TFDSNAME_PART_NAME]))
            continue;
        g_autofree char *above = tn_path_parent(found->dir);
        g_autofree char *higher = tn_path_parent(above);
        const char *name = dataset->parts[TFDSNAME_PART_NAME];
        bool has_config = found->parts[TFDSNAME_PART_CONFIG];
        if (!tn_equal(name, tn_path_name(has_config ? above : higher)))
            continue;
        g_autofree char *data_dir = has_config ? g_strdup(higher) : tn_path_parent(higher);
        g_autofree char *quoted = tn_quote(data_dir);
        tn_hint(tn_warn(&catalog->warnings, TFDSNAME_WARNING_DATA_DIR,
                        "%s is the dataset %s, so the data dir seems one level too %s", found->dir,
                        name, has_config ? "high" : "deep"),
                "use {data_dir %s}", quoted);
        return;
    }
}

static bool add_cache(tfdsname_catalog *catalog, tn_store *store, const tn_request *request,
                      tfdsname_error **error)
{
    g_autoptr(GPtrArray) downloads =
        tn_cache_list(request->cache, store, request->name ? request->reference : NULL,
                      tn_list_end(&catalog->warnings), error);
    for (guint i = 0; downloads && i < downloads->len; i++) {
        const tn_cached *one = downloads->pdata[i];
        if (request->version &&
            !(one->version && tfdsname_version_matches(one->version, request->version)))
            continue;
        g_autofree char *plain =
            tn_spell_reference(request->namespace, one->name, NULL, one->version);
        g_autofree char *reference = g_strjoin("/", plain, one->kwarg, NULL);
        g_ptr_array_add(catalog->found, tn_found_new(request->namespace, one->name, NULL,
                                                     one->version, one->dir, reference));
    }
    return downloads;
}

/* A config that has no directory is listed as look-up finds it, in a card. */
static bool add_card_config(tfdsname_catalog *catalog, tn_store *store, const char *filter,
                            const tn_request *request, tfdsname_error **error)
{
    g_auto(tn_location) location = {0};
    g_auto(tn_misses) misses = {0};
    if (request->config && !tn_find_reference(store, filter, request, &misses, &location, error))
        return false;
    if (!location.config)
        return tn_fail_not_found(store, request, &misses, error);
    g_ptr_array_add(catalog->found,
                    tn_found_new(request->namespace, request->name, request->config,
                                 location.version, location.dir, location.version ? NULL : filter));
    return true;
}

static bool add_datasets(tfdsname_catalog *catalog, tn_store *store, const char *filter,
                         unsigned flags, const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(tn_request) request = {0};
    if (tn_options(options)->where)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "a listing is of whole datasets; give {where} when one is opened");
    if (!tn_request_init_many(&request, filter, options, error))
        return false;
    for (guint i = 0; i < request.data_dirs->len; i++) {
        if (!add_data_dir(catalog, store, &request, request.data_dirs->pdata[i], error))
            return false;
    }
    tn_found_set_namespace(catalog->found, request.namespace);
    if (request.cache && !request.config && !add_cache(catalog, store, &request, error))
        return false;
    if (request.name && !catalog->found->len && tn_has_error(catalog->warnings))
        return tn_pass_error(error, &catalog->warnings);
    const char *card_config = catalog->found->len ? NULL : request.config;
    if (request.name && !catalog->found->len &&
        !add_card_config(catalog, store, filter, &request, error))
        return false;
    if (!tn_require_no_conditions(request.conditions, error))
        return false;
    tn_found_sort(catalog->found);
    if (flags & TFDSNAME_CATALOG_METADATA &&
        !read_metadata(catalog, store, card_config, request.file_format, error))
        return false;
    warn_of_level(catalog);
    return true;
}

/* People fetch parts of a repository, so a config that lacks files only goes without counts. */
static void load_each_config(tfdsname_catalog *catalog, tn_loading *loading)
{
    loading->only_names = false;
    tfdsname_error **end = &catalog->warnings;
    for (guint i = 0; i < catalog->found->len; i++) {
        loading->config = tfdsname_catalog_get(catalog, i, TFDSNAME_PART_CONFIG);
        g_autoptr(tfdsname_error) cause = NULL;
        bool is_loaded = tn_load_dir(loading, &cause) == TN_LOADED;
        g_ptr_array_add(catalog->datasets, is_loaded ? g_steal_pointer(&loading->dataset) : NULL);
        if (cause && tfdsname_error_code(cause) != TFDSNAME_ERROR_NOT_FOUND)
            tn_pass(end = tn_list_end(end), &cause);
    }
}

/* Gives TN_FOREIGN if `text` is no directory that has configs. */
static tn_outcome add_configs(tfdsname_catalog *catalog, tn_store *store, const char *text,
                              unsigned flags, const tfdsname_options *options,
                              tfdsname_error **error)
{
    g_autofree char *dir = tn_path_clean(text);
    if (!*text || strlen(text) > TFDSNAME_TEXT_MAX)
        return TN_FOREIGN;
    g_auto(tn_loading) loading = {store,
                                  dir,
                                  tn_options(options)->file_format,
                                  .options = options,
                                  .only_names = true,
                                  .without_index = true};
    if (!(loading.entries = tn_store_list(store, dir, error)))
        return TN_BROKEN;
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = tn_load_dir(&loading, &cause);
    if (cause)
        return tn_pass(error, &cause), TN_BROKEN;
    if (outcome == TN_FOREIGN || !loading.dataset->configs->len)
        return TN_FOREIGN;
    g_autofree char *real = tn_store_identity(dir);
    const char *name = tn_path_name(*tn_path_name(dir) == '.' ? real : dir);
    for (guint i = 0; i < loading.dataset->configs->len; i++)
        g_ptr_array_add(catalog->found, tn_found_new(NULL, name, loading.dataset->configs->pdata[i],
                                                     NULL, dir, dir));
    if (flags & TFDSNAME_CATALOG_METADATA) {
        if (!tn_store_preload(store, dir, error))
            return TN_BROKEN;
        load_each_config(catalog, &loading);
    }
    return TN_LOADED;
}

tfdsname_catalog *tfdsname_catalog_new(const char *filter, unsigned flags,
                                       const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tfdsname_catalog) catalog = g_new0(tfdsname_catalog, 1);
    catalog->found = tn_texts_new();
    catalog->datasets = g_ptr_array_new_with_free_func((GDestroyNotify)tfdsname_dataset_free);
    g_autoptr(tn_store) store = tn_store_new(options);
    g_autoptr(tfdsname_error) cause = NULL;
    if (add_datasets(catalog, store, filter, flags, options, &cause))
        return g_steal_pointer(&catalog);
    /* As everywhere, a reference that is found goes before a path. */
    tfdsname_code code = tfdsname_error_code(cause);
    g_clear_pointer(&catalog->warnings, tfdsname_error_free);
    tn_outcome outcome =
        filter && (code == TFDSNAME_ERROR_SYNTAX || code == TFDSNAME_ERROR_NOT_FOUND)
            ? add_configs(catalog, store, filter, flags, options, error)
            : TN_FOREIGN;
    if (outcome == TN_FOREIGN)
        tn_pass(error, &cause);
    return outcome == TN_LOADED ? g_steal_pointer(&catalog) : NULL;
}

void tfdsname_catalog_free(tfdsname_catalog *catalog)
{
    if (!catalog)
        return;
    g_ptr_array_unref(catalog->found);
    g_ptr_array_unref(catalog->datasets);
    tfdsname_error_free(catalog->warnings);
    g_free(catalog);
}

const tfdsname_error *tfdsname_catalog_warnings(const tfdsname_catalog *catalog)
{
    return catalog->warnings;
}

size_t tfdsname_catalog_count(const tfdsname_catalog *catalog)
{
    return catalog->found->len;
}

static const tn_found *found_at(const tfdsname_catalog *catalog, size_t i)
{
    static const tn_found none;
    return i < catalog->found->len ? catalog->found->pdata[i] : &none;
}

const char *tfdsname_catalog_reference(const tfdsname_catalog *catalog, size_t i)
{
    return found_at(catalog, i)->reference;
}

const char *tfdsname_catalog_get(const tfdsname_catalog *catalog, size_t i, tfdsname_part part)
{
    return (unsigned)part <= TFDSNAME_PART_VERSION ? found_at(catalog, i)->parts[part] : NULL;
}

const char *tfdsname_catalog_dir(const tfdsname_catalog *catalog, size_t i)
{
    return found_at(catalog, i)->dir;
}

const tfdsname_dataset *tfdsname_catalog_dataset(const tfdsname_catalog *catalog, size_t i)
{
    return i < catalog->datasets->len ? catalog->datasets->pdata[i] : NULL;
}
