/* The reader gives the very bytes that were written, or fails with the file and the record. */
#include "support.h"

#include <glib/gstdio.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zstd.h>

#include "stream/codec.h"

enum { HEADER = 12, FRAMING = 16 };

static const char *const names[] = {"x.tfrecord", "x.tfrecord.gz", "x.tfrecord.zst",
                                    "x.jsonl",    "x.jsonl.gz",    "x.jsonl.zst"};

/* A directory with one shard and its index. */
typedef struct {
    char *dir;
    char *path;
    char *index;
    bool is_lines;
    GPtrArray *examples; /* texts */
    GByteArray *stored;
    tfdsname_dataset *dataset;
} sample;

static void sample_clear(sample *s)
{
    g_remove(s->path);
    g_remove(s->index);
    g_rmdir(s->dir);
    g_free(s->dir);
    g_free(s->path);
    g_free(s->index);
    g_ptr_array_unref(s->examples);
    g_byte_array_unref(s->stored);
    tfdsname_dataset_free(s->dataset);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sample, sample_clear)

static void append_checked(GByteArray *to, const void *bytes, size_t size)
{
    uint32_t crc = ~crc32_iscsi((guchar *)bytes, (int)size, UINT32_MAX);
    crc = GUINT32_TO_LE((crc >> 15 | crc << 17) + 0xa282ead8U);
    g_byte_array_append(g_byte_array_append(to, bytes, (guint)size), (guchar *)&crc, sizeof crc);
}

static void append_text(GByteArray *to, const char *text)
{
    g_byte_array_append(to, (const guchar *)text, (guint)strlen(text));
}

/* The file for the first `count` examples. Lines get all that may stand between them. */
static GByteArray *encoded(const sample *s, guint count)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    for (guint i = 0; i < count; i++) {
        const char *text = s->examples->pdata[i % s->examples->len];
        if (s->is_lines) {
            append_text(plain, i ? PICK("\n", "\n", "\r\n", "\n\n", "\r\n \t\r\n")
                                 : PICK("", "\xef\xbb\xbf", "\xef\xbb\xbf\r\n"));
            append_text(plain, text);
        } else {
            append_checked(plain, &(uint64_t){GUINT64_TO_LE(strlen(text))}, sizeof(uint64_t));
            append_checked(plain, text, strlen(text));
        }
    }
    append_text(plain, s->is_lines ? PICK("", "\n", "\r\n", "\n\n ") : "");
    bool is_gzip = g_str_has_suffix(s->path, ".gz");
    if (!is_gzip && !g_str_has_suffix(s->path, ".zst"))
        return g_steal_pointer(&plain);
    GByteArray *packed = g_byte_array_new();
    if (is_gzip) {
        append_deflated(packed, plain->data, plain->len, IGZIP_GZIP);
        return packed;
    }
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    g_byte_array_set_size(packed, (guint)ZSTD_compressBound(plain->len));
    size_t size = ZSTD_compress2(context, packed->data, packed->len, plain->data, plain->len);
    ZSTD_freeCCtx(context);
    return g_byte_array_set_size(packed, (guint)size);
}

static void put(const sample *s, const void *bytes, size_t size)
{
    g_remove(s->path); /* as ext4 waits for the disk when a file is overwritten */
    FILE *file = fopen(s->path, "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* An example is a number, so a JSON value too. A line has at least one digit. */
static sample sample_of(const char *name, const size_t *lengths, guint count)
{
    sample s = {g_dir_make_tmp(NULL, NULL), .is_lines = strstr(name, "jsonl"),
                .examples = g_ptr_array_new_with_free_func(g_free)};
    s.path = g_build_filename(s.dir, name, NULL);
    s.index = g_build_filename(s.dir, "tfdsname.json", NULL);
    for (guint i = 0; i < count; i++) {
        char *text = g_strnfill(MAX(lengths[i], s.is_lines), '1');
        for (char *at = text; *at; at++)
            *at = (char)('1' + below(9));
        g_ptr_array_add(s.examples, text);
    }
    s.stored = encoded(&s, count);
    put(&s, s.stored->data, s.stored->len);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_add_index_split(options, "s", name);
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_report) report =
        tfdsname_index_write(s.dir, TFDSNAME_INDEX_NO_OFFSETS, options, &error);
    s.dataset = report ? tfdsname_dataset_open(s.dir, NULL, &error) : NULL;
    if (!s.dataset)
        fail_msg("%s: %s", name, tfdsname_error_message(error));
    return s;
}

static sample small_sample(const char *name)
{
    return sample_of(name, (size_t[]){20, 20, 20, 20, 20}, 5);
}

/* It outlives its plan. */
static tfdsname_reader *reader_of(const tfdsname_dataset *dataset, const char *expression,
                                  const tfdsname_options *options)
{
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, expression, options, NULL);
    assert_non_null(plan);
    tfdsname_reader *reader = tfdsname_reader_new(plan, options, NULL);
    assert_non_null(reader);
    return reader;
}

