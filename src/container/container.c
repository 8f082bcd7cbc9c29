/* The table of containers, and which of them a name or a file's first bytes stand for. */
#include "container/container.h"

#include "base/extensions.h"
#include "base/path.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

extern const tn_container tn_parquet, tn_array_record, tn_riegeli, tn_tar, tn_arrow, tn_mds,
    tn_litdata, tn_safetensors, tn_gguf, tn_zip, tn_distcp;

/* The first bytes of a file are tried against these in order. */
static const tn_container *const containers[] = {
    &tn_tfrecord,    &tn_tar, &tn_parquet, &tn_array_record, &tn_riegeli, &tn_arrow, &tn_gguf,
    &tn_safetensors, &tn_zip, &tn_jsonl,   &tn_mds,          &tn_litdata, &tn_distcp};
static const tn_codec *const codecs[] = {&tn_gzip, &tn_zstd, &tn_zlib};

static const char ends_too_soon[] = "the compressed stream ends too soon";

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

static bool names_part(const char *extension)
{
    return g_str_has_prefix(extension, "part") && strlen(extension) > 4;
}

/* split counts from aa to yz, and goes on with zaaa. Some of those are better known as the
 * extensions of code and notes. */
static bool is_split_suffix(const char *extension)
{
    static const char *const taken[] = {"db", "js", "md", "pb", "py", "sh", "ts", NULL};
    size_t length = strlen(extension);
    return length == (*extension == 'z' ? 4 : 2) && strspn(extension, LETTERS) == length &&
           !g_strv_contains(taken, extension);
}

/* What split and its like put after the name of an archive: 001, part001, part1of2, partaa or aa.
 */
static bool names_piece(const char *extension)
{
    size_t length = strlen(extension);
    if (tn_extension_roles(extension) || codec_named(extension) || tn_container_named(extension))
        return false;
    return (length && strspn(extension, "0123456789") == length) || is_split_suffix(extension) ||
           names_part(extension);
}

tn_format tn_format_of_path(const char *path)
{
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    tn_format format = {0};
    const char *piece = NULL;
    /* The last extension decides, as x.tfrecord.idx is no TFRecord. Shard numbers don't count. */
    for (char *dot; (dot = strrchr(name, '.')); *dot = '\0') {
        char *word = dot + 1;
        if (!piece && !format.codec && !format.is_opaque && names_piece(word)) {
            piece = word;
            continue;
        }
        size_t length = tn_extension_roles(word) ? strlen(word) : strspn(word, LETTERS "_");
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
        format.is_marked |= (codec && codec->has_mark) || tn_extension_roles(word) & TN_MARKED;
        if (format.container || !(codec || tn_extension_roles(word) & TN_COMPRESSED))
            break;
    }
    /* Record formats are sharded and not split, so x.tfrecord.001 and x.parquet.3 are whole files.
     */
    bool is_shard = piece && g_ascii_isdigit(*piece) && format.container &&
                    format.container->has_examples && format.container != &tn_tar &&
                    format.container != &tn_jsonl;
    bool is_archive =
        format.is_data || format.codec || format.is_opaque || (piece && names_part(piece));
    format.is_piece = piece && !is_shard && is_archive;
    format.is_opaque |= format.is_piece;
    format.is_marked &= !format.is_piece;
    return format;
}

tn_emptiness tn_format_emptiness(const tn_format *format)
{
    return format->is_marked                        ? TN_EMPTY_IS_DAMAGE
           : format->container && !format->is_piece ? format->container->emptiness
                                                    : TN_EMPTY_IS_DOUBTFUL;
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
    if (format->is_marked && tn_starts_blank(stream))
        return tn_damage(TN_CORRUPT, 0, TN_BLANK);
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

/* Compression that we can't decode may still show where it ends. */
static tn_verdict verify_undecoded(tn_stream *stream, bool is_guessed)
{
    const tn_codec *codec = stream->codec;
    if (!codec->skim)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    tn_stream_undecode(stream);
    tn_decoded end = codec->skim(stream);
    if (end == TN_MID_STREAM)
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream), ends_too_soon);
    return end == TN_UNDECODABLE && !is_guessed
               ? tn_damage(TN_CORRUPT, stream->offset, codec->damaged)
               : tn_damage(TN_UNVERIFIED, 0, NULL);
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
    /* Only the first bytes spoke for a compression. They may look so by chance, or start a format
     * that keeps compressed chunks among other things, as a shard of Zarr does. */
    bool is_guessed = !format->codec && !format->container;
    if (is_guessed && stream->flow == TN_GARBLED && (stream->has_trailer || !stream->offset))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (stream->codec && stream->flow == TN_GARBLED)
        return (tn_verdict){TN_CORRUPT, stream->codec->damaged, offset, verdict.examples};
    if (stream->codec && stream->flow == TN_BEYOND_US)
        return verify_undecoded(stream, is_guessed);
    if (stream->flow == TN_CUT && verdict.is != TN_TRUNCATED)
        return (tn_verdict){TN_TRUNCATED,
                            stream->codec ? ends_too_soon : "the file shrank while it was read",
                            offset, verdict.examples};
    return verdict;
}
