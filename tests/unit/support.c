#include "support.h"

#include <isa-l/igzip_lib.h>

unsigned below(unsigned limit)
{
    static uint64_t state = 20261225;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

const char *pick(const char *const *words)
{
    return words[below(g_strv_length((char **)words))];
}

void assert_error(tfdsname_error **error, tfdsname_code code, const char *part_of_message)
{
    assert_non_null(*error);
    if (!strstr(tfdsname_error_message(*error), part_of_message))
        fail_msg("'%s' lacks '%s'", tfdsname_error_message(*error), part_of_message);
    assert_int_equal(tfdsname_error_code(*error), code);
    g_clear_pointer(error, tfdsname_error_free);
}

void assert_text(char *got, const char *wanted)
{
    assert_non_null(got);
    assert_string_equal(got, wanted);
    free(got);
}

char *drain(tfdsname_paths *paths)
{
    assert_non_null(paths);
    GString *text = g_string_new(NULL);
    uint64_t count = 0;
    size_t length;
    for (const char *path; (path = tfdsname_paths_next(paths, &length)); count++) {
        assert_int_equal(length, strlen(path));
        g_string_append_c(g_string_append(text, path), '\n');
    }
    assert_int_equal(count, tfdsname_paths_count(paths));
    tfdsname_paths_free(paths);
    return g_string_free(text, FALSE);
}

char *expanded(const char *pattern, const tfdsname_options *options)
{
    g_autoptr(tfdsname_error) error = NULL;
    g_autoptr(tfdsname_pattern) parsed = tfdsname_pattern_parse(pattern, &error);
    tfdsname_paths *paths = parsed ? tfdsname_pattern_paths(parsed, options, &error) : NULL;
    if (!paths)
        fail_msg("%s: %s", pattern, tfdsname_error_message(error));
    return drain(paths);
}

void append_deflated(GByteArray *to, const void *bytes, size_t size, uint16_t wrapper)
{
    g_autofree struct isal_zstream *stream = g_new0(struct isal_zstream, 1);
    guint used = to->len;
    g_byte_array_set_size(to, used + 2 * (guint)size + 1024);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = wrapper;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = to->data + used;
    stream->avail_out = to->len - used;
    assert_int_equal(isal_deflate_stateless(stream), COMP_OK);
    g_byte_array_set_size(to, to->len - stream->avail_out);
}

static bool memory_list(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                        tfdsname_error **error)
{
    memory *store = data;
    g_atomic_int_inc(&store->calls);
    if (store->broken) {
        *error = tfdsname_error_new(TFDSNAME_ERROR_NOT_FOUND, "no route to the store", NULL);
        return false;
    }
    g_autofree char *start = g_strconcat(dir, "/", NULL);
    GHashTableIter each;
    void *path;
    void *bytes;
    for (g_hash_table_iter_init(&each, store->files);
         g_hash_table_iter_next(&each, &path, &bytes);) {
        if (g_str_has_prefix(path, start))
            tfdsname_listing_add(listing, (char *)path + strlen(start), g_bytes_get_size(bytes));
    }
    return true;
}

typedef struct {
    const char *at;
    size_t left;
} stream;

static void *memory_open(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    memory *store = data;
    g_atomic_int_inc(&store->calls);
    stream *open = g_new(stream, 1);
    const char *bytes = g_bytes_get_data(g_hash_table_lookup(store->files, path), &open->left);
    open->at = bytes ? bytes + offset : "";
    open->left -= offset;
    return open;
}

/* In small pieces, as a network would. */
static int64_t memory_read(void *data, void *handle, void *buffer, size_t size,
                           tfdsname_error **error)
{
    stream *open = handle;
    size = MIN(MIN(size, open->left), 1001);
    memcpy(buffer, open->at, size);
    open->at += size;
    open->left -= size;
    return (int64_t)size;
}

static void memory_close(void *data, void *handle)
{
    g_free(handle);
}

memory *memory_new(void)
{
    memory *store = g_new0(memory, 1);
    store->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    store->options = tfdsname_options_new();
    tfdsname_options_add_data_dir(store->options, "mem://b");
    tfdsname_options_set_storage(store->options, memory_list, memory_open, memory_read,
                                 memory_close, store);
    return store;
}

void memory_put(memory *store, const char *path, const void *bytes, size_t size)
{
    g_hash_table_insert(store->files, g_strdup(path), g_bytes_new(bytes, size));
}

void memory_put_text(memory *store, const char *path, const char *text)
{
    memory_put(store, path, text, strlen(text));
}

void memory_free(memory *store)
{
    g_hash_table_unref(store->files);
    tfdsname_options_free(store->options);
    g_free(store);
}

tfdsname_dataset *dataset_of(const char *json, tfdsname_error **error)
{
    g_autoptr(memory) store = memory_new();
    g_autofree char *quoted = g_strdelimit(g_strdup(json), "'", '"');
    memory_put_text(store, "mem://b/d/1.0.0/dataset_info.json", quoted);
    return tfdsname_dataset_open("d", store->options, error);
}
