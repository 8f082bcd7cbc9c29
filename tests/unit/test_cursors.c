/* In every format, example I by number is example I of a read from the start, and what was written.
 */
#include "support.h"

#include <glib/gstdio.h>
#include <isa-l/igzip_lib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include "stream/codec.h"
#include "stream/crc32c.h"

enum { ROW = 12, TOKENS = 5, BLOCK = 512 };

/* Each example is a text of digits, of an even length. */
typedef struct {
    char **texts;
    guint count;
    guint first; /* in the dataset */
    GByteArray *file, *companion;
} shard;

typedef struct {
    const char *name; /* of a shard, after its number */
    void (*write)(shard *);
    const char *list; /* the key of its index.json, if it has one */
    const char *part; /* that holds the text, if there are parts */
    const char *dtype;
    size_t length; /* of every text, or 0 */
    uint64_t tokens;
    bool takes_offsets;
} format;

static void add(GByteArray *to, const void *bytes, size_t length)
{
    g_byte_array_append(to, bytes, (guint)length);
}

static void add_text(GByteArray *to, const char *text)
{
    add(to, text, strlen(text));
}

static void add_number(GByteArray *to, uint64_t number, size_t size)
{
    add(to, &(uint64_t){GUINT64_TO_LE(number)}, size);
}

static void add_checked(GByteArray *to, const void *bytes, size_t length)
{
    uint32_t crc = tn_crc32c(0, bytes, length);
    add(to, bytes, length);
    add_number(to, (crc >> 15 | crc << 17) + 0xa282ead8U, 4);
}

static void write_tfrecord(shard *s)
{
    for (guint i = 0; i < s->count; i++) {
        add_checked(s->file, &(uint64_t){GUINT64_TO_LE(strlen(s->texts[i]))}, 8);
        add_checked(s->file, s->texts[i], strlen(s->texts[i]));
    }
}

static void write_jsonl(shard *s)
{
    add_text(s->file, PICK("", "\xef\xbb\xbf", "\n"));
    for (guint i = 0; i < s->count; i++) {
        add_text(s->file, i ? PICK("\n", "\r\n", "\n \n") : "");
        add_text(s->file, s->texts[i]);
    }
    add_text(s->file, PICK("", "\n", "\n\n"));
}

static const char zeros[2 * BLOCK];

static void add_member(GByteArray *to, const char *name, char type, const char *data)
{
    if (strlen(name) > 99)
        add_member(to, "././@LongLink", 'L', name);
    char header[BLOCK] = {[156] = type};
    g_strlcpy(header, name, 100);
    g_snprintf(header + 124, 12, "%011zo", strlen(data));
    unsigned sum = 8 * ' ';
    for (size_t i = 0; i < BLOCK; i++)
        sum += (guchar)header[i];
    g_snprintf(header + 148, 8, "%06o", sum);
    add(to, header, BLOCK);
    add_text(to, data);
    add(to, zeros, -strlen(data) % BLOCK);
}

static void write_tar(shard *s)
{
    for (guint i = 0; i < s->count; i++) {
        g_autofree char *dir = g_strnfill(below(4) ? 1 : 3000, 'd');
        g_autofree char *text = g_strdup_printf("%s/%u.A.Txt", dir, s->first + i);
        g_autofree char *label = g_strdup_printf("%s/%u.cls", dir, s->first + i);
        if (!below(4))
            add_member(s->file, "d/", '5', "");
        add_member(s->file, label, '0', "1");
        if (!below(4))
            add_member(s->file, "README", '0', s->texts[i]);
        add_member(s->file, text, '0', s->texts[i]);
    }
    add(s->file, zeros, sizeof zeros);
}

static void add_bounds(shard *s, size_t gap, size_t extra)
{
    add_number(s->file, s->count, 4);
    size_t at = 4 * ((size_t)s->count + 2) + gap;
    for (guint i = 0; i <= s->count; i++) {
        add_number(s->file, at, 4);
        at += i < s->count ? extra + strlen(s->texts[i]) : 0;
    }
}

static void write_bare(shard *s)
{
    for (guint i = 0; i < s->count; i++)
        add_text(s->file, s->texts[i]);
}

static void write_litdata(shard *s)
{
    add_bounds(s, 0, 0);
    write_bare(s);
}

