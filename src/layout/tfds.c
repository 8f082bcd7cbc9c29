/* From the JSON of dataset_info.json to a dataset. */
#include "layout/tfds.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "layout/interrupted.h"
#include "layout/listing.h"
#include "name/case.h"

enum { MOST_FORMATS = 16 };

tn_json *tn_json_member(const tn_json *object, const char *key)
{
    tn_json *value = tn_json_get(object, key);
    if (value)
        return value;
    g_autofree char *snake = g_malloc0(strlen(key) * TN_SNAKE_GROWTH + 1);
    tn_snake_write(key, strlen(key), snake);
    return tn_json_get(object, snake);
}

/* As in protobuf, an empty string is an absent one. */
static bool read_text(tfdsname_dataset *dataset, const tn_json *object, const char *key,
                      const char **text, tfdsname_error **error)
{
    const tn_json *value = tn_json_member(object, key);
    const char *found = tn_json_text(value);
    if (found && *found)
        *text = g_string_chunk_insert_const(dataset->strings, found);
    return found || !value || tn_json_fail(key, "a string", value, error);
}

static bool read_count(const tn_json *object, const char *key, uint64_t *count,
                       tfdsname_error **error)
{
    const tn_json *value = tn_json_member(object, key);
    return !value || tn_json_count(value, count) ||
           tn_json_fail(key, "a count within the limit of 2^63 - 1", value, error);
}

static bool read_list(const tn_json *object, const char *key, const tn_json **list, size_t *length,
                      tfdsname_error **error)
{
    *list = tn_json_member(object, key);
    bool is_list = tn_json_is(*list, TN_JSON_LIST);
    *length = is_list ? (*list)->length : 0;
    return is_list || !*list || tn_json_fail(key, "a list", *list, error);
}

static bool read_shards(tn_split *split, const tn_json *object, tfdsname_error **error)
{
    const tn_json *lengths;
    size_t count;
    if (!read_list(object, "shardLengths", &lengths, &count, error))
        return false;
    if (!count && !read_count(object, "numShards", &split->shards, error))
        return false;
    if (split->shards) {
        split->examples = TFDSNAME_UNKNOWN;
        return split->shards <= TN_MAX_PATHS ||
               tn_fail(error, TFDSNAME_ERROR_LIMIT, "numShards is over the limit of 10^9");
    }
    split->shards = count;
    split->starts = g_new0(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t length;
        const tn_json *value = &lengths->items[i];
        if (!tn_json_count(value, &length))
            return tn_json_fail("each of shardLengths", "a count within the limit of 2^63 - 1",
                                value, error);
        split->starts[i + 1] = split->examples += length;
        if (split->examples > INT64_MAX)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "shardLengths add up to over the limit of 2^63 - 1");
    }
    return true;
}

static bool read_split(tfdsname_dataset *dataset, tn_split *split, const tn_json *object,
                       tfdsname_error **error)
{
    if (!tn_json_is(object, TN_JSON_OBJECT))
        return tn_json_fail("each of splits", "an object", object, error);
    if (!read_text(dataset, object, "name", &split->name, error))
        return false;
    if (!split->name)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "a split has no name");
    if (!read_shards(split, object, error))
        return false;
    split->template_text = TFDSNAME_DEFAULT_TEMPLATE;
    split->bytes = split->shards ? TFDSNAME_UNKNOWN : 0;
    return read_text(dataset, object, "filepathTemplate", &split->template_text, error) &&
           read_count(object, "numBytes", &split->bytes, error);
}

static bool read_formats(tfdsname_dataset *dataset, const tn_json *root, tfdsname_error **error)
{
    const tn_json *others;
    size_t count;
    dataset->file_format = "tfrecord";
    if (!read_text(dataset, root, "fileFormat", &dataset->file_format, error) ||
        !read_list(root, "alternativeFileFormats", &others, &count, error))
        return false;
    if (count > MOST_FORMATS)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "alternativeFileFormats is over the limit of %d", MOST_FORMATS);
    g_ptr_array_add(dataset->formats, (char *)dataset->file_format);
    for (size_t i = 0; i < count; i++) {
        const tn_json *value = &others->items[i];
        const char *format = tn_json_text(value);
        if (!format)
            return tn_json_fail("each of alternativeFileFormats", "a string", value, error);
        if (!g_ptr_array_find_with_equal_func(dataset->formats, format, g_str_equal, NULL))
            g_ptr_array_add(dataset->formats, g_string_chunk_insert(dataset->strings, format));
    }
    for (guint i = 0; i < dataset->formats->len; i++) {
        const char *format = dataset->formats->pdata[i];
        if (!*format || format[strspn(format, "abcdefghijklmnopqrstuvwxyz0123456789_")])
            return tn_fail(
                error, TFDSNAME_ERROR_METADATA,
                "'%s' is no file format: those are spelled like tfrecord or array_record", format);
    }
    return true;
}

/* An error from a lower layer, such as a template's, is a fault of the metadata here. */
static bool blame(const char *before, const char *name, const char *after, tfdsname_error **error)
{
    if (!error)
        return false;
    bool is_limit = tfdsname_error_code(*error) == TFDSNAME_ERROR_LIMIT;
    return tn_reword(error, is_limit ? TFDSNAME_ERROR_LIMIT : TFDSNAME_ERROR_METADATA, "%s%s%s: %p",
                     before, name, after, tn_message_of(*error));
}

