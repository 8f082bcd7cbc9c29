#include "delta/replay.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "delta/actions.h"
#include "layout/listing.h"

enum { NEWEST_READER = 3 };

/* These concern columns, checkpoints or vacuuming, and leave each file all of its rows.
 * Deletion vectors are looked for on each file. */
static const char *const harmless_features[] = {"columnMapping",   "timestampNtz",
                                                "typeWidening",    "typeWidening-preview",
                                                "v2Checkpoint",    "vacuumProtocolCheck",
                                                "variantType",     "variantType-preview",
                                                "deletionVectors", NULL};

static void free_live_file(void *path)
{
    g_free(tn_live_file_of(path));
}

static void free_partitions(void *text)
{
    if (text)
        g_ref_string_release(text);
}

tn_replay tn_replay_start(void)
{
    return (tn_replay){
        .live = g_hash_table_new_full(g_str_hash, g_str_equal, free_live_file, free_partitions),
        .removed = tn_text_set_new(),
        .sidecars = tn_texts_new(),
        .partition_columns = tn_text_set_new()};
}

void tn_replay_clear(tn_replay *r)
{
    g_hash_table_unref(r->live);
    g_hash_table_unref(r->removed);
    g_ptr_array_unref(r->sidecars);
    g_hash_table_unref(r->partition_columns);
    g_clear_pointer(&r->schema, tn_json_free);
    g_free(r->unsupported);
}

/* The log spells a path as a URI. */
static char *path_of(const tn_json *action, tfdsname_error **error)
{
    const char *uri;
    if (!tn_need_text(action, "path", &uri, error))
        return NULL;
    g_autofree char *scheme = g_uri_parse_scheme(uri);
    g_autofree char *decoded = g_uri_unescape_string(uri, NULL);
    g_autofree char *path = decoded ? tn_path_clean(decoded) : NULL;
    if (!path)
        tn_fail(error, TFDSNAME_ERROR_METADATA, "'%.200s' is not percent-encoded", uri);
    else if (scheme || !tn_path_stays_inside(path))
        tn_fail(error, TFDSNAME_ERROR_METADATA, "'%.200s' points outside its directory", uri);
    else if (tn_limit_length(strlen(path), "path", error))
        return g_steal_pointer(&path);
    return NULL;
}

static void append_escaped(GString *to, const char *text, char end)
{
    g_string_append_c(g_string_append_uri_escaped(to, text, NULL, true), end);
}

/* Only the log is sure to have them, as a table may give its directories any names. */
static char *partitions_of(const tn_json *values)
{
    if (!tn_json_is(values, TN_JSON_OBJECT) || !values->length)
        return NULL;
    g_autoptr(GString) dirs = g_string_new(NULL);
    for (size_t i = 0; i < values->length; i++) {
        const char *text = tn_json_text(&values->items[2 * i + 1]);
        append_escaped(dirs, values->items[2 * i].text, '=');
        append_escaped(dirs, text && *text ? text : TN_NULL_PARTITION, '/');
    }
    return g_ref_string_new_intern(dirs->str);
}

static bool take_add(tn_replay *r, const tn_json *action, tfdsname_error **error)
{
    g_autofree char *path = path_of(action, error);
    uint64_t bytes;
    if (!path || !tn_need_count(action, "size", &bytes, error))
        return false;
    size_t size = strlen(path) + 1;
    tn_live_file *file = g_try_malloc(sizeof *file + size);
    if (!file)
        return tn_fail_memory(error, "the log");
    *file = (tn_live_file){bytes, r->step, tn_json_get(action, "deletionVector") != NULL};
    memcpy(file->path, path, size);
    g_hash_table_remove(r->removed, path);
    g_hash_table_replace(r->live, file->path,
                         partitions_of(tn_json_get(action, "partitionValues")));
    return true;
}

static bool take_remove(tn_replay *r, const tn_json *action, tfdsname_error **error)
{
    g_autofree char *path = path_of(action, error);
    if (!path)
        return false;
    /* The actions of a commit have no order, so none undoes an add beside it. */
    void *live;
    if (g_hash_table_lookup_extended(r->live, path, &live, NULL) &&
        tn_live_file_of(live)->step == r->step)
        return true;
    g_hash_table_remove(r->live, path);
    g_hash_table_add(r->removed, g_steal_pointer(&path));
    return true;
}

static bool take_protocol(tn_replay *r, const tn_json *action, tfdsname_error **error)
{
    uint64_t reader;
    const tn_json *features = tn_json_get(action, "readerFeatures");
    if (!tn_need_count(action, "minReaderVersion", &reader, error))
        return false;
    if (features && !tn_json_is(features, TN_JSON_LIST))
        return tn_json_fail("readerFeatures", "a list", features, error);
    r->has_protocol = true;
    g_clear_pointer(&r->unsupported, g_free);
    if (reader > NEWEST_READER)
        r->unsupported = g_strdup_printf("needs a reader of version %" PRIu64, reader);
    for (size_t i = 0; !r->unsupported && features && i < features->length; i++) {
        const char *name = tn_json_text(&features->items[i]);
        if (!name)
            return tn_json_fail("each of readerFeatures", "a name", &features->items[i], error);
        if (!g_strv_contains(harmless_features, name))
            r->unsupported = g_strdup_printf("needs the reader feature %.100s", name);
    }
    return true;
}

