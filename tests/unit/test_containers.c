/*
 * Every file in tests/data/containers: whole, compressed, and cut at every length; at both depths.
 * A line of DIR/expected.txt is a file's name, its examples or -, and the lengths (N or FROM-TO) at
 * which its format can't reveal a cut.
 */
#include <isa-l/crc.h>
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

typedef enum { VERIFY, QUICKLY, COUNT } question;

static tn_verdict judge(tn_format format, const void *bytes, size_t size, question asked)
{
    served file = {bytes, size};
    tfdsname_options options = {
        .storage = {.open = serve_open, .read = serve_read, .close = serve_close, .data = &file}};
    g_autoptr(tn_store) store = tn_store_new(&options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    stream.is_quick = asked == QUICKLY;
    tn_verdict verdict =
        asked == COUNT ? format.container->count(&stream) : tn_verify(&stream, &format);
    assert_null(stream.error);
    return verdict;
}

static void keep_bytes(void *data, const guchar *bytes, size_t length)
{
    g_byte_array_append(data, bytes, (guint)length);
}

static void keep_name(void *data, const char *name, size_t length)
{
    g_string_append_printf(data, "%.*s;", (int)length, name);
}

typedef struct {
    tn_verdict verdict;
    uint64_t transferred;
    char names[1024];
} outcome;

/* It also holds a tap to the file's bytes. */
static outcome judge_fully(tn_format format, const void *bytes, size_t size)
{
    served file = {bytes, size};
    tfdsname_options options = {
        .storage = {.open = serve_open, .read = serve_read, .close = serve_close, .data = &file}};
    g_autoptr(tn_store) store = tn_store_new(&options);
    g_autoptr(GByteArray) tapped = g_byte_array_new();
    g_autoptr(GString) names = g_string_new(NULL);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    stream.tap = keep_bytes;
    stream.tap_data = tapped;
    stream.on_name = keep_name;
    stream.name_data = names;
    outcome found = {tn_verify(&stream, &format)};
    tn_stream_drain(&stream);
    assert_null(stream.error);
    assert_int_equal(tapped->len, size);
    assert_memory_equal(tapped->data, bytes, size);
    found.transferred = stream.transferred;
    g_strlcpy(found.names, names->str, sizeof found.names);
    return found;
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
        tn_verdict verdict = judge(format, bytes, length, VERIFY);
        if (verdict.is != (is_listed(silent, length) ? TN_WHOLE : TN_TRUNCATED))
            fail_msg("%s, cut to %zu bytes: verdict %d (%s)", name, length, verdict.is,
                     verdict.what ? verdict.what : "");
    }
}

/* TFRecord's ends show few cuts, and those of a compression or of Arrow before 0.15 not all. */
static void try_quickly(const char *name, tn_format format, const void *bytes, size_t size,
                        uint64_t examples, char **silent)
{
    bool shows_cuts =
        !format.codec && !format.container->framing && !g_str_has_suffix(name, "/legacy.arrow");
    for (size_t length = 1; length <= size; length++) {
        tn_verdict verdict = judge(format, bytes, length, QUICKLY);
        bool is_sound = length == size || is_listed(silent, length);
        bool is_right = is_sound ? verdict.is <= TN_WHOLE : !shows_cuts || verdict.is > TN_WHOLE;
        if (length == size)
            is_right &= (verdict.is == TN_WHOLE || !shows_cuts) &&
                        (verdict.examples == examples || verdict.examples == TFDSNAME_UNKNOWN);
        if (!is_right)
            fail_msg("%s, quickly, %zu bytes of %zu: verdict %d", name, length, size, verdict.is);
    }
}

