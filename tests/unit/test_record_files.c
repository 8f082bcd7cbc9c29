/* Random files of the formats whose examples lie end to end. A check must report the boundaries
 * that reading finds, and a quick one must never contradict a full one. */
#include <glib/gstdio.h>

#include "container/container.h"
#include "stream/crc32c.h"
#include "stream/digest.h"
#include "support.h"

enum { BLOCK = 512 };

static void append(GByteArray *file, const void *bytes, size_t length)
{
    g_byte_array_append(file, bytes, (guint)length);
}

static void append_run(GByteArray *file, int byte, size_t length)
{
    g_byte_array_set_size(file, file->len + (guint)length);
    if (length)
        memset(file->data + file->len - length, byte, length);
}

static size_t any_length(void)
{
    return below(50) ? below(3000) : below(3 * TN_WINDOW);
}

static void append_record(GByteArray *file)
{
    g_autoptr(GByteArray) data = g_byte_array_sized_new(1);
    append_run(data, (int)below(256), any_length());
    tn_example example = {.bytes = data->data, .length = data->len};
    tn_frame frame = tn_container_named("tfrecord")->writing.frame(&example);
    append(file, frame.head, frame.head_length);
    append(file, data->data, data->len);
    append(file, frame.tail, frame.tail_length);
}

static void append_line(GByteArray *file)
{
    if (!file->len && below(2))
        append(file, "\xef\xbb\xbf", 3);
    append(file, "\"", 1);
    append_run(file, 'a' + (int)below(26), any_length());
    append(file, "\"", 1);
    append_run(file, ' ', below(2));
    append_run(file, '\n', 1 + below(3));
    append_run(file, below(2) ? ' ' : '\n', below(2) ? 0 : any_length());
}

static void append_header(GByteArray *file, const char *name, char type, size_t size)
{
    char block[BLOCK] = "";
    g_strlcpy(block, name, 100);
    g_snprintf(block + 124, 12, "%011zo", size);
    memset(block + 148, ' ', 8);
    block[156] = type;
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += (guchar)block[i];
    g_snprintf(block + 148, 8, "%06o", sum);
    append(file, block, BLOCK);
}

static void append_member(GByteArray *file)
{
    g_autofree char *name = g_strdup_printf("%u%s", below(2), PICK(".jpg", ".txt", ""));
    if (!below(3)) {
        append_header(file, "long", 'L', strlen(name));
        append(file, name, strlen(name));
        append_run(file, 0, BLOCK - strlen(name));
    }
    size_t size = any_length();
    append_header(file, name, '0', size);
    append_run(file, (int)below(256), size + -size % BLOCK);
}

static void keep(void *data, const tn_boundary *boundaries, size_t count)
{
    g_array_append_vals(data, boundaries, (guint)count);
}

/* Returns the verdict. Whatever it is, what was reported must be a start of the true list. */
static tn_verdict compare(const tn_container *container, const GByteArray *file, bool has_tap)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents_full(path, (char *)file->data, file->len, 0, 0600, NULL));
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    g_autoptr(tn_store) store = tn_store_new(options);
    g_autoptr(GArray) got = g_array_new(FALSE, FALSE, sizeof(tn_boundary));
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, file->len, NULL);
    g_autoptr(tn_digests) digests = has_tap ? tn_digests_begin(&stream) : NULL;
    if (digests && tn_digests_add(digests, "crc32c:", NULL))
        stream.tap_crc = tn_digests_lone_crc(digests);
    stream.threads = 2;
    stream.on_examples = keep;
    stream.example_data = got;
    tn_verdict verdict = tn_verify(&stream, &(tn_format){.container = container});
    if (digests) {
        tn_digests_end(digests, &stream);
        assert_int_equal(strtoul(tn_digests_hex(digests, "crc32c:"), NULL, 16),
                         tn_crc32c(0, file->data, file->len));
    }
    assert_int_equal(g_unlink(path), 0);
    tn_stream reading = tn_excerpt(file->data, file->len, 0);
    for (guint i = 0; i < got->len; i++) {
        uint64_t start = reading.offset;
        assert_int_equal(container->next(&reading, NULL).examples, 1);
        tn_boundary boundary = g_array_index(got, tn_boundary, i);
        assert_int_equal(boundary.end, reading.offset);
        assert_int_equal(boundary.crc, tn_crc32c(0, file->data + start, boundary.end - start));
    }
    assert_int_equal(got->len, verdict.examples);
    if (verdict.is == TN_WHOLE)
        assert_int_equal(container->next(&reading, NULL).examples, 0);
    return verdict;
}

