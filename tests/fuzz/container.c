/* Input: a file of the container that FUZZ_TARGET names. For "sniff", a file without a name; for
 * the extension of a compression, a file in that. */
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "container/container.h"
#include "support.h"

/* A few bytes of zstd can stand for more than a run has time to read. */
enum { MOST_CONTENT = 1 << 20 };

enum { MOST_ROWS = 4096 }; /* as an array of empty rows can have any number */

typedef enum { VERIFY, VERIFY_TAPPED, VERIFY_QUICKLY, COUNT, READ, MEASURE } question;

typedef struct {
    tn_verdict verdict;
    const tn_container *container;
    bool was_compressed;
    bool is_too_long;
} answer;

static void require_sound_parts(const tn_example *example)
{
    for (size_t i = 0; i < tn_part_count(example); i++) {
        const tn_named_part *part = tn_part_at(example, i);
        size_t room = part->is_in_texts ? example->texts.length : example->length;
        REQUIRE(part->at <= room && part->length <= room - part->at);
        REQUIRE(memchr(example->texts.bytes + part->name, 0, example->texts.length - part->name));
    }
}

/* Reads the examples, passing over every third, and gives the last verdict with their count. Each
 * must be the same when it is read from its own bytes alone, as it is with stored offsets. */
static tn_verdict read_all(tn_stream *stream, const tn_container *container, const guchar *content)
{
    for (uint64_t count = 0;; count++) {
        g_auto(tn_example) example = {0};
        g_auto(tn_example) alone = {0};
        uint64_t start = stream->offset;
        tn_verdict verdict = container->next(stream, count % 3 == 2 ? NULL : &example);
        if (verdict.is != TN_WHOLE || !verdict.examples)
            return (tn_verdict){verdict.is, verdict.what, 0, count};
        if (count % 3 == 2)
            continue;
        require_sound_parts(&example);
        tn_stream excerpt = tn_excerpt(content + start, stream->offset - start, start);
        verdict = container->next(&excerpt, &alone);
        REQUIRE(verdict.is == TN_WHOLE && verdict.examples && excerpt.offset == stream->offset);
        REQUIRE(alone.length == example.length && alone.parts.length == example.parts.length);
        REQUIRE(!alone.length || memcmp(alone.bytes, example.bytes, alone.length) == 0);
    }
}

/* Whatever a table says, it must lead only to bytes of the file. */
static tn_verdict read_by_table(tn_stream *stream, const tn_container *container,
                                const guchar *content, size_t size)
{
    g_auto(tn_table) table = {0};
    tn_verdict verdict = container->read_table(stream, &table);
    for (uint64_t i = verdict.is == TN_WHOLE ? MIN(table.count, MOST_ROWS) : 0; i-- > 0;) {
        uint64_t start = table.start + i * table.stride, end = start + table.stride;
        if (container->locate && container->locate(&table, i, &start, &end).is != TN_WHOLE)
            continue;
        REQUIRE(start <= end && end <= size);
        g_auto(tn_example) example = {.length = end - start};
        example.bytes =
            tn_read_at(stream, start, example.length, &example.spill, &example.is_out_of_memory);
        REQUIRE(example.bytes && memcmp(example.bytes, content + start, example.length) == 0);
        if (container->name_parts && container->name_parts(&table, &example).is == TN_WHOLE)
            require_sound_parts(&example);
    }
    return verdict;
}

static void keep_bytes(void *data, const guchar *bytes, size_t length)
{
    g_byte_array_append(data, bytes, (guint)length);
}

static void keep_name(void *data, const char *name, size_t length)
{
    keep_bytes(data, (const guchar *)name, length);
}

/* However a container moves through a file, a tap must get exactly its bytes. */
static tn_verdict verify_tapped(tn_stream *stream, tn_format *format, const void *bytes,
                                size_t size)
{
    g_autoptr(GByteArray) tapped = g_byte_array_new();
    g_autoptr(GByteArray) names = g_byte_array_new();
    stream->tap = keep_bytes;
    stream->tap_data = tapped;
    stream->on_name = keep_name;
    stream->name_data = names;
    tn_verdict verdict = tn_verify(stream, format);
    tn_stream_drain(stream);
    REQUIRE(tapped->len == size && memcmp(tapped->data, bytes, size) == 0);
    REQUIRE(!names->len || format->container->names != TN_NO_NAMES);
    return verdict;
}

