/* tests/oracle holds the rows to pyarrow's. These are the parts of the contract that Python skips.
 */
#include "support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_arrow, tfdsname_arrow_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_arrow_rows, tfdsname_arrow_rows_free)

static const size_t first_column = 0;

static int64_t read_bytes(void *data, uint64_t offset, void *buffer, size_t size,
                          tfdsname_error **error)
{
    memcpy(buffer, (const char *)g_bytes_get_data(data, NULL) + offset, size);
    return (int64_t)size;
}

static int64_t fail_to_read(void *data, uint64_t offset, void *buffer, size_t size,
                            tfdsname_error **error)
{
    *error = tfdsname_error_new(TFDSNAME_ERROR_IO, "no luck", NULL);
    return -1;
}

static tfdsname_arrow *parsed(const char *path, GBytes **content)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    *content = g_bytes_new_take(bytes, size);
    tfdsname_arrow *arrow = tfdsname_arrow_new(read_bytes, *content, size, NULL);
    assert_non_null(arrow);
    return arrow;
}

/* After the stream's schema, the message is a stream that has just those rows. */
static void rows_make_a_message(void **state)
{
    g_autoptr(GBytes) content = NULL;
    g_autoptr(tfdsname_arrow) arrow = parsed("tests/data/containers/arrow/stream.arrow", &content);
    uint64_t ranges[1][2], count, size;
    assert_int_equal(tfdsname_arrow_messages(arrow, 0, ranges, 1, NULL), 2);
    assert_int_equal(ranges[0][0], 0);
    g_autoptr(tfdsname_arrow_rows) rows = tfdsname_arrow_rows_new(arrow, &first_column, 1, NULL);
    assert_true(tfdsname_arrow_rows_add(rows, arrow, read_bytes, content, 1, 2, NULL));
    assert_true(tfdsname_arrow_rows_add(rows, arrow, read_bytes, content, 0, 1, NULL));
    size_t schema = (size_t)ranges[0][1], length = tfdsname_arrow_rows_write(rows, NULL, 0);
    char *bytes = g_malloc(schema + length);
    g_autoptr(GBytes) made = g_bytes_new_take(bytes, schema + length);
    read_bytes(content, 0, bytes, schema, NULL);
    assert_int_equal(tfdsname_arrow_rows_write(rows, bytes + schema, length), length);
    g_autoptr(tfdsname_arrow) again = tfdsname_arrow_new(read_bytes, made, schema + length, NULL);
    assert_true(tfdsname_arrow_batch(again, 0, &count, &size));
    assert_int_equal(count, 3);
    assert_int_equal(size, length);
    assert_false(tfdsname_arrow_batch(again, 1, &count, &size));
}

static void failures_have_their_codes(void **state)
{
    g_autoptr(GBytes) content = NULL;
    g_autoptr(GBytes) packed = NULL;
    g_autoptr(tfdsname_arrow) arrow = parsed("tests/data/containers/arrow/file.arrow", &content);
    g_autoptr(tfdsname_arrow) lz4 = parsed("tests/data/containers/arrow/lz4.feather", &packed);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_arrow_new(read_bytes, content, g_bytes_get_size(content) - 1, &error));
    assert_error(&error, TFDSNAME_ERROR_DAMAGED, "closing mark");
    assert_null(tfdsname_arrow_new(fail_to_read, NULL, 100, &error));
    assert_error(&error, TFDSNAME_ERROR_IO, "no luck");
    assert_int_equal(tfdsname_arrow_messages(arrow, 999, NULL, 0, &error), 0);
    assert_error(&error, TFDSNAME_ERROR_RANGE, "no batch 999");
    assert_null(tfdsname_arrow_rows_new(arrow, &(size_t){999}, 1, &error));
    assert_error(&error, TFDSNAME_ERROR_RANGE, "no column 999");
    assert_null(tfdsname_arrow_rows_new(lz4, &first_column, 1, &error));
    assert_error(&error, TFDSNAME_ERROR_CONFLICT, "only by whole batches");
    g_autoptr(tfdsname_arrow_rows) rows = tfdsname_arrow_rows_new(arrow, &first_column, 1, NULL);
    assert_false(tfdsname_arrow_rows_add(rows, arrow, read_bytes, content, 1, UINT64_MAX, &error));
    assert_error(&error, TFDSNAME_ERROR_RANGE, "it has only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_make_a_message),
        cmocka_unit_test(failures_have_their_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
