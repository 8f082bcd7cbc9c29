/* MosaicML's MDS and LitData. Each has an index.json, in the directory or in each subdirectory. */
#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/listing.h"
#include "stream/digest.h"

#define INDEX "index.json"

/* What a LitData chunk says of its tokens. */
typedef struct {
    uint64_t tokens; /* or TFDSNAME_UNKNOWN */
    uint64_t bytes, table;
} chunk;

typedef struct {
    tn_loading *loading;
    const char *subdir;
    bool is_ours; /* some item had the keys of one */
    bool is_unknown_format;
    GArray *chunks; /* of chunk */
} reading;

typedef struct {
    const char *format;
    const char *keys[2];   /* of the list */
    const char *other_key; /* that stands beside it */
    const char *shards;    /* a wildcard for their names */
    bool (*take)(void *reading, const char *key, const tn_json *item, tfdsname_error **error);
} dialect;

static void add_digest(GString *digests, const char *algorithm, const tn_json *hex)
{
    if (tn_json_text(hex) && tn_digest_digits(algorithm) && !strchr(algorithm, ':'))
        g_string_append_printf(digests, "%s:%s%c", algorithm, hex->text, '\0');
}

/* A deep check takes the first digest, if that is a usual one, so those come first. */
static bool read_form(const tn_json *json, tn_form *form, GString *digests, tfdsname_error **error)
{
    const tn_json *hashes = tn_json_get(json, "hashes");
    for (const char *const *usual = tn_usual_digests; *usual; usual++)
        add_digest(digests, *usual, tn_json_get(hashes, *usual));
    for (size_t i = 0; tn_json_is(hashes, TN_JSON_OBJECT) && i < hashes->length; i++) {
        if (!g_strv_contains(tn_usual_digests, hashes->items[2 * i].text))
            add_digest(digests, hashes->items[2 * i].text, &hashes->items[2 * i + 1]);
    }
    form->digests = digests->str;
    return tn_need_text(json, "basename", &form->path, error) &&
           tn_need_count(json, "bytes", &form->bytes, error);
}

static bool take_mds(void *data, G_GNUC_UNUSED const char *key, const tn_json *item,
                     tfdsname_error **error)
{
    reading *r = data;
    const tn_json *raw = tn_json_get(item, "raw_data");
    const tn_json *zip = tn_json_get(item, "zip_data");
    const char *format = tn_json_text(tn_json_get(item, "format"));
    r->is_ours |= raw != NULL;
    r->is_unknown_format |= format && !tn_equal(format, "mds");
    g_autoptr(GString) raw_digests = g_string_new(NULL);
    g_autoptr(GString) zip_digests = g_string_new(NULL);
    tn_shard row = tn_shard_of(NULL);
    return (raw || tn_json_fail("each shard's raw_data", "an object", raw, error)) &&
           read_form(raw, zip ? &row.unpacked : &row.form, raw_digests, error) &&
           (!zip || read_form(zip, &row.form, zip_digests, error)) &&
           tn_need_count(item, "samples", &row.examples, error) &&
           tn_list_shard(r->loading, r->subdir, row, error);
}

static bool take_litdata(void *data, G_GNUC_UNUSED const char *key, const tn_json *item,
                         tfdsname_error **error)
{
    reading *r = data;
    r->is_ours |= tn_json_get(item, "chunk_bytes") != NULL;
    tn_shard row = tn_shard_of(NULL);
    if (!tn_need_text(item, "filename", &row.form.path, error))
        return false;
    g_autofree char *unpacked = tn_unpacked_name(row.form.path);
    row.unpacked.path = unpacked;
    tn_form *plain = unpacked ? &row.unpacked : &row.form;
    if (!tn_need_count(item, "chunk_bytes", &plain->bytes, error) ||
        !tn_need_count(item, "chunk_size", &row.examples, error))
        return false;
    /* Old releases did not count a chunk's number of examples and its offsets. */
    plain->header = tn_multiply(row.examples + 2, sizeof(uint32_t));
    chunk own = {.bytes = plain->bytes, .table = plain->header};
    if (!tn_json_count(tn_json_get(item, "dim"), &own.tokens))
        own.tokens = TFDSNAME_UNKNOWN;
    g_array_append_val(r->chunks, own);
    return tn_list_shard(r->loading, r->subdir, row, error);
}

