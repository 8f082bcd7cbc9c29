/* Delta Lake: the files that are live after all the JSON commits of a table's log. */
#include "base/conditions.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "layout/listing.h"

#define LOG "_delta_log"

enum { VERSION_DIGITS = 20, NEWEST_READER = 3 };

/* These concern columns, checkpoints or vacuuming, and leave each file all of its rows. */
static const char *const harmless_features[] = {
    "columnMapping",        "timestampNtz",        "typeWidening",
    "typeWidening-preview", "v2Checkpoint",        "vacuumProtocolCheck",
    "variantType",          "variantType-preview", NULL};

typedef struct {
    uint64_t bytes;
    guint version; /* of the commit that added it */
} live_file;

typedef struct {
    GHashTable *live;    /* paths, to their live_file */
    GHashTable *removed; /* paths */
    guint version;       /* of the commit at hand */
    bool has_protocol;
    char *beyond_us; /* what the last protocol asks of a reader that we can't do, or NULL */
    bool has_deletion_vectors;
    bool maps_columns;
    /* These two are NULL unless partitions are to be selected. */
    GHashTable *partitions;    /* paths, to "KEY=VALUE/..." with the keys as stored */
    GHashTable *logical_names; /* the stored names of mapped columns, to theirs; all escaped */
} replay;

static void replay_clear(replay *r)
{
    g_hash_table_unref(r->live);
    g_hash_table_unref(r->removed);
    g_free(r->beyond_us);
    g_clear_pointer(&r->partitions, g_hash_table_unref);
    g_clear_pointer(&r->logical_names, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(replay, replay_clear)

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
    else
        return g_steal_pointer(&path);
    return NULL;
}

static char *escaped(const char *text)
{
    return g_uri_escape_string(text, NULL, true);
}

/* Only the log is sure to have them, as a table may give its directories any names. */
static void note_partitions(replay *r, const char *path, const tn_json *values)
{
    if (!r->partitions || !tn_json_is(values, TN_JSON_OBJECT) || !values->length)
        return;
    GString *dirs = g_string_new(NULL);
    for (size_t i = 0; i < values->length; i++) {
        const char *text = tn_json_text(&values->items[2 * i + 1]);
        g_autofree char *key = escaped(values->items[2 * i].text);
        g_autofree char *value = escaped(text ? text : TN_NULL_PARTITION);
        g_string_append_printf(dirs, "%s=%s/", key, value);
    }
    g_hash_table_insert(r->partitions, g_strdup(path), g_string_free(dirs, false));
}

static void note_logical_names(replay *r, const char *schema)
{
    g_autoptr(tn_json_doc) doc = tn_json_parse(schema, strlen(schema), "the schema", NULL, NULL);
    const tn_json *fields = doc ? tn_json_get(tn_json_root(doc), "fields") : NULL;
    for (size_t i = 0; tn_json_is(fields, TN_JSON_LIST) && i < fields->length; i++) {
        const char *name = tn_json_text(tn_json_get(&fields->items[i], "name"));
        const char *stored = tn_json_text(tn_json_get(tn_json_get(&fields->items[i], "metadata"),
                                                      "delta.columnMapping.physicalName"));
        if (name && stored)
            g_hash_table_insert(r->logical_names, escaped(stored), escaped(name));
    }
}

static void use_logical_names(replay *r)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, r->partitions);
    for (void *stored; g_hash_table_iter_next(&each, NULL, &stored);) {
        GString *dirs = g_string_new(NULL);
        for (const char *dir = stored, *end; (end = strchr(dir, '/')); dir = end + 1) {
            const char *equals = strchr(dir, '=');
            g_autofree char *key = g_strndup(dir, (size_t)(equals - dir));
            const char *name = g_hash_table_lookup(r->logical_names, key);
            g_string_append_len(g_string_append(dirs, name ? name : key), equals, end + 1 - equals);
        }
        g_hash_table_iter_replace(&each, g_string_free(dirs, false));
    }
}

static bool take_add(replay *r, const tn_json *action, tfdsname_error **error)
{
    g_autofree char *path = path_of(action, error);
    uint64_t bytes;
    if (!path || !tn_need_count(action, "size", &bytes, error))
        return false;
    r->has_deletion_vectors |= tn_json_get(action, "deletionVector") != NULL;
    live_file *file = g_new(live_file, 1);
    *file = (live_file){bytes, r->version};
    note_partitions(r, path, tn_json_get(action, "partitionValues"));
    g_hash_table_remove(r->removed, path);
    g_hash_table_insert(r->live, g_steal_pointer(&path), file);
    return true;
}

