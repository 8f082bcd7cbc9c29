/* Input: an Arrow file or stream. Its rows must be the same cut out one by one as all at once. */
#include "support.h"

enum { MOST_ROWS = 12, MOST_COLUMNS = 20, MOST_RANGES = 4 };

static int64_t read_bytes(void *data, uint64_t offset, void *buffer, size_t size,
                          G_GNUC_UNUSED tfdsname_error **error)
{
    size_t length;
    const char *bytes = g_bytes_get_data(data, &length);
    REQUIRE(offset <= length && size <= length - offset);
    memcpy(buffer, bytes + offset, size);
    return (int64_t)size;
}

/* NULL for a failure. */
static GBytes *cut(const tfdsname_arrow *arrow, GBytes *file, size_t column, uint64_t count,
                   uint64_t step)
{
    tfdsname_error *error = NULL;
    tfdsname_arrow_rows *rows = tfdsname_arrow_rows_new(arrow, &column, 1, &error);
    bool is_cut = rows != NULL;
    for (uint64_t at = 0; is_cut && at < count; at += step)
        is_cut = tfdsname_arrow_rows_add(rows, arrow, read_bytes, file, at, step, &error);
    GBytes *message = NULL;
    if (succeeded(is_cut, &error)) {
        size_t size = tfdsname_arrow_rows_write(rows, NULL, 0);
        void *bytes = g_malloc(size);
        REQUIRE(tfdsname_arrow_rows_write(rows, bytes, size) == size && size % 8 == 0);
        message = g_bytes_new_take(bytes, size);
    }
    tfdsname_arrow_rows_free(rows);
    return message;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    tfdsname_error *error = NULL;
    tfdsname_arrow *arrow = tfdsname_arrow_new(read_bytes, file, size, &error);
    if (!succeeded(arrow, &error))
        return 0;
    uint64_t total = 0, rows, bytes, ranges[MOST_RANGES][2];
    for (size_t i = 0; tfdsname_arrow_batch(arrow, i, &rows, &bytes); i++, total += rows) {
        size_t count = tfdsname_arrow_messages(arrow, i, ranges, MOST_RANGES, &error);
        succeeded(count, &error);
        for (size_t j = 0; j < MIN(count, MOST_RANGES); j++)
            REQUIRE(ranges[j][0] < size && ranges[j][1] <= size - ranges[j][0]);
    }
    total = MIN(total, MOST_ROWS);
    for (size_t column = 0; column < MOST_COLUMNS; column++) {
        g_autoptr(GBytes) singly = cut(arrow, file, column, total, 1);
        g_autoptr(GBytes) together = cut(arrow, file, column, total, total);
        REQUIRE(!singly || !together || g_bytes_equal(singly, together));
    }
    tfdsname_arrow_free(arrow);
    return 0;
}