static answer ask(question asked, tn_format format, const void *bytes, size_t size)
{
    g_autoptr(memory) files = memory_new();
    memory_put(files, "mem://b/x", bytes, size);
    g_autoptr(tn_store) store = tn_store_new(files->options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    stream.is_quick = asked == VERIFY_QUICKLY;
    if (asked == MEASURE) {
        tn_stream_decode(&stream, format.codec);
        return (answer){.is_too_long = tn_seek(&stream, MOST_CONTENT)};
    }
    if (asked == READ)
        return (answer){format.container->next
                            ? read_all(&stream, format.container, bytes)
                            : read_by_table(&stream, format.container, bytes, size)};
    tn_verdict verdict = asked == COUNT           ? format.container->count(&stream)
                         : asked == VERIFY_TAPPED ? verify_tapped(&stream, &format, bytes, size)
                                                  : tn_verify(&stream, &format);
    REQUIRE(!verdict.is_checksummed || verdict.is == TN_WHOLE);
    REQUIRE(!stream.error && stream.flow != TN_FAILED);
    if (verdict.is == TN_TRUNCATED || verdict.is == TN_CORRUPT)
        require_printable(verdict.what);
    if (!format.container || !format.container->has_examples)
        REQUIRE(verdict.examples == TFDSNAME_UNKNOWN);
    /* zstd that is only skimmed leaves the stream without its codec. */
    return (answer){verdict, format.container,
                    stream.codec || (size >= 4 && tn_zstd.starts(bytes, size))};
}

static void require_same(tn_verdict a, tn_verdict b)
{
    if (a.is != b.is || a.examples != b.examples)
        broken(__FILE__, __LINE__, "the verdicts and counts are equal", a.what, b.what);
}

static void append_zstd(GByteArray *to, const uint8_t *data, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    g_autofree uint8_t *frame = g_malloc(room);
    g_byte_array_append(to, frame, (guint)ZSTD_compress(frame, room, data, size, 1));
}

static void try_wrapped(tn_format format, const tn_codec *codec, answer plain, const uint8_t *data,
                        size_t size)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    if (codec == &tn_gzip) {
        append_deflated(file, data, size, IGZIP_GZIP);
    } else {
        append_zstd(file, data, size / 2);
        append_zstd(file, data + size / 2, size - size / 2);
    }
    answer wrapped = ask(VERIFY, format, file->data, file->len);
    REQUIRE(wrapped.container == plain.container);
    require_same(wrapped.verdict, plain.container ? plain.verdict : tn_whole(TFDSNAME_UNKNOWN));
    if (wrapped.verdict.is == TN_WHOLE)
        REQUIRE(ask(VERIFY, format, file->data, file->len - 1).verdict.is == TN_TRUNCATED);
}

static void try_as(const tn_container *container, const uint8_t *data, size_t size)
{
    tn_format format = {container, .is_data = container != NULL};
    answer plain = ask(VERIFY, format, data, size);
    require_same(ask(VERIFY_TAPPED, format, data, size).verdict, plain.verdict);
    /* A quick check raises no alarm for a whole file, and gives no wrong count. */
    tn_verdict quick = ask(VERIFY_QUICKLY, format, data, size).verdict;
    if (plain.verdict.is == TN_WHOLE)
        REQUIRE(quick.is <= TN_WHOLE &&
                (quick.examples == TFDSNAME_UNKNOWN || quick.examples == plain.verdict.examples));
    /* Only one compression is undone, and web pages are looked for outside it. */
    if (plain.was_compressed || (plain.verdict.what && strstr(plain.verdict.what, "not the data")))
        return;
    /* A distributed checkpoint's items are not followed inside a compression. */
    if (container == tn_container_named("distcp"))
        return;
    try_wrapped(format, &tn_gzip, plain, data, size);
    if (!container)
        try_wrapped(format, &tn_zstd, plain, data, size);
    if (plain.container && plain.container->next) {
        tn_verdict read = ask(READ, (tn_format){plain.container}, data, size).verdict;
        /* A whole file may hold an example that can't be given, such as a sparse member. */
        if (plain.verdict.is == TN_WHOLE && !(read.is == TN_UNVERIFIED && read.what))
            require_same(read, plain.verdict);
    }
    if (plain.container && plain.container->read_table) {
        tn_verdict read = ask(READ, (tn_format){plain.container}, data, size).verdict;
        if (plain.verdict.is == TN_WHOLE && read.is == TN_WHOLE)
            require_same(read, plain.verdict);
    }
    if (plain.container && plain.container->count) {
        tn_verdict counted = ask(COUNT, (tn_format){plain.container}, data, size).verdict;
        if (plain.verdict.is == TN_WHOLE)
            require_same(counted, plain.verdict);
    }
}