static void try_compressed(const char *name, tn_format format, const guchar *bytes, size_t size,
                           uint64_t examples)
{
    g_autoptr(GByteArray) gzip = g_byte_array_new();
    append_deflated(gzip, bytes, (guint)size, IGZIP_GZIP);
    format.codec = &tn_gzip;
    require_whole(name, "in gzip", judge(format, gzip->data, gzip->len, VERIFY), examples);
    tn_verdict full = judge_fully(format, gzip->data, gzip->len).verdict;
    require_whole(name, "in gzip, in full", full, examples);
    assert_true(full.is_checksummed);
    assert_int_equal(judge(format, gzip->data, gzip->len - 1, VERIFY).is, TN_TRUNCATED);

    size_t room = 2 * ZSTD_compressBound(size);
    g_autofree guchar *zstd = g_malloc(room);
    size_t length = ZSTD_compress(zstd, room, bytes, size / 2, 1);
    length += ZSTD_compress(zstd + length, room - length, bytes + size / 2, size - size / 2, 1);
    format.codec = &tn_zstd;
    require_whole(name, "in two zstd frames", judge(format, zstd, length, VERIFY), examples);
    assert_int_equal(judge(format, zstd, length - 1, VERIFY).is, TN_TRUNCATED);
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
    /* Text that is not UTF-8 is no JSON. */
    if (g_str_has_suffix(path, "latin1.jsonl")) {
        assert_true(judge(format, bytes, size, VERIFY).is > TN_WHOLE);
        return;
    }
    require_whole(path, "as it is", judge(format, bytes, size, VERIFY), examples);
    require_whole(path, "in full", judge_fully(format, bytes, size).verdict, examples);
    if (format.container->count && !format.codec)
        require_whole(path, "counted", judge(format, bytes, size, COUNT), examples);
    if (!format.codec)
        try_compressed(path, format, (guchar *)bytes, size, examples);
    try_cuts(path, format, bytes, size, words + 2);
    try_quickly(path, format, bytes, size, examples, words + 2);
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

static GByteArray *load(const char *name)
{
    g_autofree char *path = g_build_filename("tests/data/containers", name, NULL);
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_byte_array_new_take((guchar *)bytes, size);
}

static outcome judge_as(const char *name, const GByteArray *file)
{
    return judge_fully(tn_format_of_path(name), file->data, file->len);
}

static outcome judge_sample(const char *name)
{
    g_autoptr(GByteArray) file = load(name);
    return judge_as(name, file);
}

static void test_checksummed(void **state)
{
    static const struct {
        const char *name;
        bool is_checksummed;
    } rows[] = {{"zip/torch.zip", true},
                {"zip/deflated.npz", true},
                {"zip/descriptors.zip", true},
                {"zip/zip64.zip", true},
                {"zip/empty.zip", true},
                {"zip/no-crcs.zip", false},
                {"zip/bzip2.zip", false},
                {"parquet/indexed.parquet", true},
                {"parquet/crc-v2.parquet", true},
                {"parquet/no-rows.parquet", true},
                {"parquet/groups.parquet", false},
                {"parquet/signed.parquet", false},
                {"parquet/encrypted.parquet", false},
                {"parquet/_metadata", false},
                {"tar/ustar.tar", false},
                {"../written/digits/1.0.0/digits-test.tfrecord-00000-of-00002", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GByteArray) file = load(rows[i].name);
        if (judge_as(rows[i].name, file).verdict.is_checksummed != rows[i].is_checksummed)
            fail_msg("%s", rows[i].name);
    }
}

static void append_frame(GByteArray *to, bool has_checksum)
{
    guchar frame[64];
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, has_checksum);
    g_byte_array_append(to, frame, (guint)ZSTD_compress2(context, frame, sizeof frame, "text", 4));
    ZSTD_freeCCtx(context);
}

static void test_zstd_needs_a_checksum_in_every_frame(void **state)
{
    for (int lacking = 0; lacking <= 3; lacking++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        for (int i = 0; i < 3; i++) {
            append_frame(file, i != lacking);
            g_byte_array_append(file, (const guchar *)"\x50\x2a\x4d\x18\1\0\0\0x", 9);
        }
        tn_verdict verdict = judge_as("x.zst", file).verdict;
        assert_int_equal(verdict.is, TN_WHOLE);
        assert_int_equal(verdict.is_checksummed, lacking == 3);
    }
}

/* Each of these bytes, once changed, is damage that a quick check misses. */
static void require_guarded(const char *name, GByteArray *file, size_t from, size_t count)
{
    for (size_t at = from; at < from + count; at++) {
        file->data[at] ^= 0x10;
        if (judge(tn_format_of_path(name), file->data, file->len, QUICKLY).is != TN_WHOLE ||
            judge_as(name, file).verdict.is != TN_CORRUPT)
            fail_msg("%s, with byte %zu changed", name, at);
        file->data[at] ^= 0x10;
    }
}

static size_t find(const GByteArray *file, const char *bytes, size_t length)
{
    const guchar *found = memmem(file->data, file->len, bytes, length);
    assert_non_null(found);
    return (size_t)(found - file->data);
}

static void test_damage_in_members(void **state)
{
    g_autoptr(GByteArray) stored = load("zip/stored.npz");
    require_guarded("x.npz", stored, 8, 2);  /* the method */
    require_guarded("x.npz", stored, 14, 4); /* the CRC-32 */
    require_guarded("x.npz", stored, find(stored, "b.npy", 5), 5);
    require_guarded("x.npz", stored, find(stored, "\x93NUMPY", 6), 128 + 5 * 8);
    g_autoptr(GByteArray) deflated = load("zip/deflated.npz");
    require_guarded("x.npz", deflated, find(deflated, "PK\1\2", 4) - 60, 50);

    g_autoptr(GByteArray) item = load("zip/torch.zip");
    g_autoptr(GByteArray) items = load("zip/torch.zip");
    g_byte_array_append(items, item->data, item->len);
    assert_true(judge_as("x.distcp", items).verdict.is_checksummed);
    size_t tensor = find(item, "\0\0\x80\x3f", 4);
    require_guarded("x.distcp", items, tensor, 12);
    require_guarded("x.distcp", items, item->len + tensor, 12);
}

