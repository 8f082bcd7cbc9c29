#include "layout/index.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/path.h"

#define INDEX "tfdsname.json"
#define FILE_LIST "tfdsname.files.json"
#define OTHERS "other_files"
#define VERSION_KEY "tfdsname_index"
#define CRC "crc32c"
#define OFFSETS "offsets"
#define FINGERPRINT "fingerprint"

enum { FORMAT_VERSION = 1, CRC_DIGITS = 8, FINGERPRINT_DIGITS = 16 };

typedef struct {
    tn_loading *loading;
    tfdsname_error *fault; /* the first, which waits until the version is known to be ours */
} reading;

const char *const tn_index_names[] = {INDEX, FILE_LIST};
const char tn_offsets_name[] = "tfdsname." OFFSETS;

void tn_index_begin(tn_loading *loading)
{
    tn_loading_reset(loading, &tn_index_layout);
}

char *tn_offsets_path(const char *index)
{
    const char *name = tn_path_name(index);
    if (!tn_equal(name, INDEX) && !tn_equal(name, FILE_LIST))
        return g_strconcat(index, "." OFFSETS, NULL);
    return g_strdup_printf("%.*s%s", (int)(name - index), index, tn_offsets_name);
}

bool tn_starts_as_index(const guchar *bytes, size_t length)
{
    static const char key[] = "\"" VERSION_KEY "\"";
    return memmem(bytes, length, key, sizeof key - 1) != NULL;
}

tn_shard tn_offsets_as_shard(const tfdsname_dataset *index)
{
    tn_shard shard = tn_shard_of(NULL);
    if (index->offsets.form.path) {
        shard.form = index->offsets.form;
        shard.form.path = tn_path_name(shard.form.path);
    }
    return shard;
}

static bool is_hex(const char *text, size_t digits)
{
    return text && strlen(text) == digits && strspn(text, "0123456789abcdefABCDEF") == digits;
}

/* The record of the offsets comes a member at a time, so that reading can stop after it. */
static bool take_offsets_member(tfdsname_dataset *index, const char *key, const tn_json *value,
                                unsigned *seen, tfdsname_error **error)
{
    tn_offsets_record *record = &index->offsets;
    const char *text = tn_json_text(value);
    if (tn_equal(key, "bytes")) {
        *seen |= 1;
        return tn_json_count(value, &record->form.bytes) ||
               tn_json_fail("the offsets' bytes", "a count", value, error);
    }
    if (tn_equal(key, CRC)) {
        if (!is_hex(text, CRC_DIGITS))
            return tn_json_fail("the offsets' " CRC, "eight hex digits", value, error);
        g_autofree char *digests = g_strdup_printf(CRC ":%s%c", text, '\0');
        record->form.digests = tn_keep_words(index->strings, digests);
        *seen |= 2;
    } else if (tn_equal(key, FINGERPRINT)) {
        if (!is_hex(text, FINGERPRINT_DIGITS))
            return tn_json_fail("the offsets' " FINGERPRINT, "16 hex digits", value, error);
        record->fingerprint = g_ascii_strtoull(text, NULL, 16);
        *seen |= 4;
    }
    if (*seen == 7 && !record->form.path) {
        g_autofree char *path = tn_offsets_path(index->manifest);
        record->form.path = g_string_chunk_insert(index->strings, path);
    }
    return true;
}

static bool add_offsets(tfdsname_dataset *index, const tn_json *offsets, tfdsname_error **error)
{
    static const char *const keys[] = {"bytes", CRC, FINGERPRINT};
    if (offsets && !tn_json_is(offsets, TN_JSON_OBJECT))
        return tn_json_fail(OFFSETS, "an object", offsets, error);
    unsigned seen = 0;
    for (size_t i = 0; offsets && i < G_N_ELEMENTS(keys); i++) {
        if (!take_offsets_member(index, keys[i], tn_json_get(offsets, keys[i]), &seen, error))
            return false;
    }
    return true;
}

static bool add_file(tn_loading *loading, const tn_json *item, tfdsname_error **error)
{
    tn_shard row = tn_shard_of(NULL);
    const char *crc = tn_json_text(tn_json_get(item, CRC));
    if (!is_hex(crc, CRC_DIGITS))
        return tn_json_fail(CRC, "eight hex digits", tn_json_get(item, CRC), error);
    char digests[sizeof CRC ":" + CRC_DIGITS + 1] = CRC ":";
    memcpy(digests + strlen(CRC ":"), crc, CRC_DIGITS);
    row.form.digests = digests;
    if (!tn_need_text(item, "path", &row.form.path, error))
        return false;
    g_autofree char *unpacked = tn_unpacked_name(row.form.path);
    row.unpacked.path = unpacked;
    return tn_need_count(item, "bytes", &row.form.bytes, error) &&
           (!tn_json_get(item, "examples") ||
            tn_need_count(item, "examples", &row.examples, error)) &&
           tn_list_shard(loading, "", row, error);
}

