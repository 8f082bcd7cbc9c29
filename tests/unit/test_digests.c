/* Digests against other programs' answers, and the loading of the libraries that compute them. */
#include <bzlib.h>
#include <lzma.h>
#include <openssl/opensslv.h>
#include <sys/wait.h>
#include <unistd.h>
#include <yaml.h>

#include "base/library.h"
#include "stream/crc32c.h"
#include "stream/digest.h"
#include "support.h"

typedef struct {
    memory *files;
    tn_store *store;
    tn_stream stream;
    tn_digests *digests;
} reading;

static void begin(reading *r, size_t size)
{
    g_autofree guchar *bytes = g_malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (guchar)(i % 251);
    r->files = memory_new();
    memory_put(r->files, "mem://b/x", bytes, size);
    r->store = tn_store_new(r->files->options);
    tn_stream_open(&r->stream, r->store, "mem://b/x", size, NULL);
    r->digests = tn_digests_begin(&r->stream);
}

static void clear(reading *r)
{
    tn_digests_free(r->digests);
    tn_stream_close(&r->stream);
    tn_store_free(r->store);
    memory_free(r->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, clear)

static bool computes_md5(tfdsname_error **error)
{
    g_auto(reading) r;
    begin(&r, 0);
    if (!tn_digests_add(r.digests, "md5:", error))
        return false;
    tn_digests_end(r.digests, &r.stream);
    return g_str_equal(tn_digests_hex(r.digests, "md5:"), "d41d8cd98f00b204e9800998ecf8427e");
}

/* OpenSSL starts once in a process, so these tests come first, and each has a process of its own.
 */
static void assert_in_child(void (*body)(void))
{
    assert_int_equal(fflush(NULL), 0);
    pid_t child = fork();
    if (!child) {
        body();
        exit(1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void hash_and_leave(void)
{
    _exit(!computes_md5(NULL));
}

/* Handlers run in reverse order, so one that OpenSSL added would run before ours. */
static void hash_now_and_at_exit(void)
{
    if (atexit(hash_and_leave) || !computes_md5(NULL))
        _exit(1);
}

static void openssl_is_not_shut_down_at_exit(void **state)
{
    assert_in_child(hash_now_and_at_exit);
}

static void hash_in_fips_mode(void)
{
    g_setenv("OPENSSL_CONF", "tests/data/openssl-fips.cnf", true);
    tfdsname_error *error = NULL;
    _exit(computes_md5(&error) || !strstr(tfdsname_error_message(error), "refuses to compute MD5"));
}

static void a_refused_algorithm_is_an_error(void **state)
{
    if (OPENSSL_VERSION_NUMBER < 0x30000000)
        skip();
    assert_in_child(hash_in_fips_mode);
}

static void *hash_on_thread(void *data)
{
    return computes_md5(NULL) ? data : NULL;
}

static void threads_may_load_at_once(void **state)
{
    GThread *threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, hash_on_thread, threads);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_non_null(g_thread_join(threads[i]));
    assert_in_child(hash_and_leave);
}

static void assert_digests_of(size_t size, char **lines)
{
    g_autofree char *prefix = g_strdup_printf("%zu ", size);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, prefix))
            g_ptr_array_add(wanted, *line + strlen(prefix));
    }
    assert_int_equal(wanted->len, 19);
    g_auto(reading) r;
    begin(&r, size);
    for (guint i = 0; i < 2 * wanted->len; i++)
        assert_true(tn_digests_add(r.digests, wanted->pdata[i / 2], NULL));
    /* As a container does, which reads a footer and then a header. */
    const guchar *bytes;
    tn_seek(&r.stream, size / 2);
    tn_peek(&r.stream, 8, &bytes);
    tn_seek(&r.stream, 0);
    tn_peek(&r.stream, 8, &bytes);
    tn_digests_end(r.digests, &r.stream);
    assert_null(r.stream.error);
    for (guint i = 0; i < wanted->len; i++) {
        g_auto(GStrv) parts = g_strsplit(wanted->pdata[i], ":", 2);
        assert_string_equal(tn_digests_hex(r.digests, wanted->pdata[i]), parts[1]);
        assert_int_equal(tn_digest_digits(parts[0]), strlen(parts[1]));
    }
}

static void every_algorithm_agrees_with_other_programs(void **state)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("tests/data/digests.txt", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    assert_digests_of(0, lines);
    assert_digests_of(3, lines);
    assert_digests_of(3000001, lines);
}

static uint32_t crc32c_by_bits(const guchar *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * length; i++)
        crc = crc >> 1 ^ ((crc ^ bytes[i / 8] >> i % 8) & 1 ? 0x82f63b78 : 0);
    return ~crc;
}

