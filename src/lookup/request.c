#include "lookup/request.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "lookup/namespaces.h"
#include "name/grammar.h"

/* No shell expands the ~ of data_dir=~/x, and TFDS does. */
static char *clean_data_dir(const char *dir)
{
    if (dir[0] != '~' || (dir[1] && dir[1] != '/'))
        return tn_path_clean(dir);
    const char *home = g_getenv("HOME");
    g_autofree char *whole = g_strconcat(home && *home ? home : g_get_home_dir(), dir + 1, NULL);
    return tn_path_clean(whole);
}

static bool has_data_dir(const tn_request *request, const char *dir)
{
    g_autofree char *identity = tn_store_identity(dir);
    for (guint i = 0; i < request->data_dirs->len; i++) {
        g_autofree char *other = tn_store_identity(request->data_dirs->pdata[i]);
        if (tn_equal(identity, other))
            return true;
    }
    return false;
}

/* `seen` holds the identities of `dirs`, and is NULL if there is only this one. */
static bool add_data_dir(GPtrArray *dirs, GHashTable *seen, const char *dir, tfdsname_error **error)
{
    if (!*dir)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "a data dir can't be empty; the current directory is .");
    g_autofree char *clean = clean_data_dir(dir);
    if (!tn_limit_length(strlen(clean), "path", error))
        return false;
    if (!seen || g_hash_table_add(seen, tn_store_identity(clean)))
        g_ptr_array_add(dirs, g_steal_pointer(&clean));
    return true;
}

static bool apply_kwarg(tn_request *request, const char *key, const char *value,
                        tfdsname_error **error)
{
    if (tn_equal(key, "file_format")) {
        if (request->file_format && !tn_equal(request->file_format, value))
            return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                           "file_format=%s contradicts {file_format %s}", value,
                           request->file_format);
        request->file_format = value;
    } else if (tn_equal(key, "data_dir")) {
        g_autofree char *clean = clean_data_dir(value);
        if (request->data_dirs->len && !has_data_dir(request, clean))
            return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                           "data_dir=%s contradicts {given data_dir %s}", value,
                           (char *)request->data_dirs->pdata[0]);
        g_ptr_array_set_size(request->data_dirs, 0);
        return add_data_dir(request->data_dirs, NULL, value, error);
    } else if (!tn_cache_takes_kwarg(request->cache, key)) {
        g_ptr_array_add(request->conditions, g_strdup(key));
        g_ptr_array_add(request->conditions, g_strdup(value));
    }
    return true;
}

static const char *kwarg_of(const tfdsname_reference *reference, const char *key)
{
    for (size_t i = 0; i < tfdsname_reference_kwarg_count(reference); i++) {
        if (tn_equal(tfdsname_reference_kwarg_key(reference, i), key))
            return tfdsname_reference_kwarg_text(reference, i);
    }
    return NULL;
}

static bool apply_namespace(tn_request *request, const tfdsname_options *options,
                            tfdsname_error **error)
{
    g_autofree char *place = NULL;
    if (!tn_namespace_place(options, request->namespace, &place, error))
        return false;
    const char *own = kwarg_of(request->reference, "data_dir");
    request->cache = place ? NULL : tn_cache_named(request->namespace);
    if (!place)
        return request->cache || request->data_dirs->len || own ||
               tn_fail_undefined_namespace(options, request->namespace, error);
    g_ptr_array_set_size(request->data_dirs, 0);
    if (!add_data_dir(request->data_dirs, NULL, place, error))
        return false;
    g_autofree char *clean = own ? clean_data_dir(own) : NULL;
    return !own || has_data_dir(request, clean) ||
           tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                   "data_dir=%s contradicts the namespace '%s', which is %s", own,
                   request->namespace, place);
}

static bool apply_reference(tn_request *request, const tfdsname_options *options,
                            tfdsname_error **error)
{
    const tfdsname_reference *reference = request->reference;
    request->namespace = tfdsname_reference_get(reference, TFDSNAME_PART_NAMESPACE);
    request->name = tfdsname_reference_get(reference, TFDSNAME_PART_NAME);
    request->config = tfdsname_reference_get(reference, TFDSNAME_PART_CONFIG);
    request->version = tfdsname_reference_get(reference, TFDSNAME_PART_VERSION);
    if (request->namespace && !apply_namespace(request, options, error))
        return false;
    for (size_t i = 0; i < tfdsname_reference_kwarg_count(reference); i++) {
        if (!apply_kwarg(request, tfdsname_reference_kwarg_key(reference, i),
                         tfdsname_reference_kwarg_text(reference, i), error))
            return false;
    }
    return true;
}

/* A data dir has no revisions, for example. */
static bool has_cache_kwarg(const tn_request *request)
{
    for (size_t i = 0; request->cache && i < tfdsname_reference_kwarg_count(request->reference);
         i++) {
        if (tn_cache_takes_kwarg(request->cache,
                                 tfdsname_reference_kwarg_key(request->reference, i)))
            return true;
    }
    return false;
}

bool tn_request_init(tn_request *request, const char *text, const tfdsname_options *options,
                     tfdsname_error **error)
{
    options = tn_options(options);
    *request = (tn_request){.data_dirs = tn_texts_new(),
                            .file_format = options->file_format,
                            .conditions = tn_texts_new()};
    g_autoptr(GHashTable) seen = options->data_dir_count > 1 ? tn_text_set_new() : NULL;
    for (size_t i = 0; i < options->data_dir_count; i++) {
        if (!add_data_dir(request->data_dirs, seen, options->data_dirs[i], error))
            return false;
    }
    if (text) {
        g_autofree char *trimmed = g_strstrip(g_strdup(text));
        request->reference = tfdsname_reference_parse(trimmed, error);
        if (!request->reference || !apply_reference(request, options, error))
            return false;
    }
    if (has_cache_kwarg(request)) {
        g_ptr_array_set_size(request->data_dirs, 0);
        return true;
    }
    const char *variable = g_getenv("TFDS_DATA_DIR");
    return request->data_dirs->len ||
           add_data_dir(request->data_dirs, NULL,
                        variable && *variable ? variable : "~/tensorflow_datasets", error);
}

bool tn_is_whole_namespace(const char *text)
{
    g_autofree char *name = g_str_has_suffix(text, ":") ? g_strndup(text, strlen(text) - 1) : NULL;
    return name && tn_part_validate(name, TFDSNAME_PART_NAMESPACE, NULL);
}

bool tn_request_init_many(tn_request *request, const char *text, const tfdsname_options *options,
                          tfdsname_error **error)
{
    if (!text || !tn_is_whole_namespace(text))
        return tn_request_init(request, text, options, error);
    /* A reference needs a name. */
    g_autofree char *named = g_strconcat(text, "any", NULL);
    bool is_usable = tn_request_init(request, named, options, error);
    request->name = NULL;
    /* Nothing in the default data dir says that it came from that tool. */
    if (request->cache && !tn_options(options)->data_dir_count)
        g_ptr_array_set_size(request->data_dirs, 0);
    return is_usable;
}

bool tn_require_no_conditions(const GPtrArray *conditions, tfdsname_error **error)
{
    if (!conditions || !conditions->len)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
            "%s=%s selects a partition, and this takes only whole datasets",
            (char *)conditions->pdata[0], (char *)conditions->pdata[1]);
    return tn_hint(error, "leave that kwarg out");
}

void tn_request_clear(tn_request *request)
{
    g_clear_pointer(&request->reference, tfdsname_reference_free);
    g_clear_pointer(&request->data_dirs, g_ptr_array_unref);
    g_clear_pointer(&request->conditions, g_ptr_array_unref);
}