static void test_damage_in_pages(void **state)
{
    g_autoptr(GByteArray) checked = load("parquet/indexed.parquet");
    require_guarded("x.parquet", checked, find(checked, "\1\0\0\0a\1\0\0\0b", 10), 15);
    g_autoptr(GByteArray) plain = load("parquet/groups.parquet");
    require_guarded("x.parquet", plain, 4, 1);                                /* a field's number */
    require_guarded("x.parquet", plain, 9, 1);                                /* a page's size */
    require_guarded("x.parquet", plain, find(plain, "\x2c\x15\6", 3) + 2, 1); /* its values */
}

static void append_number(GByteArray *to, uint64_t number, guint size)
{
    number = GUINT64_TO_LE(number);
    g_byte_array_append(to, (const guchar *)&number, size);
}

/* What a local header and an entry have in common, for a member that is named x. */
static void append_shared_fields(GByteArray *to, bool is_deflated, const GByteArray *packed,
                                 const GByteArray *plain)
{
    append_number(to, 20, 4);
    append_number(to, is_deflated ? 8 : 0, 6);
    append_number(to, crc32_gzip_refl(0, plain->data, plain->len), 4);
    append_number(to, packed->len, 4);
    append_number(to, plain->len, 4);
    append_number(to, 1, 4);
}

static void append_archive(GByteArray *to, const GByteArray *plain, bool is_deflated)
{
    g_autoptr(GByteArray) deflated = g_byte_array_new();
    append_deflated(deflated, plain->data, plain->len, IGZIP_DEFLATE);
    const GByteArray *packed = is_deflated ? deflated : plain;
    g_byte_array_append(to, (const guchar *)"PK\3\4", 4);
    append_shared_fields(to, is_deflated, packed, plain);
    g_byte_array_append(g_byte_array_append(to, (const guchar *)"x", 1), packed->data, packed->len);
    g_byte_array_append(to, (const guchar *)"PK\1\2\0\0", 6);
    append_shared_fields(to, is_deflated, packed, plain);
    g_byte_array_append(to, (const guchar[14]){0}, 14);
    g_byte_array_append(to, (const guchar *)"xPK\5\6\0\0\0\0\1\0\1\0", 13);
    append_number(to, 47, 4);
    append_number(to, 31 + packed->len, 6);
}

static void test_large_members_are_fetched_once(void **state)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    for (uint64_t i = 0; i < 300000; i++)
        append_number(plain, i * i * i, 8);
    g_autoptr(GByteArray) file = g_byte_array_new();
    for (int items = 1; items <= 3; items++) {
        append_archive(file, plain, items == 2);
        const char *name = items == 1 ? "x.zip" : "x.distcp";
        outcome found = judge_as(name, file);
        assert_true(found.verdict.is_checksummed);
        assert_in_range(found.transferred, file->len, file->len + file->len / 50);
        require_guarded(name, file, file->len - 5000, 1);
    }
}

static void test_small_files_are_fetched_once(void **state)
{
    g_autoptr(GByteArray) file = load("parquet/wide.parquet");
    assert_int_equal(judge_as("x.parquet", file).transferred, file->len);
}

static void test_names(void **state)
{
    assert_string_equal(judge_sample("parquet/groups.parquet").names, "id\tint64;word\tstring;");
    for (int i = 0; i < 2; i++)
        assert_string_equal(
            judge_sample(i ? "parquet/types.parquet" : "parquet/types-old.parquet").names,
            "u\tuint8;i\tint32;f\tfloat32;s\tstring;b\tbinary[3];d\tdecimal(7,2);"
            "t\ttimestamp[ns];day\tdate;n\tnull;l\tlist<list<int16>>;"
            "m\tmap<string, float64>;a?b\tlist<struct<x: bool, y: time[ms]>>;");
    assert_string_equal(judge_sample("parquet/encrypted.parquet").names, "");
    assert_string_equal(judge_sample("safetensors/odd.safetensors").names,
                        "größe \"层\"\\;none;scalar;");
}

/* SchemaElements in Thrift. Each starts with a type or a repetition, and has a name. */
#define GROUP(repetition, name, children) "\x35" repetition "\x18" name "\x15" children
#define LEAF(type, repetition, name) "\x15" type "\x25" repetition "\x18" name
#define CONVERTED(type) "\x25" type "\0"
#define LIST GROUP("\2", "\1c", "\2") "\x15\6\0"
#define INT(repetition) LEAF("\2", repetition, "\1x") "\0"
#define ROW(count, elements, type)                            \
    {                                                         \
        count, elements, sizeof(elements) - 1, "c\t" type ";" \
    }