static bool take_remove(replay *r, const tn_json *action, tfdsname_error **error)
{
    g_autofree char *path = path_of(action, error);
    if (!path)
        return false;
    /* The actions of a commit have no order, so none undoes an add beside it. */
    const live_file *file = g_hash_table_lookup(r->live, path);
    if (file && file->version == r->version)
        return true;
    g_hash_table_remove(r->live, path);
    g_hash_table_add(r->removed, g_steal_pointer(&path));
    return true;
}

static bool take_protocol(replay *r, const tn_json *action, tfdsname_error **error)
{
    uint64_t reader;
    const tn_json *features = tn_json_get(action, "readerFeatures");
    if (!tn_need_count(action, "minReaderVersion", &reader, error))
        return false;
    if (features && !tn_json_is(features, TN_JSON_LIST))
        return tn_json_fail("readerFeatures", "a list", features, error);
    r->has_protocol = true;
    g_clear_pointer(&r->beyond_us, g_free);
    if (reader > NEWEST_READER)
        r->beyond_us = g_strdup_printf("needs a reader of version %" PRIu64, reader);
    for (size_t i = 0; !r->beyond_us && features && i < features->length; i++) {
        const char *name = tn_json_text(&features->items[i]);
        if (!name)
            return tn_json_fail("each of readerFeatures", "a name", &features->items[i], error);
        if (!g_strv_contains(harmless_features, name))
            r->beyond_us = g_strdup_printf("needs the reader feature %.100s", name);
    }
    return true;
}

static bool take_metadata(replay *r, const tn_json *action, G_GNUC_UNUSED tfdsname_error **error)
{
    const char *mode =
        tn_json_text(tn_json_get(tn_json_get(action, "configuration"), "delta.columnMapping.mode"));
    r->maps_columns = mode && !tn_equal(mode, "none");
    const char *schema = tn_json_text(tn_json_get(action, "schemaString"));
    if (r->logical_names && r->maps_columns && schema)
        note_logical_names(r, schema);
    return true;
}

/* The protocol tells readers to pass over other actions. */
static const struct {
    const char *key;
    bool (*take)(replay *r, const tn_json *action, tfdsname_error **error);
} actions[] = {
    {.key = "add", .take = take_add},           {.key = "remove", .take = take_remove},
    {.key = "cdc", .take = take_remove}, /* a file of changes holds no rows of the table either */
    {.key = "protocol", .take = take_protocol}, {.key = "metaData", .take = take_metadata},
};

static bool take_line(replay *r, const GString *line, tfdsname_error **error)
{
    g_autoptr(tn_json_doc) doc = tn_json_parse(line->str, line->len, "the action", NULL, error);
    for (size_t i = 0; doc && i < G_N_ELEMENTS(actions); i++) {
        const tn_json *action = tn_json_get(tn_json_root(doc), actions[i].key);
        if (action && !actions[i].take(r, action, error))
            return false;
    }
    return doc &&
           (g_hash_table_size(r->live) + g_hash_table_size(r->removed) <= TN_MAX_LISTED ||
            tn_fail(error, TFDSNAME_ERROR_LIMIT, "the files are over the limit of 4 million"));
}

/* One commit may list a whole table, with statistics, so only a line of it is held at a time. */
static bool take_commit(replay *r, tn_store *store, const char *path, tfdsname_error **error)
{
    g_auto(tn_reader) reader = {.fd = -1};
    uint64_t size;
    if (!tn_reader_open_small(&reader, store, path, TN_MAX_MANIFEST, &size, error))
        return false;
    size_t room = (size_t)MIN(size + 1, 128 * TN_KIB);
    g_autofree char *piece = g_malloc(room + 1);
    g_autoptr(GString) line = g_string_new(NULL);
    uint64_t number = 0;
    bool has_action = false;
    for (bool is_last = false; !is_last;) {
        int64_t got = tn_reader_read(&reader, piece, room, error);
        if (got < 0)
            return false;
        if ((is_last = (size_t)got < room))
            piece[got++] = '\n';
        for (const char *at = piece, *end = piece + got; at < end;) {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            g_string_append_len(line, at, (newline ? newline : end) - at);
            if (line->len > TN_MAX_JSON)
                return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                               "a line of %s is over the limit of 64 MiB", path);
            if (!newline)
                break;
            at = newline + 1;
            number++;
            bool is_blank = strspn(line->str, " \t\r") == line->len;
            if (!is_blank && !take_line(r, line, error))
                return error &&
                       tn_reword(error, tfdsname_error_code(*error), "%s, action %" PRIu64 ": %p",
                                 path, number, tn_message_of(*error));
            has_action |= !is_blank;
            g_string_truncate(line, 0);
        }
    }
    return has_action || (tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is empty", path) ||
                          tn_because(error, TN_NOT_ALL_THERE));
}