static bool take_file(void *data, G_GNUC_UNUSED const char *key, const tn_json *item,
                      tfdsname_error **error)
{
    reading *r = data;
    if (r->fault || add_file(r->loading, item, &r->fault))
        return true;
    return tfdsname_error_code(r->fault) != TFDSNAME_ERROR_LIMIT || tn_pass(error, &r->fault);
}

static bool add_splits(reading *r, const tn_json *root, const char **file_format,
                       tfdsname_error **error)
{
    uint64_t version;
    if (!tn_json_get(root, VERSION_KEY))
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "{index} did not write it: it has no " VERSION_KEY);
    if (!tn_need_count(root, VERSION_KEY, &version, error))
        return false;
    if (version != FORMAT_VERSION) {
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "it has the format version %" PRIu64 ", and this release reads version %d", version,
                FORMAT_VERSION);
        return tn_hint(error, "upgrade tfdsname");
    }
    const tn_json *splits = tn_json_get(root, "splits");
    if (r->fault)
        return tn_pass(error, &r->fault);
    if (!tn_json_is(splits, TN_JSON_LIST))
        return tn_json_fail("splits", "a list", splits, error);
    for (size_t i = 0; i < splits->length; i++) {
        const tn_json *files = tn_json_get(&splits->items[i], "files");
        const char *name;
        if (!tn_need_text(&splits->items[i], "name", &name, error) ||
            !(tn_json_is(files, TN_JSON_LIST) || tn_json_fail("files", "a list", files, error)) ||
            !tn_list_split(r->loading, name,
                           tn_json_text(tn_json_get(&splits->items[i], "file_format")),
                           files->first, files->length, error))
            return false;
        tn_last_split(r->loading)->pattern =
            tn_keep_text(r->loading, tn_json_text(tn_json_get(&splits->items[i], "pattern")));
    }
    const tn_json *others = tn_json_get(root, OTHERS);
    if (others && !(tn_json_is(others, TN_JSON_LIST)
                        ? tn_list_others(r->loading, others->first, others->length, error)
                        : tn_json_fail(OTHERS, "a list", others, error)))
        return false;
    r->loading->dataset->parts[TFDSNAME_PART_CONFIG] =
        tn_keep_text(r->loading, tn_json_text(tn_json_get(root, "config")));
    return tn_dialect_from_json(root, &r->loading->dataset->dialect, error) &&
           add_offsets(r->loading->dataset, tn_json_get(root, OFFSETS), error) &&
           tn_need_text(root, "file_format", file_format, error);
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    if (loading->without_index || (!loading->index && !tn_loading_has(loading, INDEX)))
        return TN_FOREIGN;
    g_autofree char *path =
        loading->index ? tn_path_clean(loading->index) : tn_path_join(loading->dir, INDEX);
    loading->dataset->manifest = g_string_chunk_insert(loading->dataset->strings, path);
    reading r = {loading};
    const tn_json_sink sink = {3,     (const char *const[]){"files", NULL}, take_file, &r, "splits",
                               OTHERS};
    g_autoptr(tn_json_doc) doc =
        tn_store_read_json(loading->store, loading->dataset->manifest, &sink, error);
    const char *file_format = NULL;
    bool is_read = doc && add_splits(&r, tn_json_root(doc), &file_format, error);
    tfdsname_error_free(r.fault);
    if (!is_read)
        return tn_blame_manifest(loading, error);
    if (!tn_only_lists_files(loading->dataset))
        return tn_list_done(loading, file_format, error);
    loading->file_list = loading->dataset->offsets.form.path ? INDEX : NULL;
    return loading->is_for_check ? TN_LOADED : TN_FOREIGN;
}

tfdsname_dataset *tn_index_load(tn_store *store, const char *dir, const char *path,
                                tfdsname_error **error)
{
    tn_loading loading = {store, dir, .index = path, .is_for_check = true};
    tn_index_begin(&loading);
    tfdsname_dataset *index =
        load(&loading, error) == TN_LOADED ? g_steal_pointer(&loading.dataset) : NULL;
    tn_loading_reset(&loading, NULL);
    return index;
}

typedef struct {
    tfdsname_dataset *index;
    unsigned seen;
} glance;

