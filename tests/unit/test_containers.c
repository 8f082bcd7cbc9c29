/*
 * Every file in tests/data/containers: whole, compressed, and cut at every length.
 * A line of DIR/expected.txt is a file's name, its examples or -, and the lengths (N or FROM-TO) at
 * which its format can't reveal a cut.
 */
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "container/container.h"
#include "support.h"

typedef struct {
    const guchar *bytes;
    size_t size;
    size_t at;
} served;

static void *serve_open(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    ((served *)data)->at = (size_t)offset;
    return data;
}

static int64_t serve_read(void *data, void *stream, void *buffer, size_t size,
                          tfdsname_error **error)
{
    served *file = data;
    size = MIN(size, file->size - file->at);
    memcpy(buffer, file->bytes + file->at, size);
    file->at += size;
    return (int64_t)size;
}

static void serve_close(void *data, void *stream)
{
}

static tn_verdict judge(tn_format format, const void *bytes, size_t size, bool count_only)
{
    served file = {bytes, size};
    tfdsname_options options = {
        .storage = {NULL, serve_open, serve_read, serve_close, NULL, &file}};
    g_autoptr(tn_store) store = tn_store_new(&options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    tn_verdict verdict =
        count_only ? format.container->count(&stream) : tn_verify(&stream, &format);
    assert_null(stream.error);
    return verdict;
}

static void require_whole(const char *name, const char *how, tn_verdict verdict, uint64_t examples)
{
    if (verdict.is != TN_WHOLE || verdict.examples != examples)
        fail_msg("%s, %s: verdict %d (%s) with %lld examples", name, how, verdict.is,
                 verdict.what ? verdict.what : "", (long long)verdict.examples);
}

static bool is_listed(char **lengths, size_t length)
{
    for (; *lengths; lengths++) {
        char *end;
        uint64_t from = g_ascii_strtoull(*lengths, &end, 10);
        if (length >= from && length <= (*end ? g_ascii_strtoull(end + 1, NULL, 10) : from))
            return true;
    }
    return false;
}

static void try_cuts(const char *name, tn_format format, const void *bytes, size_t size,
                     char **silent)
{
    for (size_t length = 1; length < size; length++) {
        tn_verdict verdict = judge(format, bytes, length, false);
        if (verdict.is != (is_listed(silent, length) ? TN_WHOLE : TN_TRUNCATED))
            fail_msg("%s, cut to %zu bytes: verdict %d (%s)", name, length, verdict.is,
                     verdict.what ? verdict.what : "");
    }
}

static void try_compressed(const char *name, tn_format format, const guchar *bytes, size_t size,
                           uint64_t examples)
{
    g_autoptr(GByteArray) gzip = g_byte_array_new();
    append_deflated(gzip, bytes, (guint)size, IGZIP_GZIP);
    format.codec = &tn_gzip;
    require_whole(name, "in gzip", judge(format, gzip->data, gzip->len, false), examples);
    assert_int_equal(judge(format, gzip->data, gzip->len - 1, false).is, TN_TRUNCATED);

    size_t room = 2 * ZSTD_compressBound(size);
    g_autofree guchar *zstd = g_malloc(room);
    size_t length = ZSTD_compress(zstd, room, bytes, size / 2, 1);
    length += ZSTD_compress(zstd + length, room - length, bytes + size / 2, size - size / 2, 1);
    format.codec = &tn_zstd;
    require_whole(name, "in two zstd frames", judge(format, zstd, length, false), examples);
    assert_int_equal(judge(format, zstd, length - 1, false).is, TN_TRUNCATED);
}

static void try_file(const char *dir, char **words)
{
    g_autofree char *path = g_build_filename(dir, words[0], NULL);
    g_autofree char *bytes = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    uint64_t examples = *words[1] == '-' ? TFDSNAME_UNKNOWN : g_ascii_strtoull(words[1], NULL, 10);
    tn_format format = tn_format_of_path(path);
    format.container = tn_container_named(strrchr(dir, '/') + 1);
    require_whole(path, "as it is", judge(format, bytes, size, false), examples);
    if (format.container->count && !format.codec)
        require_whole(path, "counted", judge(format, bytes, size, true), examples);
    if (!format.codec)
        try_compressed(path, format, (guchar *)bytes, size, examples);
    try_cuts(path, format, bytes, size, words + 2);
}

static void test_format(void **state)
{
    g_autofree char *dir = g_build_filename("tests/data/containers", (char *)*state, NULL);
    g_autofree char *list = g_build_filename(dir, "expected.txt", NULL);
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(list, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    assert_non_null(*lines);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        try_file(dir, words);
    }
}

#define FORMAT(name)                          \
    {                                         \
#name, test_format, NULL, NULL, #name \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {FORMAT(tfrecord),    FORMAT(tar),     FORMAT(jsonl),
                                       FORMAT(zip),         FORMAT(parquet), FORMAT(array_record),
                                       FORMAT(arrow),       FORMAT(mds),     FORMAT(litdata),
                                       FORMAT(safetensors), FORMAT(gguf)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