static void crc32c_is_the_same_however_it_is_split(void **state)
{
    guchar bytes[600];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (guchar)(i * i / 3);
    uint32_t whole = crc32c_by_bits(bytes, sizeof bytes);
    for (size_t cut = 0; cut <= sizeof bytes; cut++) {
        size_t rest = sizeof bytes - cut;
        uint32_t first = tn_crc32c(0, bytes, cut);
        assert_int_equal(first, crc32c_by_bits(bytes, cut));
        assert_int_equal(tn_crc32c(first, bytes + cut, rest), whole);
        assert_int_equal(tn_crc32c_join(first, tn_crc32c(0, bytes + cut, rest), rest), whole);
    }
    for (uint64_t half = 1; half <= UINT64_MAX / 3; half *= 3)
        assert_int_equal(tn_crc32c_join(tn_crc32c_join(whole, 0, half), 0, half),
                         tn_crc32c_join(whole, 0, 2 * half));
}

static void keep_sums(void *data, uint64_t first, const uint32_t *sums, size_t count)
{
    memcpy((uint32_t *)data + first, sums, count * sizeof *sums);
}

static void one_pass_sums_blocks_and_examples(void **state)
{
    enum { BLOCKS = 5, SIZE = BLOCKS * TN_BLOCK - 7, AHEAD = 5000 };
    guchar bytes[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (guchar)(i * i / 7);
    for (size_t step = 1; step < SIZE; step = 2 * step + step % 3) {
        uint32_t sums[BLOCKS] = {0}, crc = 0;
        tn_summer summer = {keep_sums, sums, .size = SIZE};
        tn_summer_add(&summer, 0, bytes, AHEAD);
        for (size_t at = 0; at < SIZE; at += step)
            crc = tn_summer_add_to_crc(&summer, crc, at, bytes + at, MIN(step, SIZE - at));
        tn_summer_flush(&summer);
        assert_int_equal(crc, tn_crc32c(0, bytes, SIZE));
        for (size_t at = 0; at < SIZE; at += TN_BLOCK)
            assert_int_equal(sums[at / TN_BLOCK],
                             tn_crc32c(0, bytes + at, MIN(TN_BLOCK, SIZE - at)));
    }
}

static void an_unknown_algorithm_is_an_error(void **state)
{
    assert_int_equal(tn_digest_digits("") + tn_digest_digits("sha") + tn_digest_digits("md55"), 0);
    g_auto(reading) r;
    begin(&r, 3);
    tfdsname_error *error = NULL;
    assert_false(tn_digests_add(r.digests, "md4:00", &error));
    assert_error(&error, TFDSNAME_ERROR_METADATA, "md4");
    tn_digests_end(r.digests, &r.stream);
    assert_null(tn_digests_hex(r.digests, "md4:"));
    assert_null(tn_digests_hex(r.digests, "md5:"));
}

static void an_absent_library_or_function_is_named(void **state)
{
    extern const tn_library tn_library_xxhash;
    const tn_library absent = {.soname = "libtfdsname-absent.so.7", .name = "libtfdsname-absent"};
    const char *const names[] = {"XXH32", "XXH_absent", NULL};
    _Atomic(void *) loaded = NULL;
    tfdsname_error *error = NULL;
    assert_null(tn_library_load(&absent, names, &loaded, &error));
    assert_string_equal(tfdsname_error_hint(error),
                        "install the package that has libtfdsname-absent.so.7");
    assert_error(&error, TFDSNAME_ERROR_IO, "can't load libtfdsname-absent");
    assert_null(tn_library_load(&tn_library_xxhash, names, &loaded, &error));
    assert_error(&error, TFDSNAME_ERROR_IO, "XXH_absent");
    assert_null(atomic_load(&loaded));
}

#define YAML_FUNCTIONS(F) F(yaml_get_version_string)
#define LZMA_FUNCTIONS(F) F(lzma_version_string)
#define BZ2_FUNCTIONS(F) F(BZ2_bzlibVersion)
TN_LIBRARY(yaml, YAML_FUNCTIONS)
TN_LIBRARY(lzma, LZMA_FUNCTIONS)
TN_LIBRARY(bz2, BZ2_FUNCTIONS)

static void the_other_rows_load(void **state)
{
    assert_true(g_str_has_prefix(load_yaml(NULL)->yaml_get_version_string(), "0."));
    assert_string_equal(load_lzma(NULL)->lzma_version_string(), LZMA_VERSION_STRING);
    assert_true(g_str_has_prefix(load_bz2(NULL)->BZ2_bzlibVersion(), "1."));
    assert_ptr_equal(load_yaml(NULL), load_yaml(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openssl_is_not_shut_down_at_exit),
        cmocka_unit_test(a_refused_algorithm_is_an_error),
        cmocka_unit_test(threads_may_load_at_once),
        cmocka_unit_test(every_algorithm_agrees_with_other_programs),
        cmocka_unit_test(crc32c_is_the_same_however_it_is_split),
        cmocka_unit_test(one_pass_sums_blocks_and_examples),
        cmocka_unit_test(an_unknown_algorithm_is_an_error),
        cmocka_unit_test(an_absent_library_or_function_is_named),
        cmocka_unit_test(the_other_rows_load),
    };
    return cmocka_run_group_tests_name("digests", tests, NULL, NULL);
}
