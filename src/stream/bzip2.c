/* bzip2, through libbz2. Every block has a CRC, and none needs more than 4 MB to decode. */
#include <bzlib.h>

#include "base/library.h"
#include "stream/codec.h"

#define FUNCTIONS(F) F(BZ2_bzDecompressInit) F(BZ2_bzDecompress) F(BZ2_bzDecompressEnd)
TN_LIBRARY(bz2, FUNCTIONS)

typedef struct {
    const bz2_functions *bz2;
    bz_stream state;
    bool is_inside; /* a stream. pbzip2 writes one for each block */
} streams;

/* Text may start with the first four bytes, so the mark of a block, or of the end, must follow. */
static bool starts(const guchar *bytes, size_t length)
{
    enum { LEVEL = 3, BLOCK = 4, MARK = 6 };
    if (memcmp(bytes, "BZh", MIN(length, LEVEL)) != 0 ||
        (length > LEVEL && (bytes[LEVEL] < '1' || bytes[LEVEL] > '9')))
        return false;
    return length <= BLOCK || memcmp(bytes + BLOCK, "1AY&SY", MIN(length - BLOCK, MARK)) == 0 ||
           memcmp(bytes + BLOCK, "\x17\x72\x45\x38\x50\x90", MIN(length - BLOCK, MARK)) == 0;
}

static bool load(tfdsname_error **error)
{
    return load_bz2(error) != NULL;
}

static void *begin(void)
{
    streams *all = g_new0(streams, 1);
    all->bz2 = load_bz2(NULL);
    return all;
}

static void end_stream(streams *all)
{
    if (all->is_inside)
        all->bz2->BZ2_bzDecompressEnd(&all->state);
    all->is_inside = false;
}

static tn_decoded decode(void *decoder, tn_window *in, tn_window *out)
{
    streams *all = decoder;
    if (!all->is_inside) {
        /* bsdtar pads what it writes to a pipe with zeros, and bzip2 and Python pass over those. */
        while (in->at < in->end && !in->bytes[in->at])
            in->at++;
        if (in->at == in->end)
            return TN_AT_BOUNDARY;
        if (!(all->is_inside = all->bz2->BZ2_bzDecompressInit(&all->state, 0, 0) == BZ_OK))
            return TN_OVER_LIMITS;
    }
    all->state.next_in = (char *)in->bytes + in->at;
    all->state.avail_in = (unsigned)(in->end - in->at);
    all->state.next_out = (char *)out->bytes + out->end;
    all->state.avail_out = (unsigned)(TN_WINDOW - out->end);
    int result = all->bz2->BZ2_bzDecompress(&all->state);
    in->at = in->end - all->state.avail_in;
    out->end = TN_WINDOW - all->state.avail_out;
    if (result == BZ_OK)
        return TN_MID_STREAM;
    end_stream(all);
    return result == BZ_STREAM_END  ? TN_AT_BOUNDARY
           : result == BZ_MEM_ERROR ? TN_OVER_LIMITS
                                    : TN_UNDECODABLE;
}

/* For the largest blocks, by bzip2(1). */
static size_t memory(G_GNUC_UNUSED const void *decoder)
{
    return 3700000;
}

static void end(void *decoder)
{
    end_stream(decoder);
    g_free(decoder);
}

/* A stream ends with a mark and a CRC, which may start at any bit. Only zeros follow those. */
static tn_ending judge_end(const guchar *bytes, size_t length, G_GNUC_UNUSED uint64_t size)
{
    enum { SEARCHED = 11, MARK_BITS = 48, CRC_BITS = 32 };
    size_t end = tn_length_without_zeros(bytes, length);
    if (end < SEARCHED)
        return TN_END_IS_UNKNOWN;
    uint64_t latest = 0;
    for (size_t bit = 8 * (end - SEARCHED); bit < 8 * (end + 1) && bit + CRC_BITS < 8 * length;
         bit++) {
        latest = latest << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1U);
        if ((latest & ((UINT64_C(1) << MARK_BITS) - 1)) == UINT64_C(0x177245385090))
            return TN_END_IS_SOUND;
    }
    return TN_END_IS_CUT;
}

const tn_codec tn_bzip2 = {
    .extensions = {"bz2"},
    .damaged = "the bzip2 stream is damaged",
    .beyond_us = "its bzip2 block is over the limit of this process's memory",
    .starts = starts,
    .load = load,
    .begin = begin,
    .judge_end = judge_end,
    .decode = decode,
    .end = end,
    .memory = memory,
    .has_mark = true,
};
