#include "layout/index.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/path.h"

#define INDEX "tfdsname.json"
#define FILE_LIST "tfdsname.files.json"
#define OTHERS "other_files"
#define VERSION_KEY "tfdsname_index"
#define CRC "crc32c"

enum { FORMAT_VERSION = 1, CRC_DIGITS = 8 };

typedef struct {
    tn_loading *loading;
    tfdsname_error *fault; /* the first, which waits until the version is known to be ours */
} reading;

const char *const tn_index_names[] = {INDEX, FILE_LIST};

void tn_index_begin(tn_loading *loading)
{
    tn_loading_reset(loading, &tn_index_layout);
}

static bool add_file(tn_loading *loading, const tn_json *item, tfdsname_error **error)
{
    tn_shard row = tn_shard_of(NULL);
    const char *crc = tn_json_text(tn_json_get(item, CRC));
    if (!crc || strlen(crc) != CRC_DIGITS || strspn(crc, "0123456789abcdefABCDEF") != CRC_DIGITS)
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
                       "tfdsname index did not write it: it has no " VERSION_KEY);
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
    return tn_need_text(root, "file_format", file_format, error);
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

GBytes *tn_index_bytes(const tfdsname_dataset *dataset, tfdsname_error **error)
{
    tn_json_writer *writer = tn_json_writer_new();
    tn_json_open_object(writer);
    write_count(writer, VERSION_KEY, FORMAT_VERSION);
    write_text(writer, "file_format", dataset->file_format);
    if (dataset->parts[TFDSNAME_PART_CONFIG])
        write_text(writer, "config", dataset->parts[TFDSNAME_PART_CONFIG]);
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