/* The items of lists are files, and have no key. Success stops the parse as a failure would. */
static bool take_offsets(void *data, const char *key, const tn_json *item, tfdsname_error **error)
{
    glance *g = data;
    return !key || (take_offsets_member(g->index, key, item, &g->seen, error) &&
                    (!g->index->offsets.form.path ||
                     tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the rest is not needed")));
}

tfdsname_dataset *tn_index_load_offsets(tn_store *store, const char *path, tfdsname_error **error)
{
    g_autofree char *dir = tn_path_parent(path);
    g_autoptr(tfdsname_dataset) index = tn_dataset_new(dir);
    index->manifest = g_string_chunk_insert(index->strings, path);
    glance g = {index};
    const tn_json_sink sink = {.depth = 1,
                               .keys = (const char *const[]){OFFSETS, OTHERS, NULL},
                               .take = take_offsets,
                               .data = &g};
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc = tn_store_read_json(store, path, &sink, &cause);
    if (index->offsets.form.path || (doc && !tn_json_get(tn_json_root(doc), OFFSETS)))
        return g_steal_pointer(&index);
    if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_pass(error, &cause), NULL;
    /* It is damaged or unusual, and a full load says how. */
    return tn_index_load(store, dir, path, error);
}

static void write_text(tn_json_writer *writer, const char *key, const char *text)
{
    tn_json_write_key(writer, key);
    tn_json_write_text(writer, text);
}

static void write_count(tn_json_writer *writer, const char *key, uint64_t count)
{
    tn_json_write_key(writer, key);
    tn_json_write_count(writer, count);
}

static void write_choice(tn_json_writer *writer, const char *key, tn_choice choice)
{
    if (!choice)
        return;
    tn_json_write_key(writer, key);
    tn_json_write_bool(writer, choice == TN_YES);
}

static void write_files(tn_json_writer *writer, const char *key, const tn_split *split)
{
    tn_json_write_key(writer, key);
    tn_json_open_list(writer);
    for (uint64_t i = 0; i < split->shards; i++) {
        tn_json_open_object(writer);
        write_text(writer, "path", split->listed[i].path);
        write_count(writer, "bytes", split->listed[i].bytes);
        if (split->starts)
            write_count(writer, "examples", tn_shard_length(split, i));
        write_text(writer, CRC, split->listed[i].digests + strlen(CRC ":"));
        tn_json_close_object(writer);
    }
    tn_json_close_list(writer);
}

static void write_split(tn_json_writer *writer, const tfdsname_dataset *dataset,
                        const tn_split *split)
{
    tn_json_open_object(writer);
    write_text(writer, "name", split->name);
    if (!tn_equal(tn_split_format(dataset, split), dataset->file_format))
        write_text(writer, "file_format", split->file_format);
    if (split->pattern)
        write_text(writer, "pattern", split->pattern);
    write_files(writer, "files", split);
    tn_json_close_object(writer);
}

static void write_offsets(tn_json_writer *writer, const tn_offsets_record *record)
{
    g_autofree char *fingerprint = g_strdup_printf("%016" PRIx64, record->fingerprint);
    tn_json_write_key(writer, OFFSETS);
    tn_json_open_object(writer);
    write_count(writer, "bytes", record->form.bytes);
    write_text(writer, CRC, record->form.digests + strlen(CRC ":"));
    write_text(writer, FINGERPRINT, fingerprint);
    tn_json_close_object(writer);
}

GBytes *tn_index_bytes(const tfdsname_dataset *dataset, tfdsname_error **error)
{
    tn_json_writer *writer = tn_json_writer_new();
    tn_json_open_object(writer);
    write_count(writer, VERSION_KEY, FORMAT_VERSION);
    write_text(writer, "file_format", dataset->file_format);
    if (dataset->parts[TFDSNAME_PART_CONFIG])
        write_text(writer, "config", dataset->parts[TFDSNAME_PART_CONFIG]);
    write_choice(writer, "header", dataset->dialect.header);
    write_choice(writer, "quotes", dataset->dialect.quotes);
    if (dataset->offsets.form.path)
        write_offsets(writer, &dataset->offsets);
    tn_json_write_key(writer, "splits");
    tn_json_open_list(writer);
    for (size_t i = 0; i < dataset->split_count; i++)
        write_split(writer, dataset, &dataset->splits[i]);
    tn_json_close_list(writer);
    if (dataset->others.listed)
        write_files(writer, OTHERS, &dataset->others);
    tn_json_close_object(writer);
    GBytes *bytes = tn_json_try_written(writer);
    if (!bytes)
        tn_fail_memory(error, "the index");
    return bytes;
}

const tn_layout tn_index_layout = {.name = "index",
                                   .manifests = {INDEX, FILE_LIST},
                                   .load = load,
                                   .is_index = true,
                                   .stands_alone = true,
                                   .companions = "cache-*.arrow"};