/* Reads while the examples are those from `*at` up to `end`. Returns the reader's last answer. */
static int read_on(tfdsname_reader *reader, const sample *s, guint *at, guint end,
                   tfdsname_error **error)
{
    const void *bytes;
    size_t length;
    int got;
    for (; (got = tfdsname_reader_next(reader, &bytes, &length, error)) == 1; ++*at) {
        const char *text = *at < end ? s->examples->pdata[*at] : NULL;
        if (!text || length != strlen(text) || memcmp(bytes, text, length) != 0)
            break;
    }
    return got;
}

static void assert_reads(tfdsname_reader *reader, const sample *s, guint from, guint to)
{
    g_autoptr(tfdsname_error) error = NULL;
    if (read_on(reader, s, &from, to, &error) || from != to)
        fail_msg("%s at %u: %s", s->path, from, error ? tfdsname_error_message(error) : "wrong");
    assert_int_equal(read_on(reader, s, &from, to, NULL), 0);
}

/* Returns how many right examples came before the failure, which must last. */
static guint assert_fails(const tfdsname_dataset *dataset, const sample *s, tfdsname_code code,
                          const char *part)
{
    g_autoptr(tfdsname_reader) reader = reader_of(dataset, "s", NULL);
    guint at = 0;
    for (int again = 0; again < 2; again++) {
        tfdsname_error *error = NULL;
        if (read_on(reader, s, &at, s->examples->len, &error) != -1)
            fail_msg("%s gave no error, or a wrong example, at %u", s->path, at);
        g_autofree char *here = g_strdup_printf("record %u of %s", at, s->path);
        g_autofree char *last = g_strdup_printf("record %u of %s", s->examples->len - 1, s->path);
        const char *message = tfdsname_error_message(error);
        if (!strstr(message, here) && !(at == s->examples->len && strstr(message, last)))
            fail_msg("'%s' lacks '%s'", message, here);
        assert_error(&error, code, part);
    }
    return at;
}

static void test_examples_of_any_size_come_back_after_any_skip(void **state)
{
    enum { W = TN_WINDOW };
    const size_t lengths[] = {0,     1, W - 17, W - 16,  W - 5, W - 4, W - 3, W - 2,
                              W - 1, W, W + 1,  3 << 20, 0,     2000,  0,     7};
    const guint count = G_N_ELEMENTS(lengths);
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = sample_of(names[n], lengths, count);
        g_autoptr(tfdsname_reader) all = reader_of(s.dataset, "s", NULL);
        assert_reads(all, &s, 0, count);
        for (guint from = 1; from <= count; from++) {
            guint to = MIN(from + 2, count);
            g_autofree char *slice = g_strdup_printf("s[%u:%u]", from, to);
            g_autoptr(tfdsname_reader) part = reader_of(s.dataset, slice, NULL);
            assert_reads(part, &s, from, to);
        }
    }
}

/* So every kind of line end, and every part of a record, meets the edge of the window. */
static void test_the_reader_agrees_with_the_index_on_many_short_examples(void **state)
{
    enum { COUNT = 40000 };
    g_autofree size_t *lengths = g_new(size_t, COUNT);
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        for (size_t i = 0; i < COUNT; i++)
            lengths[i] = below(12);
        g_auto(sample) s = sample_of(names[n], lengths, COUNT);
        g_autoptr(tfdsname_reader) all = reader_of(s.dataset, "s", NULL);
        assert_reads(all, &s, 0, COUNT);
        g_autoptr(tfdsname_reader) last = reader_of(s.dataset, "s[-3:]", NULL);
        assert_reads(last, &s, COUNT - 3, COUNT);
    }
}

static void test_a_reader_outlives_its_dataset_and_goes_on_after_fork(void **state)
{
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = sample_of(names[n], (size_t[]){9, 400000, 400000, 9}, 4);
        g_autoptr(tfdsname_reader) reader = reader_of(s.dataset, "s[:2]+s[2:]", NULL);
        g_clear_pointer(&s.dataset, tfdsname_dataset_free);
        guint at = 0;
        assert_int_equal(read_on(reader, &s, &at, 0, NULL), 1);
        at = 1;
        pid_t child = fork();
        if (!child)
            _exit(read_on(reader, &s, &at, 4, NULL) || at != 4);
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
        assert_reads(reader, &s, 1, 4);
    }
}