static void try_compressions(const uint8_t *data, size_t size)
{
    ask(VERIFY, tn_format_of_path("x.json.gz"), data, size);
    /* An empty frame with a window of 4 GiB, after which frames are skimmed and not decoded. */
    static const uint8_t long_frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, 22 << 3, 1, 0, 0};
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, long_frame, sizeof long_frame);
    tn_format format = tn_format_of_path("x.zst");
    append_zstd(file, data, size);
    REQUIRE(ask(VERIFY, format, file->data, file->len).verdict.is == TN_UNVERIFIED);
    REQUIRE(ask(VERIFY, format, file->data, file->len - 1).verdict.is == TN_TRUNCATED);
    /* The input as the rest of a frame. */
    g_byte_array_append(g_byte_array_append(file, long_frame, 4), data, (guint)size);
    REQUIRE(ask(VERIFY, format, file->data, file->len).verdict.is != TN_WHOLE);
}

static void try_tokens(const tn_container *container, const uint8_t *data, size_t size)
{
    /* For a pair, the input is the companion, and its last byte gives the other's size. */
    static const uint8_t zeros[UINT8_MAX + 1];
    bool is_pair = container->pair.format != NULL;
    size_t own_size = is_pair ? data[size - 1] : size;
    g_autoptr(memory) files = memory_new();
    memory_put(files, "mem://b/x", is_pair ? zeros : data, own_size);
    memory_put(files, "mem://b/y", data, size - 1);
    g_autoptr(tn_store) store = tn_store_new(files->options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", own_size, NULL);
    stream.companion = (tn_companion){"mem://b/y", size - 1};
    tn_tokens tokens;
    if (container->find_tokens(&stream, &tokens).is != TN_WHOLE)
        return;
    REQUIRE(tokens.start + tokens.count * tokens.dtype->size <= own_size);
    REQUIRE(tn_seek(&stream, 0) && container->verify(&stream).is == TN_WHOLE);
    stream.is_quick = true;
    REQUIRE(tn_seek(&stream, 0) && container->verify(&stream).is == TN_WHOLE);
    stream.is_quick = false;
    if (is_pair)
        REQUIRE(tn_seek(&stream, 0) &&
                read_by_table(&stream, container, zeros, own_size).is == TN_WHOLE);
}

/* Two whole files end to end are one whole file, and a byte less is none. */
static void try_codec(tn_format format, const uint8_t *data, size_t size)
{
    if (!format.codec->starts(data, size) || ask(VERIFY, format, data, size).verdict.is != TN_WHOLE)
        return;
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(g_byte_array_append(file, data, (guint)size), data, (guint)size);
    REQUIRE(ask(VERIFY, format, file->data, file->len).verdict.is == TN_WHOLE);
    if (data[size - 1])
        REQUIRE(ask(VERIFY, format, file->data, file->len - 1).verdict.is != TN_WHOLE);
}

static bool is_too_long(const uint8_t *data, size_t size)
{
    for (const tn_codec *const *row = tn_codecs; *row; row++) {
        if ((*row)->starts(data, size) &&
            ask(MEASURE, (tn_format){.codec = *row}, data, size).is_too_long)
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = g_getenv("FUZZ_TARGET");
    const tn_container *container = target ? tn_container_named(target) : NULL;
    g_autofree char *name = g_strconcat("x.jsonl.", target, NULL);
    tn_format packed = {.codec = tn_format_of_path(name).codec};
    if (!container && !packed.codec && g_strcmp0(target, "sniff") != 0)
        broken(__FILE__, __LINE__, "FUZZ_TARGET is a container, a compression or sniff", target,
               "");
    if (!size || is_too_long(data, size))
        return 0;
    if (packed.codec) {
        try_codec(packed, data, size);
        return 0;
    }
    if (container && container->find_tokens && !container->has_listed_tokens)
        try_tokens(container, data, size);
    if (container && container->pair.format) {
        try_as(container->pair.format, data, MAX(size - 1, 1));
        return 0;
    }
    try_as(container, data, size);
    if (!container)
        try_compressions(data, size);
    else if (container == tn_container_named("mds"))
        try_as(tn_container_named("litdata"), data, size);
    else if (container == tn_container_named("array_record"))
        try_as(tn_container_named("riegeli"), data, size);
    return 0;
}