static void write_mds(shard *s)
{
    static const char json[] = "{\"column_encodings\": [\"int\", \"str\"], \"column_names\": "
                               "[\"id\", \"text\"], \"column_sizes\": [8, null]}";
    add_bounds(s, strlen(json), 4 + 8);
    add_text(s->file, json);
    for (guint i = 0; i < s->count; i++) {
        add_number(s->file, strlen(s->texts[i]), 4);
        add_number(s->file, i, 8);
        add_text(s->file, s->texts[i]);
    }
}

static void write_array(shard *s, const char *order, const char *shape)
{
    g_autofree char *dict =
        g_strdup_printf("{'descr': '<u2', 'fortran_order': %s, 'shape': (%s)}\n", order, shape);
    add(s->file, "\x93NUMPY\1\0", 8);
    add_number(s->file, strlen(dict), 2);
    add_text(s->file, dict);
    write_bare(s);
}

static void write_npy(shard *s)
{
    g_autofree char *shape = g_strdup_printf("%u, 2, 3", s->count);
    write_array(s, "False", shape);
}

static void write_fortran(shard *s)
{
    g_autofree char *shape = g_strdup_printf("%u, 2, 3", s->count);
    write_array(s, "True", shape);
}

static void write_tokens(shard *s)
{
    g_autofree char *shape = g_strdup_printf("%u,", s->count * TOKENS + 1);
    write_array(s, "False", shape);
    add_text(s->file, "99");
}

static void write_megatron(shard *s)
{
    write_bare(s);
    add(s->companion, "MMIDIDX\0\0\1\0\0\0\0\0\0\0\x08", 18);
    add_number(s->companion, s->count, 8);
    add_number(s->companion, 1, 8);
    for (guint i = 0; i < s->count; i++)
        add_number(s->companion, strlen(s->texts[i]) / 2, 4);
    for (size_t i = 0, at = 0; i < s->count; at += strlen(s->texts[i++]))
        add_number(s->companion, at, 8);
    add_number(s->companion, 0, 8);
}

enum { TFRECORD, JSONL, TAR, MDS, LITDATA, NPY, MEGATRON };
static const format formats[] = {
    {".tfrecord", write_tfrecord, .takes_offsets = true},
    {".jsonl", write_jsonl, .takes_offsets = true},
    {".tar", write_tar, .part = "a.txt", .takes_offsets = true},
    {".mds", write_mds, "shards", .part = "text"},
    {".bin", write_litdata, "chunks"},
    {".npy", write_npy, .dtype = "<u2", .length = ROW},
    {".bin", write_megatron, .dtype = "<u2"},
    {".npy", write_tokens, .dtype = "<u2", .length = (size_t)2 * TOKENS, .tokens = TOKENS},
    {".bin", write_megatron, .dtype = "<u2", .length = (size_t)2 * TOKENS, .tokens = TOKENS},
    {".bin", write_bare, .dtype = "<u2", .length = (size_t)2 * TOKENS, .tokens = TOKENS},
};

typedef struct {
    const format *format;
    char *dir;
    GPtrArray *texts;
    tfdsname_plan *plan;
} sample;

static void sample_clear(sample *s)
{
    g_autoptr(GDir) dir = g_dir_open(s->dir, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(s->dir, name, NULL);
        g_remove(path);
    }
    g_rmdir(s->dir);
    g_free(s->dir);
    g_ptr_array_unref(s->texts);
    tfdsname_plan_free(s->plan);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample, sample_clear)