static int64_t read_nothing(void *data, void *handle, void *buffer, size_t size,
                            tfdsname_error **error)
{
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, "the line is down", NULL);
    return -1;
}

static bool list_one(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                     tfdsname_error **error)
{
    const sample *s = data;
    tfdsname_listing_add(listing, strrchr(s->path, '/') + 1, s->stored->len);
    return true;
}

static void *open_any(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    return data;
}

static void close_any(void *data, void *handle)
{
}

static void test_storage_callbacks(void **state)
{
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = sample_of(names[n], (size_t[]){9, 3 << 19, 0, 5000}, 4);
        g_autoptr(memory) store = memory_new();
        g_autofree char *index = NULL;
        assert_true(g_file_get_contents(s.index, &index, NULL, NULL));
        memory_put_text(store, "mem://b/d/tfdsname.json", index);
        g_autofree char *path = g_strconcat("mem://b/d/", names[n], NULL);
        memory_put(store, path, s.stored->data, s.stored->len);
        g_autoptr(tfdsname_dataset) dataset =
            tfdsname_dataset_open("mem://b/d", store->options, NULL);
        assert_non_null(dataset);
        for (guint from = 0; from < 4; from += 2) {
            int calls = store->calls;
            g_autoptr(tfdsname_reader) reader =
                reader_of(dataset, from ? "s[2:]" : "s", store->options);
            assert_int_equal(store->calls, calls);
            assert_reads(reader, &s, from, 4);
        }
        g_autofree char *message = g_strconcat(path, ": the line is down (at record 0)", NULL);
        tfdsname_options_set_storage(store->options, list_one, open_any, read_nothing, close_any,
                                     &s);
        g_autoptr(tfdsname_reader) reader = reader_of(dataset, "s", store->options);
        tfdsname_error *error = NULL;
        assert_int_equal(read_on(reader, &s, &(guint){0}, 0, &error), -1);
        assert_error(&error, TFDSNAME_ERROR_IO, message);
    }
}

static void test_every_cut_fails(void **state)
{
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = small_sample(names[n]);
        for (guint size = 0; size < s.stored->len; size++) {
            put(&s, s.stored->data, size);
            guint given = assert_fails(s.dataset, &s, TFDSNAME_ERROR_DAMAGED, "");
            if (n == 0 || s.is_lines)
                assert_int_equal(given, s.is_lines ? 0 : size / (20 + FRAMING));
        }
    }
}

static void test_every_changed_byte_fails(void **state)
{
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = small_sample(names[n]);
        for (guint i = 0; i < s.stored->len; i++) {
            s.stored->data[i] ^= 1;
            put(&s, s.stored->data, s.stored->len);
            s.stored->data[i] ^= 1;
            g_autoptr(tfdsname_reader) reader = reader_of(s.dataset, "s", NULL);
            g_autoptr(tfdsname_error) error = NULL;
            guint at = 0;
            int got = read_on(reader, &s, &at, 5, &error);
            /* A changed line shows only when the checksum after it is reached. */
            while (got == 1 && s.is_lines)
                got = read_on(reader, &s, &at, 0, &error);
            if (got != -1)
                fail_msg("%s: byte %u", s.path, i);
            assert_non_null(strstr(tfdsname_error_message(error), s.path));
            if (n == 0)
                assert_int_equal(assert_fails(s.dataset, &s, TFDSNAME_ERROR_DAMAGED, "checksum"),
                                 i / (20 + FRAMING));
        }
    }
}

static void test_no_line_is_given_once_its_compression_is_known_to_be_damaged(void **state)
{
    g_auto(sample) s = small_sample("x.jsonl.gz");
    s.stored->data[s.stored->len - 8] ^= 1;
    put(&s, s.stored->data, s.stored->len);
    assert_int_equal(assert_fails(s.dataset, &s, TFDSNAME_ERROR_DAMAGED, "gzip"), 0);
}

static void test_a_file_that_is_not_the_one_indexed(void **state)
{
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_auto(sample) s = small_sample(names[n]);
        append_text(s.stored, "\n1\n");
        put(&s, s.stored->data, s.stored->len);
        assert_int_equal(assert_fails(s.dataset, &s, TFDSNAME_ERROR_DAMAGED, "longer"), 0);
        g_remove(s.path);
        assert_fails(s.dataset, &s, TFDSNAME_ERROR_NOT_FOUND, "missing");
        g_mkdir(s.path, 0700);
        assert_fails(s.dataset, &s, TFDSNAME_ERROR_IO, "not a regular file");
    }
    g_auto(sample) s = small_sample("x.tfrecord");
    for (guint i = 0; i < s.examples->len; i++)
        *(char *)s.examples->pdata[i] = '0';
    g_autoptr(GByteArray) other = encoded(&s, 5);
    put(&s, other->data, other->len);
    assert_fails(s.dataset, &s, TFDSNAME_ERROR_DAMAGED, "checksum is not its manifest's");
}

