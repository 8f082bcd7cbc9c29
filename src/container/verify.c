/* Judges a whole file: finds its compression and container, and joins what the two say. */
#include "base/json.h"
#include "base/text.h"
#include "container/container.h"
#include "stream/boundaries.h"
#include "stream/pieces.h"
#include "stream/raised_limit.h"

/* A quick check decodes no more of a file, however short that is. */
enum { MOST_DECODED_QUICKLY = 1 << 20 };

static const char ends_too_soon[] = "the compressed stream ends too soon";

/* The container whose mark the content starts with: `expected`, or any if that is NULL. */
static const tn_container *sniff(tn_stream *stream, const tn_container *expected)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if ((!expected || expected == *row) && (*row)->starts &&
            (*row)->starts(bytes, MIN(length, TN_SNIFFED)))
            return *row;
    }
    return NULL;
}

const tn_container *tn_sniff(tn_stream *stream)
{
    return sniff(stream, NULL);
}

/* Gives false if the name promises a compression that the file does not start with. */
static bool find_codec(tn_stream *stream, const tn_format *format, const tn_codec **found)
{
    *found = NULL;
    /* A length or a count can look like the mark of a compression, so the container decides first.
     */
    if (stream->codec || sniff(stream, format->container))
        return true;
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    /* One file in a thousand starts like a compression that has no mark. */
    bool is_named_unmarked = format->codec && !format->codec->has_mark;
    bool may_be_unmarked =
        is_named_unmarked ||
        (format->container ? format->container->may_hide_compression : !format->is_data);
    for (const tn_codec *const *row = tn_codecs; length && !*found && *row; row++) {
        if ((length >= 4 || format->codec || format->container) &&
            ((*row)->has_mark || may_be_unmarked) && (*row)->starts(bytes, length))
            *found = *row;
    }
    return *found || !format->codec || is_named_unmarked;
}

bool tn_unwrap(tn_stream *stream, const tn_format *format)
{
    const tn_codec *codec;
    bool is_as_named = find_codec(stream, format, &codec);
    if (codec)
        tn_stream_decode(stream, codec);
    return is_as_named;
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

const char *tn_name_impostor(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, TN_SNIFFED, &bytes);
    return length < TN_SNIFFED && tn_is_lfs_pointer((const char *)bytes, length)
               ? "it is a Git LFS pointer, not the data"
               : name_web_page(stream);
}

typedef struct {
    const tn_container *container;
    atomic_uint_least64_t examples;
    atomic_bool lacks_checksums;
} sum_of_pieces;

static bool verify_piece(tn_stream *piece, void *data)
{
    sum_of_pieces *sum = data;
    tn_verdict verdict = sum->container->verify(piece);
    atomic_fetch_add(&sum->examples, verdict.examples);
    if (!verdict.is_checksummed)
        atomic_store(&sum->lacks_checksums, true);
    return verdict.is == TN_WHOLE;
}

static tn_verdict verify_in_pieces(const tn_container *container, tn_stream *stream)
{
    sum_of_pieces sum = {.container = container};
    tn_piecework work = {.find_start = container->find_start, .judge = verify_piece, .data = &sum};
    if (!container->find_start || !tn_read_in_pieces(stream, 0, &work))
        return container->verify(stream);
    return (tn_verdict){TN_WHOLE, .examples = atomic_load(&sum.examples),
                        .is_checksummed = !atomic_load(&sum.lacks_checksums)};
}

/* Whether the two ends that a quick check reads are all of the file. */
static bool is_short(const tn_stream *stream)
{
    return stream->reader.size <= (uint64_t)2 * TN_END_BYTES;
}

static tn_verdict verify_as(const tn_container *container, tn_stream *stream)
{
    if (container->takes_offsets && is_short(stream))
        stream->is_quick = false;
    if (stream->is_quick || !container->takes_offsets)
        return container->verify(stream);
    tn_boundaries boundaries;
    tn_boundaries_begin(&boundaries, stream);
    tn_verdict verdict = verify_in_pieces(container, stream);
    tn_boundaries_end(&boundaries);
    return verdict;
}

/* Sets up the decoding of a file that a quick check can afford to verify in full. */
static bool decode_if_short(tn_stream *stream, const tn_codec *codec)
{
    if (!is_short(stream))
        return false;
    tn_stream_decode(stream, codec);
    bool is_too_long = tn_seek(stream, MOST_DECODED_QUICKLY);
    if (!stream->codec || stream->flow == TN_FAILED)
        return true;
    tn_stream_undecode(stream);
    if (is_too_long)
        return false;
    tn_stream_decode(stream, codec);
    stream->is_quick = false;
    return true;
}