static void put(const sample *s, const char *name, const void *bytes, size_t size)
{
    g_autofree char *path = g_build_filename(s->dir, name, NULL);
    g_remove(path);
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static GByteArray *packed_as(const GByteArray *plain, const char *codec)
{
    GByteArray *packed = g_byte_array_new();
    if (!*codec) {
        add(packed, plain->data, plain->len);
    } else if (strcmp(codec, ".gz") == 0) {
        append_deflated(packed, plain->data, plain->len, IGZIP_GZIP);
    } else {
        g_byte_array_set_size(packed, (guint)ZSTD_compressBound(plain->len));
        packed->len = (guint)ZSTD_compress(packed->data, packed->len, plain->data, plain->len, 1);
    }
    return packed;
}

static void add_shard(sample *s, guint number, guint count, const char *codec, GString *list)
{
    const format *f = s->format;
    guint first = s->texts->len;
    for (guint i = 0; i < count; i++) {
        size_t length = 2 + 2 * (size_t)below(below(150) ? 40 : TN_WINDOW);
        char *text = g_strnfill(f->length ? f->length : length, '1');
        for (char *at = text; *at; at++)
            *at = (char)('1' + below(9));
        g_ptr_array_add(s->texts, text);
    }
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_autoptr(GByteArray) companion = g_byte_array_new();
    f->write(&(shard){(char **)s->texts->pdata + first, count, first, file, companion});
    g_autoptr(GByteArray) packed = packed_as(file, codec);
    g_autofree char *plain = g_strdup_printf("train-%04u%s", number, f->name);
    g_autofree char *name = f == &formats[LITDATA] && *codec
                                ? g_strdup_printf("train-%04u.zstd.bin", number)
                                : g_strconcat(plain, codec, NULL);
    g_autofree char *index = g_strdup_printf("train-%04u.idx", number);
    /* Where a manifest has two forms, either will do. */
    unsigned forms = f->list && *codec ? 1 + number % 3 : 1;
    if (forms & 1)
        put(s, name, packed->data, packed->len);
    if (forms & 2)
        put(s, plain, file->data, file->len);
    if (companion->len)
        put(s, index, companion->data, companion->len);
    g_string_append(list, number ? "," : "");
    if (f == &formats[LITDATA]) {
        g_string_append_printf(list, "{'filename': '%s', 'chunk_bytes': %u, 'chunk_size': %u}",
                               name, file->len, count);
        return;
    }
    g_string_append_printf(list, "{'samples': %u, 'raw_data': {'basename': '%s', 'bytes': %u}",
                           count, plain, file->len);
    if (*codec)
        g_string_append_printf(list, ", 'zip_data': {'basename': '%s', 'bytes': %u}", name,
                               packed->len);
    g_string_append_c(list, '}');
}

static sample sample_of(const format *f, const char *codec, unsigned flags, guint shards,
                        guint most)
{
    sample s = {f, g_dir_make_tmp(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < shards; i++)
        add_shard(&s, i, i ? 1 + below(most) : most, codec, list);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_set_tokens(options, f->tokens, f->write == write_bare ? "uint16" : NULL);
    tfdsname_error *error = NULL;
    if (f->list) {
        g_autofree char *json = g_strdup_printf("{'%s': [%s]}", f->list, list->str);
        put(&s, "index.json", g_strdelimit(json, "'", '"'), strlen(json));
    } else if (f->takes_offsets || (*codec && !f->tokens)) {
        tfdsname_report_free(
            tfdsname_index_write(s.dir, flags ? flags : TFDSNAME_INDEX_NO_OFFSETS, NULL, &error));
    }
    g_autoptr(tfdsname_dataset) dataset =
        error ? NULL : tfdsname_dataset_open(s.dir, options, &error);
    g_autoptr(tfdsname_dataset) counted =
        dataset ? tfdsname_dataset_with_counts(dataset, "train", options, &error) : NULL;
    if (!counted || !(s.plan = tfdsname_plan_new(counted, "train", options, &error)))
        fail_msg("%s%s: %s", f->name, codec, tfdsname_error_message(error));
    return s;
}

static void assert_next(tfdsname_reader *reader, const sample *s, guint number)
{
    const format *f = s->format;
    const void *bytes;
    size_t length;
    tfdsname_error *error = NULL;
    if (tfdsname_reader_next(reader, &bytes, &length, &error) != 1)
        fail_msg("%s, %u: %s", f->name, number, error ? tfdsname_error_message(error) : "the end");
    size_t parts = tfdsname_reader_part_count(reader);
    assert_int_equal(parts, f == &formats[TAR] ? 3 : f == &formats[MDS] ? 2 : 0);
    const char *type = NULL;
    if (f->part)
        assert_string_equal(tfdsname_reader_part(reader, parts - 1, &bytes, &length, &type),
                            f->part);
    assert_true(g_strcmp0(type, f == &formats[MDS] ? "str" : NULL) == 0);
    assert_int_equal(length, strlen(s->texts->pdata[number]));
    assert_memory_equal(bytes, s->texts->pdata[number], length);
    assert_true(g_strcmp0(tfdsname_reader_dtype(reader), f->dtype) == 0);
    const uint64_t *shape;
    size_t axes = tfdsname_reader_shape(reader, &shape);
    assert_int_equal(axes, f == &formats[NPY] ? 2 : f->dtype != NULL);
    if (axes)
        assert_int_equal(shape[axes - 1], f == &formats[NPY] ? 3 : length / 2);
}

static void assert_reads_on(tfdsname_reader *reader, const sample *s, guint from)
{
    while (from < s->texts->len)
        assert_next(reader, s, from++);
    g_autoptr(tfdsname_error) error = NULL;
    if (tfdsname_reader_next(reader, &(const void *){NULL}, &(size_t){0}, &error))
        fail_msg("%s: %s", s->format->name, error ? tfdsname_error_message(error) : "no end");
}

static void assert_seeks(tfdsname_reader *reader, const sample *s, guint times)
{
    while (times--) {
        guint number = below(s->texts->len);
        assert_true(tfdsname_reader_seek(reader, number, NULL));
        for (guint end = number + 1 + below(3); number < MIN(end, s->texts->len); number++)
            assert_next(reader, s, number);
    }
}

static void try_format(const format *f, const char *codec, unsigned flags)
{
    g_auto(sample) s = sample_of(f, codec, flags, 4, 300);
    g_autoptr(tfdsname_reader) reader = tfdsname_reader_new(s.plan, NULL, NULL);
    assert_reads_on(reader, &s, 0);
    assert_seeks(reader, &s, 150);
    guint from = below(s.texts->len);
    assert_true(tfdsname_reader_seek(reader, from, NULL));
    tfdsname_error *error = NULL;
    assert_false(tfdsname_reader_seek(reader, s.texts->len, &error));
    assert_error(&error, TFDSNAME_ERROR_RANGE, "no example");
    assert_reads_on(reader, &s, from);
}

static void test_an_example_by_number_is_the_one_read_in_order(void **state)
{
    for (const format *f = formats; f < formats + G_N_ELEMENTS(formats); f++) {
        try_format(f, "", 0);
        if (f->takes_offsets)
            try_format(f, "", TFDSNAME_INDEX_OFFSETS);
        if (f->write == write_megatron || f->write == write_bare)
            continue;
        try_format(f, ".zst", f->takes_offsets ? TFDSNAME_INDEX_OFFSETS : 0);
        if (f != &formats[LITDATA])
            try_format(f, ".gz", 0);
    }
}

static void test_many_shards_need_few_descriptors(void **state)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    for (size_t i = 0; i <= MEGATRON; i++) {
        g_auto(sample) s = sample_of(&formats[i], "", i % 2 ? 0 : TFDSNAME_INDEX_OFFSETS, 100, 3);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, before.rlim_max}), 0);
        g_autoptr(tfdsname_reader) one = tfdsname_reader_new(s.plan, NULL, NULL);
        g_autoptr(tfdsname_reader) other = tfdsname_reader_new(s.plan, NULL, NULL);
        assert_seeks(one, &s, 300);
        assert_seeks(other, &s, 300);
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    }
}