/* LitData names a type by its place in a list of PyTorch's types, or of NumPy's. */
static const tn_dtype *dtype_of(const tn_json *config)
{
    static const struct {
        const char *prefix;
        const char *codes[21];
    } lists[] = {
        {"no_header_tensor:",
         {"f4", "f4", "f8", "f8", [8] = "f2", "f2", [11] = "u1", "i1", "i2", "i2", "i4", "i4", "i8",
          "i8", [20] = "u2"}},
        {"no_header_numpy:", {"i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}},
    };
    const tn_json *formats = tn_json_get(config, "data_format");
    const char *format = tn_json_is(formats, TN_JSON_LIST) && formats->length == 1
                             ? tn_json_text(formats->items)
                             : NULL;
    for (size_t i = 0; format && i < G_N_ELEMENTS(lists); i++) {
        guint64 place;
        if (g_str_has_prefix(format, lists[i].prefix) &&
            g_ascii_string_to_unsigned(format + strlen(lists[i].prefix), 10, 0,
                                       G_N_ELEMENTS(lists[i].codes) - 1, &place, NULL))
            return lists[i].codes[place] ? tn_dtype_named(lists[i].codes[place]) : NULL;
    }
    return NULL;
}

/* The sizes show whether only tokens follow each table, with no header or encryption among them. */
static void note_tokens(const reading *r, const tn_json *root)
{
    tn_split *split = tn_last_split(r->loading);
    const tn_dtype *dtype = dtype_of(tn_json_get(root, "config"));
    if (!dtype || r->chunks->len != split->shards)
        return;
    g_autofree uint64_t *tokens = g_new(uint64_t, split->shards);
    for (guint i = 0; i < r->chunks->len; i++) {
        chunk own = g_array_index(r->chunks, chunk, i);
        uint64_t bytes = tn_multiply(own.tokens, dtype->size);
        if (own.bytes != bytes && own.bytes != tn_add(bytes, own.table))
            return;
        tokens[i] = own.tokens;
    }
    split->dtype = dtype;
    split->tokens = g_steal_pointer(&tokens);
}

static bool is_visible(const tn_entry *entry)
{
    return *entry->name != '.' && !tn_equal(entry->name, "lost+found");
}

static bool is_visible_dir(tn_loading *loading, const tn_entry *entry)
{
    return is_visible(entry) && tn_loading_is_dir(loading, entry);
}

/* A merged index has its shards in subdirectories. */
static bool has_shards_below(tn_loading *loading, const dialect *kind, const char *subdir)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, subdir);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *below = tn_path_join(subdir, entry->name);
        if (is_visible_dir(loading, entry) && tn_loading_holds(loading, below, kind->shards))
            return true;
    }
    return false;
}

/* Many tools write an index.json. Where its keys can't tell, the files around it do. */
static bool is_our_index(const reading *r, const dialect *kind, const tn_json *root,
                         const tfdsname_error *cause)
{
    const tn_json *list = tn_json_get(root, *kind->keys);
    if (r->is_unknown_format || (root && !list))
        return false;
    bool is_empty = tn_json_is(list, TN_JSON_LIST) && tn_json_get(root, kind->other_key);
    bool is_cut = tn_reason_of(cause) == TN_NOT_ALL_THERE;
    return r->is_ours || is_empty || tn_loading_holds(r->loading, r->subdir, kind->shards) ||
           (is_cut && has_shards_below(r->loading, kind, r->subdir));
}

