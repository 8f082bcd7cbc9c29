/* The table of containers, and which of them a name or a file's first bytes stand for. */
#include "container/container.h"

#include "base/extensions.h"
#include "base/path.h"
#include "base/text.h"

extern const tn_container tn_parquet, tn_array_record, tn_riegeli, tn_tar, tn_arrow, tn_mds,
    tn_litdata, tn_safetensors, tn_gguf, tn_zip;

/* The first bytes of a file are tried against these in order. */
static const tn_container *const containers[] = {
    &tn_tfrecord, &tn_tar,         &tn_parquet, &tn_array_record, &tn_riegeli, &tn_arrow,
    &tn_gguf,     &tn_safetensors, &tn_zip,     &tn_jsonl,        &tn_mds,     &tn_litdata};
static const tn_codec *const codecs[] = {&tn_gzip, &tn_zstd, &tn_zlib};

const tn_container *tn_container_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        if (tn_equal(containers[i]->name, name) || g_strv_contains(containers[i]->extensions, name))
            return containers[i];
    }
    return NULL;
}

static const tn_codec *codec_named(const char *extension)
{
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++) {
        if (g_strv_contains(codecs[i]->extensions, extension))
            return codecs[i];
    }
    return NULL;
}

/* What split and its like put after the name of an archive: 001, part001, part1of2, partaa or aa.
 */
static bool names_piece(const char *extension)
{
    size_t length = strlen(extension);
    return (length && strspn(extension, "0123456789") == length) ||
           (length == 2 && *extension == 'a') ||
           (g_str_has_prefix(extension, "part") && length > 4 && !tn_extension_roles(extension));
}

tn_format tn_format_of_path(const char *path)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    tn_format format = {0};
    const char *piece = NULL;
    /* The last extension decides, as x.tfrecord.idx is no TFRecord. Shard numbers don't count. */
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        char *word = dot + 1;
        if (!piece && !format.codec && names_piece(word)) {
            piece = word;
            continue;
        }
        size_t length =
            tn_extension_roles(word) ? strlen(word) : strspn(word, "abcdefghijklmnopqrstuvwxyz_");
        if (!length)
            continue;
        word[length - (word[length - 1] == '_')] = '\0';
        const tn_codec *codec = codec_named(word);
        format.codec = format.codec ? format.codec : codec;
        format.container = tn_container_named(word);
        format.may_be_lines = format.codec && tn_equal(word, "json");
        format.is_data =
            format.container || format.may_be_lines || tn_extension_roles(word) & TN_DATA;
        format.is_opaque |= tn_extension_roles(word) & TN_COMPRESSED;
        if (format.container || !(codec || tn_extension_roles(word) & TN_COMPRESSED))
            break;
    }
    /* Record formats are sharded and not split, so x.tfrecord.001 and x.parquet.3 are whole files.
     */
    bool is_shard = piece && g_ascii_isdigit(*piece) && format.container &&
                    format.container->has_examples && format.container != &tn_tar &&
                    format.container != &tn_jsonl;
    bool is_archive =
        format.is_data || format.codec || format.is_opaque || (piece && *piece == 'p');
    format.is_piece = piece && !is_shard && is_archive;
    format.is_opaque |= format.is_piece;
    return format;
}

/* The container whose mark the content starts with: `expected`, or any if that is NULL. */
static const tn_container *sniff(tn_stream *stream, const tn_container *expected)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++) {
        if ((!expected || expected == containers[i]) && containers[i]->starts &&
            containers[i]->starts(bytes, MIN(length, TN_SNIFFED)))
            return containers[i];
    }
    return NULL;
}

bool tn_unwrap(tn_stream *stream, const tn_format *format)
{
    /* A length or a count can look like the mark of a compression, so the container decides first.
     */
    if (sniff(stream, format->container))
        return true;
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    /* One file in a thousand starts like zlib, which only TensorFlow puts around a file
     * unannounced. */
    bool may_be_zlib = format->codec == &tn_zlib || format->container == &tn_tfrecord ||
                       (!format->container && !format->is_data);
    for (size_t i = 0; length && !stream->codec && i < G_N_ELEMENTS(codecs); i++) {
        if ((length >= 4 || format->codec || format->container) &&
            (codecs[i] != &tn_zlib || may_be_zlib) && codecs[i]->starts(bytes, length))
            tn_stream_decode(stream, codecs[i]);
    }
    return stream->codec || !format->codec || format->codec == &tn_zlib;
}

/* What a server sends in place of a file that it refuses. */
static const char *name_web_page(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    length = MIN(length, TN_SNIFFED);
    size_t at = tn_utf8_mark((const char *)bytes, length);
    while (at < length && g_ascii_isspace(bytes[at]))
        at++;
    if (at == length || bytes[at] != '<' || memchr(bytes, 0, length))
        return NULL;
    g_autofree char *text = g_ascii_strdown((const char *)bytes + at, (gssize)(length - at));
    if (strstr(text, "<!doctype html") || strstr(text, "<html") || strstr(text, "<head>"))
        return "it is a web page, such as a sign-in form or an error, and not the data";
    return strstr(text, "<error") ? "it is a server's error message in XML, and not the data"
                                  : NULL;
}

static tn_verdict verify_content(tn_stream *stream, tn_format *format)
{
    bool is_expected = format->container || format->is_data || format->codec;
    const char *web_page = is_expected ? name_web_page(stream) : NULL;
    if (web_page)
        return tn_damage(TN_CORRUPT, 0, web_page);
    /* x.parquet.snappy is plain Parquet, whose pages are compressed. */
    bool is_plain =
        !format->is_piece && format->container == &tn_parquet && sniff(stream, &tn_parquet);
    if (format->is_opaque && !is_plain)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (!tn_unwrap(stream, format))
        return tn_damage(TN_CORRUPT, 0, "it is not compressed, as its name says it is");
    if (stream->codec && format->container && (web_page = name_web_page(stream)))
        return tn_damage(TN_CORRUPT, 0, web_page);
    if (!format->container)
        format->container = sniff(stream, NULL);
    if (!format->container && format->may_be_lines && tn_first_line_is_json(stream))
        format->container = &tn_jsonl;
    if (format->container)
        return format->container->verify(stream);
    bool is_compressed = stream->codec && (stream->codec != &tn_zlib || format->codec);
    return (tn_verdict){is_compressed ? TN_WHOLE : TN_UNVERIFIED, .examples = TFDSNAME_UNKNOWN};
}

tn_verdict tn_verify(tn_stream *stream, tn_format *format)
{
    tn_verdict verdict = verify_content(stream, format);
    if (verdict.is == TN_CORRUPT || (verdict.is == TN_UNVERIFIED && !format->container))
        return verdict;
    if (stream->codec)
        tn_stream_length(stream);
    uint64_t offset = verdict.what || (format->container && format->container->framing)
                          ? verdict.offset
                          : stream->offset;
    if (stream->codec && stream->flow == TN_GARBLED)
        return (tn_verdict){TN_CORRUPT, stream->codec->damaged, offset, verdict.examples};
    if (stream->flow == TN_BEYOND_US)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (stream->flow == TN_CUT && verdict.is != TN_TRUNCATED)
        return (tn_verdict){TN_TRUNCATED,
                            stream->codec ? "the compressed stream ends too soon"
                                          : "the file shrank while it was read",
                            offset, verdict.examples};
    return verdict;
}