/* Notes the commits from version 0 on as manifests. Gives false if the log lacks the next. */
static bool list_commits(tn_loading *loading, const GArray *log)
{
    GPtrArray *commits = loading->dataset->manifests;
    uint64_t newest = 0;
    for (guint i = 0; i < log->len; i++) {
        const char *name = g_array_index(log, tn_entry, i).name;
        const char *rest = tn_skip_digits(name);
        bool is_commit = tn_equal(rest, ".json");
        if (rest - name != VERSION_DIGITS || !(is_commit || g_str_has_prefix(rest, ".checkpoint.")))
            continue;
        newest = tn_number(name, rest);
        g_autofree char *relative = tn_path_join(LOG, name);
        if (is_commit && newest == commits->len)
            g_ptr_array_add(commits, (char *)tn_keep_text(loading, relative));
    }
    return newest < commits->len;
}

static bool take_commits(replay *r, tn_loading *loading, tfdsname_error **error)
{
    tfdsname_dataset *dataset = loading->dataset;
    g_autoptr(GPtrArray) paths = tn_texts_new();
    for (guint i = 0; i < dataset->manifests->len; i++)
        g_ptr_array_add(paths, tn_path_join(loading->dir, dataset->manifests->pdata[i]));
    if (!tn_store_prefetch(loading->store, paths, error))
        return false;
    for (; r->version < paths->len; r->version++) {
        const char *path = paths->pdata[r->version];
        bool is_read = take_commit(r, loading->store, path, error);
        if (is_read && (r->version || r->has_protocol || g_hash_table_size(r->live)))
            continue;
        dataset->manifest = tn_keep_text(loading, path);
        return !is_read ? false
                        : tn_fail(error, TFDSNAME_ERROR_METADATA,
                                  "%s is cut: the first commit has no protocol", path);
    }
    return true;
}

static bool list_live(const replay *r, tn_loading *loading, tfdsname_error **error)
{
    guint count;
    g_autofree void **paths = g_hash_table_get_keys_as_array(r->live, &count);
    qsort((void *)paths, count, sizeof *paths, tn_compare_texts);
    for (guint i = 0; i < count; i++) {
        tn_shard shard = tn_shard_of(paths[i]);
        shard.form.bytes = ((const live_file *)g_hash_table_lookup(r->live, paths[i]))->bytes;
        if (!tn_list_shard(loading, "", shard, error))
            return false;
    }
    return tn_list_split(loading, "train", NULL, 0, count, error);
}

/* Takes over `why`. */
static tn_outcome give_up(tn_loading *loading, char *why)
{
    g_free(loading->unfollowed);
    loading->unfollowed = why;
    return TN_FOREIGN;
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    if (!tn_loading_has(loading, LOG))
        return TN_FOREIGN;
    tfdsname_dataset *dataset = loading->dataset;
    g_autofree char *log_path = tn_path_join(loading->dir, LOG);
    dataset->manifest = tn_keep_text(loading, log_path);
    g_autoptr(GArray) log = tn_loading_list(loading, LOG);
    if (!list_commits(loading, log))
        return give_up(loading, g_strdup_printf("lacks its commit %u", dataset->manifests->len));
    g_auto(replay) r = {.live = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .removed = tn_text_set_new()};
    if (tn_options(loading->options)->where) {
        r.partitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        r.logical_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    if (!take_commits(&r, loading, error))
        return TN_BROKEN;
    if (r.has_deletion_vectors)
        return give_up(loading, g_strdup("has deletion vectors"));
    if (r.beyond_us)
        return give_up(loading, g_steal_pointer(&r.beyond_us));
    if (!list_live(&r, loading, error))
        return tn_blame_manifest(loading, error);
    dataset->removed = g_hash_table_ref(r.removed);
    if (r.partitions && r.maps_columns)
        use_logical_names(&r);
    dataset->partitions = g_steal_pointer(&r.partitions);
    if (r.maps_columns && !loading->is_for_check)
        tn_warn(&dataset->warnings, TFDSNAME_WARNING_TABLE,
                "the Delta table %s maps its columns, so its files may give them other names, and "
                "hold dropped ones",
                loading->dir);
    return tn_list_done(loading, "parquet", error);
}

const tn_layout tn_delta = {.name = "delta",
                            .load = load,
                            .removes_files = true,
                            .metadata_dir = LOG,
                            /* Checkpoints and the like, whose versions skip. */
                            .companions = "????????????????????.*",
                            .needs_companions = true};