/* TFDS records no file's size. */
static void test_a_file_with_fewer_or_more_records_than_tfds_counts(void **state)
{
    g_auto(sample) s = small_sample("x.tfrecord");
    g_remove(s.path);
    g_remove(s.index);
    g_free(s.path);
    g_free(s.index);
    s.path = g_build_filename(s.dir, "d-s.tfrecord-00000-of-00001", NULL);
    s.index = g_build_filename(s.dir, "dataset_info.json", NULL);
    g_file_set_contents(s.index,
                        "{\"name\": \"d\", \"splits\": [{\"name\": \"s\", \"shardLengths\": [5]}]}",
                        -1, NULL);
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open(s.dir, NULL, NULL);
    g_autoptr(GByteArray) more = encoded(&s, 6);
    put(&s, more->data, more->len);
    assert_int_equal(assert_fails(dataset, &s, TFDSNAME_ERROR_DAMAGED, "goes on"), 5);
    put(&s, more->data, s.stored->len + 3);
    assert_int_equal(assert_fails(dataset, &s, TFDSNAME_ERROR_DAMAGED, "goes on"), 5);
    put(&s, more->data, (size_t)3 * (20 + FRAMING));
    assert_int_equal(assert_fails(dataset, &s, TFDSNAME_ERROR_DAMAGED, "ends before it"), 3);
    g_autoptr(tfdsname_reader) skipping = reader_of(dataset, "s[4:]", NULL);
    tfdsname_error *error = NULL;
    assert_int_equal(read_on(skipping, &s, &(guint){0}, 0, &error), -1);
    assert_error(&error, TFDSNAME_ERROR_DAMAGED, "record 3 of");
    append_checked(g_byte_array_set_size(more, 0), &(uint64_t){UINT64_MAX}, sizeof(uint64_t));
    put(&s, more->data, HEADER);
    assert_fails(dataset, &s, TFDSNAME_ERROR_LIMIT, "2 GiB");
}

static void test_other_formats_are_refused(void **state)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_of(
        "{'name': 'd', 'fileFormat': 'parquet', 'splits': [{'name': 's', 'shardLengths': [1]}]}",
        NULL);
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, "s", NULL, NULL);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_reader_new(plan, NULL, &error));
    assert_error(&error, TFDSNAME_ERROR_ARGUMENT, "are parquet");
}

static bool refuse_once(void *data, uint64_t done, uint64_t total)
{
    return (*(int *)data)++ > 0;
}

static void test_a_cancelled_skip_goes_on(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_auto(sample) s = small_sample(names[i]);
        int calls = 0;
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        tfdsname_options_set_progress(options, refuse_once, &calls);
        g_autoptr(tfdsname_reader) unwatched = reader_of(s.dataset, "s[2:]", options);
        assert_reads(unwatched, &s, 2, 5);
        assert_int_equal(calls, 0);
        g_autoptr(tfdsname_reader) reader = reader_of(s.dataset, "s[2:]", options);
        tfdsname_reader_set_progress(reader, refuse_once, &calls);
        tfdsname_error *error = NULL;
        assert_int_equal(read_on(reader, &s, &(guint){2}, 5, &error), -1);
        assert_error(&error, TFDSNAME_ERROR_CANCELLED, "cancelled");
        assert_reads(reader, &s, 2, 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_examples_of_any_size_come_back_after_any_skip),
        cmocka_unit_test(test_the_reader_agrees_with_the_index_on_many_short_examples),
        cmocka_unit_test(test_a_reader_outlives_its_dataset_and_goes_on_after_fork),
        cmocka_unit_test(test_storage_callbacks),
        cmocka_unit_test(test_a_cancelled_skip_goes_on),
        cmocka_unit_test(test_every_cut_fails),
        cmocka_unit_test(test_every_changed_byte_fails),
        cmocka_unit_test(test_no_line_is_given_once_its_compression_is_known_to_be_damaged),
        cmocka_unit_test(test_a_file_that_is_not_the_one_indexed),
        cmocka_unit_test(test_a_file_with_fewer_or_more_records_than_tfds_counts),
        cmocka_unit_test(test_other_formats_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
