/* Ranges, versions and retries, on a storage with one file. */
#include <string.h>

#include "storage/store.h"
#include "support.h"

#define PATH "one://b/file"

enum { SIZE = 1000000 };

typedef struct {
    const char *listed; /* versions; either may be NULL */
    const char *served;
    uint64_t breaks_at; /* a read from there on fails, */
    int failures;       /* so many times, */
    tfdsname_code code; /* with this */
    int opens;
    uint64_t asked;
} bucket;

static bool list(void *data, G_GNUC_UNUSED const char *dir, G_GNUC_UNUSED bool recursive,
                 tfdsname_listing *listing, G_GNUC_UNUSED tfdsname_error **error)
{
    tfdsname_listing_add_versioned(listing, "file", SIZE, ((bucket *)data)->listed);
    return true;
}

static void *open_range(void *data, G_GNUC_UNUSED const char *path, uint64_t offset,
                        uint64_t length, const char **version, G_GNUC_UNUSED tfdsname_error **error)
{
    bucket *b = data;
    b->opens++;
    b->asked += length;
    *version = b->served;
    return g_memdup2(&offset, sizeof offset);
}

static int64_t read_some(void *data, void *stream, void *buffer, size_t size,
                         tfdsname_error **error)
{
    bucket *b = data;
    uint64_t *at = stream;
    if (b->failures && *at >= b->breaks_at) {
        b->failures--;
        *error = tfdsname_error_new(b->code, "connection reset", NULL);
        return -1;
    }
    size_t count = MIN(MIN(size, 1000), SIZE - *at);
    for (size_t i = 0; i < count; i++)
        ((guchar *)buffer)[i] = (guchar)((*at)++ % 251);
    return (int64_t)count;
}

static void close_stream(G_GNUC_UNUSED void *data, void *stream)
{
    g_free(stream);
}

static bool cancel(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t done,
                   G_GNUC_UNUSED uint64_t total)
{
    return false;
}

static tn_store *store_of(bucket *b, double retry_seconds, tfdsname_progress_fn *progress)
{
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_set_storage(options, list, NULL, read_some, close_stream, b);
    tfdsname_options_set_open_range(options, open_range);
    tfdsname_options_set_retry_seconds(options, retry_seconds);
    tfdsname_options_set_progress(options, progress, NULL);
    return tn_store_new(options);
}

static bool read_range(tn_store *store, uint64_t start, size_t count, tfdsname_error **error)
{
    tn_entry entry;
    g_auto(tn_reader) reader = {.fd = -1};
    assert_true(tn_store_stat(store, PATH, &entry, NULL) &&
                tn_reader_open(&reader, store, PATH, entry.size, NULL));
    tn_reader_seek(&reader, start);
    g_autofree guchar *bytes = g_malloc(count);
    int64_t got = tn_reader_read(&reader, bytes, count, error);
    for (int64_t i = 0; i < got; i++)
        assert_int_equal(bytes[i], (start + (uint64_t)i) % 251);
    return got == (int64_t)count;
}

static void a_small_read_is_a_small_request(G_GNUC_UNUSED void **state)
{
    bucket b = {0};
    g_autoptr(tn_store) store = store_of(&b, 0, NULL);
    assert_true(read_range(store, 5000, 10, NULL));
    assert_int_equal(b.asked, 64 << 10);
}

static void another_version_is_an_error(G_GNUC_UNUSED void **state)
{
    for (int is_listed = 0; is_listed < 2; is_listed++) {
        bucket b = {.listed = is_listed ? "1" : NULL, .served = "1"};
        g_autoptr(tn_store) store = store_of(&b, 60, NULL);
        g_autoptr(tn_store) shared = tn_store_share(store, NULL);
        assert_true(is_listed || read_range(store, 0, SIZE, NULL));
        b.served = "2";
        tfdsname_error *error = NULL;
        assert_false(read_range(shared, 10, 10, &error));
        assert_error(&error, TFDSNAME_ERROR_IO, "it changed");
    }
}

static void a_broken_read_goes_on_where_it_was(G_GNUC_UNUSED void **state)
{
    bucket b = {.breaks_at = 7000, .failures = 2, .code = TFDSNAME_ERROR_TRANSIENT};
    g_autoptr(tn_store) store = store_of(&b, 60, NULL);
    assert_true(read_range(store, 0, SIZE, NULL));
    assert_int_equal(b.opens, 3);
}

static void some_failures_end_at_once(G_GNUC_UNUSED void **state)
{
    static const struct {
        tfdsname_code code;
        double retry_seconds;
        tfdsname_progress_fn *progress;
        tfdsname_code result;
    } cases[] = {{TFDSNAME_ERROR_IO, 60, NULL, TFDSNAME_ERROR_IO},
                 {TFDSNAME_ERROR_TRANSIENT, 0, NULL, TFDSNAME_ERROR_IO},
                 {TFDSNAME_ERROR_TRANSIENT, 60, cancel, TFDSNAME_ERROR_CANCELLED}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bucket b = {.failures = 1, .code = cases[i].code};
        g_autoptr(tn_store) store = store_of(&b, cases[i].retry_seconds, cases[i].progress);
        tfdsname_error *error = NULL;
        assert_false(read_range(store, 0, 10, &error));
        assert_error(&error, cases[i].result, PATH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_read_is_a_small_request),
        cmocka_unit_test(another_version_is_an_error),
        cmocka_unit_test(a_broken_read_goes_on_where_it_was),
        cmocka_unit_test(some_failures_end_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
