/*
 * MDS shards and LitData chunks: a count, the offset of each example and of the end, and the
 * examples. MDS has JSON between the offsets and the examples.
 */
#include "container/container.h"

enum { NUMBER = 4, HEAD = 2 * NUMBER, RSA_BLOCK = 256 };

static const char cut_in_table[] = "the file ends inside its table of offsets";

static uint64_t end_of_table(const guchar *head)
{
    return HEAD + NUMBER * tn_load(head, NUMBER);
}

/* There is no mark. This only keeps a count such as 35,615 from passing for that of gzip. */
static bool starts(const guchar *bytes, size_t length)
{
    if (length < TN_SNIFFED || !tn_gzip.starts(bytes, length))
        return false;
    uint64_t last = end_of_table(bytes);
    for (size_t at = NUMBER; at < TN_SNIFFED; at += NUMBER) {
        if (tn_load(bytes + at, NUMBER) < last)
            return false;
        last = tn_load(bytes + at, NUMBER);
    }
    return true;
}

/* The counts take nothing from the stream. */
static tn_verdict count_mds(tn_stream *stream)
{
    const guchar *head;
    size_t length = tn_peek(stream, HEAD, &head);
    if (length < HEAD)
        return tn_damage(TN_TRUNCATED, length, cut_in_table);
    if (tn_load(head + NUMBER, NUMBER) < end_of_table(head))
        return tn_damage(TN_CORRUPT, 0, "its count of examples does not fit its first offset");
    return tn_whole(tn_load(head, NUMBER));
}

static tn_verdict count_litdata(tn_stream *stream)
{
    const guchar *head;
    size_t length = tn_peek(stream, RSA_BLOCK + 1, &head);
    if (length < HEAD || tn_load(head + NUMBER, NUMBER) == end_of_table(head))
        return count_mds(stream);
    /* A chunk that is encrypted as a whole is a Fernet token, or one block of RSA. */
    if (tn_starts_with(stream, "gAAAAA") || length == RSA_BLOCK)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return tn_damage(TN_CORRUPT, 0, "its count of examples does not fit its first offset");
}

static tn_verdict verify_table(tn_stream *stream, tn_verdict counted)
{
    if (counted.is != TN_WHOLE)
        return counted;
    uint64_t first = tn_load(tn_next(stream, HEAD) + NUMBER, NUMBER);
    uint64_t end = first;
    const guchar *bytes;
    for (uint64_t i = 0; i < counted.examples; i++) {
        if (!(bytes = tn_next(stream, NUMBER)))
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut_in_table);
        /* Two may be equal, as an example may be empty. */
        if (tn_load(bytes, NUMBER) < end)
            return tn_damage(TN_CORRUPT, stream->offset - NUMBER,
                             "an offset is smaller than the one before it");
        end = tn_load(bytes, NUMBER);
    }
    if (first > stream->offset && tn_peek(stream, 1, &bytes) && *bytes != '{')
        return tn_damage(TN_CORRUPT, stream->offset, "no JSON follows its table of offsets");
    uint64_t size = tn_stream_length(stream);
    if (size < end)
        return tn_damage(TN_TRUNCATED, size, "the file ends before its last example does");
    return size > end ? tn_damage(TN_CORRUPT, end, "bytes follow its last example") : counted;
}

static tn_verdict verify_mds(tn_stream *stream)
{
    return verify_table(stream, count_mds(stream));
}

static tn_verdict verify_litdata(tn_stream *stream)
{
    tn_verdict counted = count_litdata(stream);
    tn_verdict verdict = verify_table(stream, counted);
    /* LitData lets offsets wrap at 4 GiB, which its TokensLoader survives by not reading them. */
    if (counted.is == TN_WHOLE && verdict.is == TN_CORRUPT && tn_stream_length(stream) > UINT32_MAX)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return verdict;
}

static tn_verdict find_tokens(tn_stream *stream, tn_tokens *tokens)
{
    tn_verdict verdict = count_litdata(stream);
    if (verdict.is == TN_WHOLE)
        tokens->start = HEAD + NUMBER * verdict.examples;
    return verdict.is == TN_UNVERIFIED ? tn_damage(TN_UNVERIFIED, 0, "it is encrypted") : verdict;
}

const tn_container tn_mds = {
    .name = "mds",
    .extensions = {"mds"},
    .starts = starts,
    .verify = verify_mds,
    .count = count_mds,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
const tn_container tn_litdata = {
    .name = "litdata",
    .starts = starts,
    .verify = verify_litdata,
    .count = count_litdata,
    .find_tokens = find_tokens,
    .has_listed_tokens = true,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