static tn_verdict verify_compressed_end(tn_stream *stream, const tn_codec *codec,
                                        const tn_format *format)
{
    /* A format that we don't know may keep compressed chunks among other things. */
    bool is_named = format->codec || format->container;
    size_t length = (size_t)MIN(stream->reader.size, TN_END_BYTES);
    const guchar *bytes = is_named && codec->judge_end ? tn_peek_end(stream, length) : NULL;
    tn_ending end =
        bytes ? codec->judge_end(bytes, length, stream->reader.size) : TN_END_IS_UNKNOWN;
    if (end == TN_END_IS_CUT)
        return tn_damage(TN_TRUNCATED, stream->reader.size, ends_too_soon);
    return tn_damage(end == TN_END_IS_SOUND ? TN_WHOLE : TN_UNVERIFIED, 0, NULL);
}

static tn_verdict verify_content(tn_stream *stream, tn_format *format)
{
    /* Bare data may start like anything, so its companion decides first. */
    const tn_container *pair =
        stream->companion.path ? tn_container_of_pair(stream->reader.path) : format->container;
    if (pair && pair->pair.format) {
        tn_verdict verdict = pair->verify(stream);
        if (verdict.is != TN_UNVERIFIED || format->container == pair) {
            format->container = pair;
            return verdict;
        }
    }
    bool is_expected = format->container || format->is_data || format->codec;
    const char *web_page = is_expected ? name_web_page(stream) : NULL;
    if (web_page)
        return tn_damage(TN_CORRUPT, 0, web_page);
    if (format->is_marked && tn_starts_blank(stream))
        return tn_damage(TN_CORRUPT, 0, TN_BLANK);
    bool is_plain = !format->is_piece && format->container &&
                    format->container->compresses_inside && sniff(stream, format->container);
    if (format->is_opaque && !is_plain)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    const tn_codec *codec;
    if (!find_codec(stream, format, &codec))
        return tn_damage(TN_CORRUPT, 0, "it is not compressed, as its name says it is");
    if (codec && !stream->is_quick)
        tn_stream_decode(stream, codec);
    else if (codec && !decode_if_short(stream, codec))
        return verify_compressed_end(stream, codec, format);
    if (stream->codec && format->container && (web_page = name_web_page(stream)))
        return tn_damage(TN_CORRUPT, 0, web_page);
    if (!format->container)
        format->container = sniff(stream, NULL);
    bool is_settled = format->container && format->container->shared.is_shown;
    const tn_container *shown = is_expected && !is_settled ? tn_identify(stream, format) : NULL;
    if (shown)
        format->container = shown;
    if (!format->container && format->candidate && format->candidate->shared.is_ours &&
        format->candidate->shared.is_ours(stream))
        format->container = format->candidate;
    if (format->container)
        return verify_as(format->container, stream);
    bool is_compressed = stream->codec && (stream->codec->has_mark || format->codec);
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

static tn_verdict verify_file(tn_stream *stream, tn_format *format)
{
    tn_verdict verdict = verify_content(stream, format);
    if (verdict.is == TN_CORRUPT || (verdict.is == TN_UNVERIFIED && verdict.remedy) ||
        (verdict.is == TN_UNVERIFIED && !format->container))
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
    if (stream->flow == TN_CUT && verdict.is != TN_TRUNCATED)
        return (tn_verdict){TN_TRUNCATED,
                            stream->codec ? ends_too_soon : "the file shrank while it was read",
                            offset, verdict.examples};
    return verdict;
}

static tn_verdict count_codec_checksums(const tn_stream *stream, tn_verdict verdict)
{
    const tn_codec *codec = stream->codec;
    if (verdict.is != TN_WHOLE || stream->flow > TN_ENDED)
        verdict.is_checksummed = false;
    else if (codec && (!codec->had_checksums || codec->had_checksums(stream->decoder)))
        verdict.is_checksummed = true;
    return verdict;
}

tn_verdict tn_verify(tn_stream *stream, tn_format *format)
{
    bool is_quick = stream->is_quick;
    tn_format named = *format;
    tn_verdict verdict = count_codec_checksums(stream, verify_file(stream, format));
    if (stream->flow == TN_BEYOND_US && !is_quick && stream->codec->raise_limit &&
        tn_raise_limit(stream)) {
        *format = named;
        verdict = count_codec_checksums(stream, verify_file(stream, format));
        tn_restore_limit(stream);
    }
    if (stream->flow == TN_BEYOND_US && verdict.is != TN_CORRUPT)
        verdict = verify_undecoded(stream, !format->codec && !format->container);
    stream->is_quick = is_quick;
    verdict.is_checksummed &= !is_quick;
    return verdict;
}