static tn_verdict verify(const tn_container *container, const guchar *bytes, size_t size,
                         bool is_quick)
{
    g_autoptr(memory) files = memory_new();
    memory_put(files, "mem://b/x", bytes, size);
    g_autoptr(tn_store) store = tn_store_new(files->options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    stream.is_quick = is_quick;
    tn_verdict verdict = tn_verify(&stream, &(tn_format){.container = container});
    assert_true(!is_quick || (!verdict.is_checksummed && stream.transferred < 200000));
    return verdict;
}

/* Returns whether the quick check found the file damaged. */
static bool try_quickly(const tn_container *container, const guchar *bytes, size_t size)
{
    tn_verdict quick = verify(container, bytes, size, true);
    tn_verdict full = verify(container, bytes, size, false);
    assert_true(quick.is <= TN_WHOLE || full.is > TN_WHOLE);
    assert_true(quick.is != TN_WHOLE || quick.examples == TFDSNAME_UNKNOWN ||
                quick.examples == full.examples);
    return quick.is > TN_WHOLE;
}

static void try_cuts(const char *name, void (*append_example)(GByteArray *), unsigned at_least)
{
    const tn_container *container = tn_container_named(name);
    unsigned found = 0;
    for (unsigned round = 0; round < 100; round++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        for (size_t size = 1 + below(400000); file->len < size;)
            append_example(file);
        append_run(file, 0, container->writing.closing_zeros);
        assert_false(try_quickly(container, file->data, file->len));
        found += try_quickly(container, file->data, 1 + below(file->len));
    }
    assert_in_range(found, at_least, 100);
}

static void append_short_line(GByteArray *file)
{
    append(file, "{\"text\": \"", 10);
    append_run(file, 'a', any_length());
    append(file, "\"}\n", 3);
}

static void quick_checks_find_cuts(void **state)
{
    try_cuts("tfrecord", append_record, 20);
    try_cuts("jsonl", append_line, 30);
    try_cuts("jsonl", append_short_line, 98);
    try_cuts("tar", append_member, 95);
}

static void try_format(const char *name, void (*append_example)(GByteArray *))
{
    const tn_container *container = tn_container_named(name);
    for (unsigned round = 0; round < 42; round++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        size_t size = round < 40 ? 1 + below(400000) : round == 40 ? 9 << 20 : 80 << 20;
        while (file->len < size)
            append_example(file);
        append_run(file, 0, container->writing.closing_zeros);
        assert_int_equal(compare(container, file, round % 2).is, TN_WHOLE);
        /* The last piece fails after the first were reported, and the file is read again. */
        if (round >= 40 && container->find_start) {
            append(file, "{", 1);
            assert_int_equal(compare(container, file, true).is, TN_TRUNCATED);
        }
    }
}

static void boundaries_of_tfrecord(void **state)
{
    try_format("tfrecord", append_record);
}

static void boundaries_of_json_lines(void **state)
{
    try_format("jsonl", append_line);
}

static void boundaries_of_tar(void **state)
{
    try_format("tar", append_member);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boundaries_of_tfrecord),
        cmocka_unit_test(boundaries_of_json_lines),
        cmocka_unit_test(boundaries_of_tar),
        cmocka_unit_test(quick_checks_find_cuts),
    };
    return cmocka_run_group_tests_name("record files", tests, NULL, NULL);
}