static void test_types_of_older_writers(void **state)
{
    static const struct {
        guchar count;
        const char *elements;
        size_t size;
        const char *names;
    } rows[] = {
        ROW(1, LEAF("\x0c", "\0", "\1c") CONVERTED("\0"), "string"),
        ROW(1, LEAF("\4", "\0", "\1c") CONVERTED("\x24"), "int64"),
        ROW(1, LEAF("\2", "\2", "\1c") CONVERTED("\x18"), "uint16"),
        ROW(1, LEAF("\4", "\2", "\1c") CONVERTED("\x14"), "timestamp[us]"),
        ROW(1, LEAF("\2", "\2", "\1c") "\x25\x0a\x15\4\x15\x0e\0", "decimal(7,2)"),
        ROW(1, LEAF("\2", "\4", "\1c") "\0", "list<int32>"),
        ROW(2, LIST INT("\4"), "list<int32>"),
        ROW(3, LIST GROUP("\4", "\3bag", "\2") "\0" INT("\2"), "list<int32>"),
        ROW(3, LIST GROUP("\4", "\5array", "\2") "\0" INT("\0"), "list<struct<x: int32>>"),
        ROW(3, LIST GROUP("\4", "\7c_tuple", "\2") "\0" INT("\0"), "list<struct<x: int32>>"),
        ROW(3, LIST GROUP("\4", "\5array", "\2") "\x15\6\0" INT("\4"), "list<list<int32>>"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        g_byte_array_append(file, (const guchar *)"PAR1\x15\2\x19", 7);
        append_number(file, (rows[i].count + 1U) << 4 | 12, 1);
        g_byte_array_append(file, (const guchar *)"\x48\1r\x15\2", 6); /* the root */
        g_byte_array_append(file, (const guchar *)rows[i].elements, (guint)rows[i].size);
        g_byte_array_append(file, (const guchar *)"\x16\0", 3); /* no rows */
        append_number(file, file->len - 4, 4);
        g_byte_array_append(file, (const guchar *)"PAR1", 4);
        assert_string_equal(judge_as("x.parquet", file).names, rows[i].names);
    }
}

/* Without a postscript to go by, the two depths must still see the same cuts. */
static void test_cuts_in_riegeli(void **state)
{
    g_autoptr(GByteArray) file =
        load("../layouts/array_record/kelp_heath-train.array_record-00001-of-00004");
    tn_format format = tn_format_of_path("x.riegeli");
    for (size_t length = file->len; length > 7; length -= length % 65536 < 200 ? 1 : 7)
        assert_int_equal(judge(format, file->data, length, QUICKLY).is,
                         judge(format, file->data, length, VERIFY).is);
}

static void test_parts(void **state)
{
    for (uint32_t count = 0; count <= 3; count += 3) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        g_byte_array_append(file, (const guchar *)"GGUF\3\0\0\0", 8);
        append_number(file, 0, 8);
        append_number(file, 2, 8);
        for (int i = 0; i < 2; i++) {
            const char *key = i ? "split.count" : "split.no";
            append_number(file, strlen(key), 8);
            g_byte_array_append(file, (const guchar *)key, (guint)strlen(key));
            append_number(file, 2, 4); /* the type of 16 bits */
            append_number(file, i ? count : 1, 2);
        }
        tn_verdict verdict = judge_as("x.gguf", file).verdict;
        assert_int_equal(verdict.is, TN_WHOLE);
        assert_int_equal(verdict.part, count ? 2 : 0);
        assert_int_equal(verdict.parts, count);
    }
}

#define FORMAT(name)                          \
    {                                         \
#name, test_format, NULL, NULL, #name \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {FORMAT(tfrecord),
                                       FORMAT(tar),
                                       FORMAT(jsonl),
                                       FORMAT(zip),
                                       FORMAT(parquet),
                                       FORMAT(array_record),
                                       FORMAT(arrow),
                                       FORMAT(mds),
                                       FORMAT(litdata),
                                       FORMAT(safetensors),
                                       FORMAT(gguf),
                                       cmocka_unit_test(test_checksummed),
                                       cmocka_unit_test(test_zstd_needs_a_checksum_in_every_frame),
                                       cmocka_unit_test(test_damage_in_members),
                                       cmocka_unit_test(test_damage_in_pages),
                                       cmocka_unit_test(test_large_members_are_fetched_once),
                                       cmocka_unit_test(test_small_files_are_fetched_once),
                                       cmocka_unit_test(test_names),
                                       cmocka_unit_test(test_types_of_older_writers),
                                       cmocka_unit_test(test_cuts_in_riegeli),
                                       cmocka_unit_test(test_parts)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