static tn_outcome add_split(tn_loading *loading, const dialect *kind, const char *subdir,
                            tfdsname_error **error)
{
    g_autoptr(GArray) chunks = g_array_new(FALSE, FALSE, sizeof(chunk));
    reading r = {loading, subdir, .chunks = chunks};
    size_t first = tn_listed(loading);
    g_autofree char *path = tn_path_join(subdir, INDEX);
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc =
        tn_read_manifest(loading, path, &(tn_json_sink){1, kind->keys, kind->take, &r}, &cause);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    const tn_json *list = tn_json_get(root, *kind->keys);
    bool is_list = tn_json_is(list, TN_JSON_LIST);
    if (!is_our_index(&r, kind, root, cause))
        return TN_FOREIGN;
    bool is_added = !doc       ? tn_pass(error, &cause)
                    : !is_list ? tn_json_fail(*kind->keys, "a list", list, error)
                               : tn_list_split(loading, *subdir ? subdir : "train", NULL, first,
                                               list->length, error);
    if (is_added)
        note_tokens(&r, root);
    return is_added ? TN_LOADED : tn_blame_manifest(loading, error);
}

/* One subdirectory that surely has none settles the layout, even if others can't be read. */
static bool lacks_index(const tn_loading *loading, const tn_entry *subdir)
{
    if (subdir->kind != TN_DIR || !is_visible(subdir))
        return false;
    g_autofree char *dir = tn_path_join(loading->dir, subdir->name);
    g_autofree char *path = tn_path_join(dir, INDEX);
    tn_entry entry;
    return tn_store_stat(loading->store, path, &entry, NULL) && entry.kind == TN_ABSENT;
}

static tn_outcome add_subdirs(tn_loading *loading, const dialect *kind, tfdsname_error **error)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, "");
    for (guint i = 0; i < entries->len; i++) {
        if (lacks_index(loading, &g_array_index(entries, tn_entry, i)))
            return TN_FOREIGN;
    }
    tn_outcome outcome = TN_FOREIGN;
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (is_visible_dir(loading, entry) &&
            (outcome = add_split(loading, kind, entry->name, error)) != TN_LOADED)
            break;
    }
    return outcome;
}

static tn_outcome load(tn_loading *loading, const dialect *kind, tfdsname_error **error)
{
    tn_outcome outcome =
        tn_loading_has(loading, INDEX) ? add_split(loading, kind, "", error) : TN_FOREIGN;
    if (outcome == TN_FOREIGN) {
        tn_loading_reset(loading, loading->dataset->layout);
        outcome = add_subdirs(loading, kind, error);
    }
    /* LitData also indexes Parquet files where they lie. */
    const tn_container *named = NULL;
    for (size_t i = loading->dataset->split_count; i-- > 0;) {
        const tn_split *split = &loading->dataset->splits[i];
        named = split->shards ? tn_format_of_path(split->listed[0].path).container : named;
    }
    return outcome == TN_LOADED ? tn_list_done(loading, named ? named->name : kind->format, error)
                                : outcome;
}

static tn_outcome load_mds(tn_loading *loading, tfdsname_error **error)
{
    return load(loading, &(dialect){"mds", {"shards"}, "version", "shard.*.mds*", take_mds}, error);
}

static tn_outcome load_litdata(tn_loading *loading, tfdsname_error **error)
{
    return load(loading, &(dialect){"litdata", {"chunks"}, "config", "chunk-*.bin", take_litdata},
                error);
}

const tn_layout tn_mds_layout = {.name = "mds",
                                 .library = "MosaicML Streaming",
                                 .manifests = {INDEX},
                                 .common_name = INDEX,
                                 .load = load_mds,
                                 .needs = {INDEX, {"shard.*.mds*"}, .may_be_above = true}};
const tn_layout tn_litdata_layout = {
    .name = "litdata", .manifests = {INDEX}, .common_name = INDEX, .load = load_litdata};
