#include <tfdsname/catalog.h>

#include "base/error.h"
#include "base/path.h"
#include "dataset/dataset.h"
#include "lookup/diagnose.h"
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

static bool read_metadata(tfdsname_catalog *catalog, tn_store *store, const char *file_format,
                          tfdsname_error **error)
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
        g_ptr_array_add(catalog->datasets, tn_tfds_load(store, dir, file_format, end));
    }
    return true;
}

/* One level off, names pass for configs or configs for names. The metadata gives that away. */
static void warn_of_level(tfdsname_catalog *catalog)
{
    for (guint i = 0; i < catalog->datasets->len; i++) {
        const tfdsname_dataset *dataset = catalog->datasets->pdata[i];
        const tn_found *found = catalog->found->pdata[i];
        if (!dataset ||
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
                "use --data-dir %s", quoted);
        return;
    }
}

tfdsname_catalog *tfdsname_catalog_new(const char *filter, unsigned flags,
                                       const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tfdsname_catalog) catalog = g_new0(tfdsname_catalog, 1);
    catalog->found = tn_texts_new();
    catalog->datasets = g_ptr_array_new_with_free_func((GDestroyNotify)tfdsname_dataset_free);
    g_autoptr(tn_store) store = tn_store_new(options);
    g_auto(tn_request) request = {0};
    if (!tn_request_init(&request, filter, options, &catalog->warnings, error))
        return NULL;
    for (guint i = 0; i < request.data_dirs->len; i++) {
        if (!add_data_dir(catalog, store, &request, request.data_dirs->pdata[i], error))
            return NULL;
    }
    if (filter && !catalog->found->len) {
        tn_fail_not_found(store, &request, NULL, error);
        return NULL;
    }
    tn_found_sort(catalog->found);
    if (flags & TFDSNAME_CATALOG_METADATA &&
        !read_metadata(catalog, store, request.file_format, error))
        return NULL;
    warn_of_level(catalog);
    return g_steal_pointer(&catalog);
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