static bool take_metadata(tn_replay *r, const tn_json *action, tfdsname_error **error)
{
    const char *mode =
        tn_json_text(tn_json_get(tn_json_get(action, "configuration"), "delta.columnMapping.mode"));
    r->maps_columns = mode && !tn_equal(mode, "none");
    g_hash_table_remove_all(r->partition_columns);
    const tn_json *columns = tn_json_get(action, "partitionColumns");
    for (size_t i = 0; tn_json_is(columns, TN_JSON_LIST) && i < columns->length; i++) {
        const char *name = tn_json_text(&columns->items[i]);
        if (!name)
            return tn_json_fail("each of partitionColumns", "a name", &columns->items[i], error);
        g_hash_table_add(r->partition_columns, g_strdup(name));
    }
    const char *schema = tn_json_text(tn_json_get(action, "schemaString"));
    g_clear_pointer(&r->schema, tn_json_free);
    r->schema = schema ? tn_json_parse(schema, strlen(schema), "the schema", NULL, error) : NULL;
    return !schema || r->schema;
}

/* It may be a whole URI, but the file must lie in the table's own _sidecars. */
static bool take_sidecar(tn_replay *r, const tn_json *action, tfdsname_error **error)
{
    const char *uri;
    if (!tn_need_text(action, "path", &uri, error))
        return false;
    char *name = g_uri_unescape_string(tn_path_name(uri), "/");
    if (!name)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'%.200s' names no sidecar", uri);
    g_ptr_array_add(r->sidecars, name);
    return tn_limit_length(strlen(name), "path", error);
}

/* The protocol tells readers to pass over other actions. */
static const struct {
    const char *key;
    bool (*take)(tn_replay *r, const tn_json *action, tfdsname_error **error);
} actions[] = {
    {.key = "add", .take = take_add},           {.key = "remove", .take = take_remove},
    {.key = "cdc", .take = take_remove}, /* a file of changes holds no rows of the table either */
    {.key = "protocol", .take = take_protocol}, {.key = "metaData", .take = take_metadata},
    {.key = "sidecar", .take = take_sidecar},
};

bool tn_replay_take(tn_replay *r, const tn_json *line, tfdsname_error **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        const tn_json *action = tn_json_get(line, actions[i].key);
        if (action && !actions[i].take(r, action, error))
            return false;
    }
    return tn_limit_logged(g_hash_table_size(r->live) + g_hash_table_size(r->removed), error);
}

/* `names` leads from the stored names of columns to their logical ones, all escaped. */
static void use_logical_names(tn_replay *r, GHashTable *names)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, r->live);
    for (void *stored; g_hash_table_iter_next(&each, NULL, &stored);) {
        g_autoptr(GString) dirs = g_string_new(NULL);
        for (const char *dir = stored, *end; dir && (end = strchr(dir, '/')); dir = end + 1) {
            const char *equals = strchr(dir, '=');
            g_autofree char *key = g_strndup(dir, (size_t)(equals - dir));
            const char *name = g_hash_table_lookup(names, key);
            g_string_append_len(g_string_append(dirs, name ? name : key), equals, end + 1 - equals);
        }
        if (stored)
            g_hash_table_iter_replace(&each, g_ref_string_new_intern(dirs->str));
    }
}

void tn_replay_describe(tn_replay *r, tfdsname_dataset *dataset)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const tn_json *fields = r->schema ? tn_json_get(tn_json_root(r->schema), "fields") : NULL;
    for (size_t i = 0; tn_json_is(fields, TN_JSON_LIST) && i < fields->length; i++) {
        const tn_json *field = &fields->items[i];
        const char *name = tn_json_text(tn_json_get(field, "name"));
        const char *stored = tn_json_text(
            tn_json_get(tn_json_get(field, "metadata"), "delta.columnMapping.physicalName"));
        if (!name)
            continue;
        const tn_json *type = tn_json_get(field, "type");
        const char *word =
            tn_json_text(tn_json_is(type, TN_JSON_OBJECT) ? tn_json_get(type, "type") : type);
        tn_dataset_add_column(dataset, (tn_column){.name = name,
                                                   .stored_name = r->maps_columns ? stored : NULL,
                                                   .type = word ? word : "string",
                                                   .is_partition = g_hash_table_contains(
                                                       r->partition_columns, name)});
        if (stored)
            g_hash_table_insert(names, g_uri_escape_string(stored, NULL, true),
                                g_uri_escape_string(name, NULL, true));
    }
    if (r->maps_columns)
        use_logical_names(r, names);
    dataset->partitions = g_hash_table_ref(r->live);
    dataset->removed = g_hash_table_ref(r->removed);
}