static bool is_hugging_face(const tn_json *root)
{
    return tn_json_is(tn_json_member(root, "splits"), TN_JSON_OBJECT) ||
           (!tn_json_member(root, "name") && tn_json_member(root, "features"));
}

static bool read_root(tfdsname_dataset *dataset, const tn_json *root, tfdsname_error **error)
{
    const char **parts = dataset->parts;
    if (is_hugging_face(root)) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "Hugging Face wrote this file, not TFDS");
        return tn_hint(
            error,
            "a reference finds only TFDS's datasets; give its directory as a path, such as ./DIR");
    }
    const tn_json *splits;
    size_t count;
    if (!read_text(dataset, root, "name", &parts[TFDSNAME_PART_NAME], error) ||
        !read_text(dataset, root, "configName", &parts[TFDSNAME_PART_CONFIG], error) ||
        !read_text(dataset, root, "version", &parts[TFDSNAME_PART_VERSION], error) ||
        !read_formats(dataset, root, error) || !read_list(root, "splits", &splits, &count, error))
        return false;
    if (!parts[TFDSNAME_PART_NAME])
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "the dataset has no name");
    const char *blocked = tn_json_text(tn_json_member(root, "isBlocked"));
    if (blocked && *blocked)
        dataset->blocked = g_string_chunk_insert(dataset->strings, blocked);
    for (size_t i = 0; i < count; i++) {
        tn_split split = {0};
        bool is_read = read_split(dataset, &split, &splits->items[i], error);
        if (!is_read)
            g_free(split.starts);
        if (!is_read || !tn_dataset_add(dataset, split, error))
            return split.name ? blame("split '", split.name, "'", error) : false;
    }
    return true;
}

static bool choose_format(tfdsname_dataset *dataset, const char *wanted, tfdsname_error **error)
{
    guint found;
    if (g_ptr_array_find_with_equal_func(dataset->formats, wanted, g_str_equal, &found)) {
        dataset->file_format = dataset->formats->pdata[found];
        return true;
    }
    g_autofree char *formats = tn_join_some(dataset->formats, MOST_FORMATS + 1);
    return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is not stored as '%s', only as %s",
                   dataset->dir, wanted, formats);
}

static bool fill(tfdsname_dataset *dataset, const tn_json *root, const char *file_format,
                 tfdsname_error **error)
{
    if (!read_root(dataset, root, error))
        return blame("", dataset->manifest, "", error);
    return !file_format || choose_format(dataset, file_format, error);
}

static void begin(tfdsname_dataset *dataset)
{
    g_autofree char *path = tn_path_join(dataset->dir, TN_TFDS_MANIFEST);
    dataset->manifest = g_string_chunk_insert(dataset->strings, path);
    dataset->layout = &tn_tfds;
}

tfdsname_dataset *tn_tfds_from_json(const tn_json *root, const char *dir, const char *file_format,
                                    tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) dataset = tn_dataset_new(dir);
    begin(dataset);
    return fill(dataset, root, file_format, error) ? g_steal_pointer(&dataset) : NULL;
}

tfdsname_dataset *tn_tfds_load(tn_store *store, const char *dir, const char *file_format,
                               tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(dir, TN_TFDS_MANIFEST);
    g_autoptr(tn_json_doc) doc = tn_require_no_rename(store, dir, error)
                                     ? tn_store_read_json(store, path, NULL, error)
                                     : NULL;
    return doc ? tn_tfds_from_json(tn_json_root(doc), dir, file_format, error) : NULL;
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    begin(loading->dataset);
    const char *path = loading->dataset->manifest;
    if (!tn_loading_has(loading, TN_TFDS_MANIFEST))
        return TN_FOREIGN;
    g_autoptr(tn_json_doc) doc = tn_store_read_any_json(loading->store, path, error);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    bool has_own_keys =
        tn_json_member(root, "name") || tn_json_is(tn_json_member(root, "splits"), TN_JSON_LIST);
    if (root && (!has_own_keys || is_hugging_face(root)))
        return TN_FOREIGN;
    return root && fill(loading->dataset, root, loading->file_format, error) ? TN_LOADED
                                                                             : TN_BROKEN;
}

/* Old datasets have none, but one that is there must load. */
static bool is_vital(const char *name)
{
    return tn_equal(name, TN_FEATURES_NAME);
}

static bool verify_other(tn_store *store, const char *path, tfdsname_error **error)
{
    const char *name = tn_path_name(path);
    g_autoptr(tfdsname_error) cause = NULL;
    tn_json_free(tn_store_read_json(store, path, NULL, &cause));
    /* Our limits are not TFDS's. A dataset's own class reads metadata.json, and may put anything
     * there, so only a cut counts. */
    tfdsname_code code = cause ? tfdsname_error_code(cause) : 0;
    bool is_fault = code == TFDSNAME_ERROR_IO || tn_reason_of(cause) == TN_NOT_ALL_THERE ||
                    (code == TFDSNAME_ERROR_METADATA && is_vital(name));
    return !is_fault || tn_pass(error, &cause);
}

const tn_layout tn_tfds = {.name = "tfds",
                           .library = "TFDS",
                           .manifests = {TN_TFDS_MANIFEST},
                           .load = load,
                           .stands_alone = true,
                           .owns_directory = true,
                           .may_be_renamed = true,
                           .companions = "*" TN_SIDECAR_SUFFIX,
                           .needs_companions = true,
                           .others = {TN_FEATURES_NAME, "metadata.json"},
                           .is_vital = is_vital,
                           .verify_other = verify_other};