static void test_a_child_does_not_disturb_its_parent(void **state)
{
    for (size_t i = 0; i <= MEGATRON; i++) {
        g_auto(sample) s = sample_of(&formats[i], "", TFDSNAME_INDEX_OFFSETS, 2, 200);
        g_autoptr(tfdsname_reader) reader = tfdsname_reader_new(s.plan, NULL, NULL);
        assert_next(reader, &s, 0);
        pid_t child = fork();
        if (!child) {
            const void *bytes;
            size_t length, count = 1;
            while (tfdsname_reader_next(reader, &bytes, &length, NULL) == 1)
                count++;
            _exit(count != s.texts->len);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_reads_on(reader, &s, 1);
    }
}

/* A byte that belongs to no example, as of tar's end marker, may go unnoticed. */
static void test_with_offsets_no_changed_example_is_delivered(void **state)
{
    for (const format *f = formats; f->takes_offsets; f++) {
        g_auto(sample) s = sample_of(f, "", TFDSNAME_INDEX_OFFSETS, 1, 4);
        g_autofree char *name = g_strconcat("train-0000", f->name, NULL);
        g_autofree char *bytes = NULL;
        size_t size;
        assert_true(g_file_get_contents(tfdsname_plan_path(s.plan, 0), &bytes, &size, NULL));
        guint failures = 0;
        for (int times = 0; times < 100; times++) {
            unsigned place = below((unsigned)size);
            bytes[place] ^= 2;
            put(&s, name, bytes, size);
            bytes[place] ^= 2;
            g_autoptr(tfdsname_reader) reader = tfdsname_reader_new(s.plan, NULL, NULL);
            for (guint i = 0; i < s.texts->len; i++) {
                tfdsname_error *error = NULL;
                assert_true(tfdsname_reader_seek(reader, i, NULL));
                if (tfdsname_reader_next(reader, &(const void *){NULL}, &(size_t){0}, &error) < 0) {
                    assert_error(&error, TFDSNAME_ERROR_DAMAGED, name);
                    failures++;
                    continue;
                }
                assert_true(tfdsname_reader_seek(reader, i, NULL));
                assert_next(reader, &s, i);
            }
        }
        assert_in_range(failures, 50, 100);
    }
}

static void test_fortran_order_is_refused(void **state)
{
    g_auto(sample) s = sample_of(&(format){".npy", write_fortran, .length = ROW}, "", 0, 1, 4);
    g_autoptr(tfdsname_reader) reader = tfdsname_reader_new(s.plan, NULL, NULL);
    tfdsname_error *error = NULL;
    assert_int_equal(tfdsname_reader_next(reader, &(const void *){NULL}, &(size_t){0}, &error), -1);
    assert_error(&error, TFDSNAME_ERROR_METADATA, "Fortran order");
}

/* Counts the bytes that a store hands over. */
typedef struct {
    GBytes *file;
    size_t served;
    int open;
} meter;

typedef struct {
    size_t at;
} request;

static bool list_file(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                      tfdsname_error **error)
{
    tfdsname_listing_add(listing, "train-0000.jsonl", g_bytes_get_size(((meter *)data)->file));
    return true;
}

static void *open_file(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    request *made = g_new(request, 1);
    made->at = (size_t)offset;
    ((meter *)data)->open++;
    return made;
}

static int64_t read_file(void *data, void *handle, void *buffer, size_t size,
                         tfdsname_error **error)
{
    meter *m = data;
    request *r = handle;
    size = MIN(size, g_bytes_get_size(m->file) - r->at);
    memcpy(buffer, (const char *)g_bytes_get_data(m->file, NULL) + r->at, size);
    r->at += size;
    m->served += size;
    return (int64_t)size;
}

static void close_file(void *data, void *handle)
{
    ((meter *)data)->open--;
    g_free(handle);
}

static void test_a_file_is_walked_once(void **state)
{
    g_auto(sample) s = sample_of(&formats[JSONL], "", 0, 1, 4000);
    g_autofree char *path = g_build_filename(s.dir, "tfdsname.json", NULL);
    g_autofree char *index = NULL;
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &index, NULL, NULL));
    assert_true(g_file_get_contents(tfdsname_plan_path(s.plan, 0), &bytes, &size, NULL));
    g_autoptr(GBytes) file = g_bytes_new_take(bytes, size);
    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/d/tfdsname.json", index);
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mem://b/d", store->options, NULL);
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(
        dataset, "train[1000:1001]+train[2000:2001]+train[3000:3001]+train[3999:]", NULL, NULL);
    meter m = {file};
    tfdsname_options_set_storage(store->options, list_file, open_file, read_file, close_file, &m);
    g_autoptr(tfdsname_reader) reader = tfdsname_reader_new(plan, store->options, NULL);
    for (guint i = 1000; i < 4000; i += 1000)
        assert_next(reader, &s, i);
    assert_reads_on(reader, &s, 3999);
    assert_int_equal(m.served, size);
    assert_int_equal(m.open, 0);

    /* A scan is remembered, so going back to an example does not start the file over. */
    assert_true(tfdsname_reader_seek(reader, 3, NULL));
    assert_next(reader, &s, 3999);
    m.served = 0;
    assert_true(tfdsname_reader_seek(reader, 2, NULL));
    assert_next(reader, &s, 3000);
    assert_true(m.served < size / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_example_by_number_is_the_one_read_in_order),
        cmocka_unit_test(test_many_shards_need_few_descriptors),
        cmocka_unit_test(test_a_child_does_not_disturb_its_parent),
        cmocka_unit_test(test_with_offsets_no_changed_example_is_delivered),
        cmocka_unit_test(test_fortran_order_is_refused),
        cmocka_unit_test(test_a_file_is_walked_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
