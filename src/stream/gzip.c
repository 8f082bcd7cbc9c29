/* gzip and zlib, through ISA-L. */

#include "base/isal.h"
#include "stream/stream.h"

static bool starts_gzip(const guchar *bytes, size_t length)
{
    return memcmp(bytes, "\x1f\x8b\x08", MIN(length, 3)) == 0;
}

static bool starts_zlib(const guchar *bytes, size_t length)
{
    return length >= 2 && (bytes[0] & 0x8f) == 0x08 && !(bytes[1] & 0x20) &&
           (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

static void *begin(void)
{
    struct inflate_state *state = g_new(struct inflate_state, 1);
    tn_isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    return state;
}

static tn_decoded inflate(struct inflate_state *state, tn_window *in, tn_window *out)
{
    state->next_in = in->bytes + in->at;
    state->avail_in = (uint32_t)(in->end - in->at);
    state->next_out = out->bytes + out->end;
    state->avail_out = (uint32_t)(TN_WINDOW - out->end);
    int result = tn_isal_inflate(state);
    in->at = in->end - state->avail_in;
    out->end = TN_WINDOW - state->avail_out;
    return result != ISAL_DECOMP_OK                  ? TN_UNDECODABLE
           : state->block_state == ISAL_BLOCK_FINISH ? TN_AT_BOUNDARY
                                                     : TN_MID_STREAM;
}

static tn_decoded decode_gzip(void *decoder, tn_window *in, tn_window *out)
{
    struct inflate_state *state = decoder;
    if (state->block_state == ISAL_BLOCK_FINISH) {
        /* bsdtar pads what it writes to a pipe with zeros, and gzip and Python pass over those. */
        while (in->at < in->end && !in->bytes[in->at])
            in->at++;
        if (in->at == in->end)
            return TN_AT_BOUNDARY;
        if (!starts_gzip(in->bytes + in->at, in->end - in->at))
            return TN_UNDECODABLE;
        tn_isal_inflate_reset(state);
    }
    state->crc_flag = ISAL_GZIP;
    return inflate(state, in, out);
}

static tn_decoded decode_zlib(void *decoder, tn_window *in, tn_window *out)
{
    struct inflate_state *state = decoder;
    tn_decoded result = inflate(state, in, out);
    /* Nothing may follow. ISA-L keeps what it has read ahead as bits. */
    return result == TN_AT_BOUNDARY && (state->avail_in || state->read_in_length >= 8)
               ? TN_UNDECODABLE
               : result;
}

static size_t memory(G_GNUC_UNUSED const void *decoder)
{
    return sizeof(struct inflate_state);
}

/* A member ends with its inflated size, and deflate shrinks nothing more than 1,032 times. So in a
 * file under 4 MB, other bytes are likely to state too much. Padding only makes the number less. */
static tn_ending judge_gzip_end(const guchar *bytes, size_t length, uint64_t size)
{
    return tn_load(bytes + length - 4, 4) / 1032 > size ? TN_END_IS_CUT : TN_END_IS_UNKNOWN;
}

const tn_codec tn_gzip = {
    .extensions = {"gz", "gzip", "tgz"},
    .damaged = "the gzip stream is damaged",
    .starts = starts_gzip,
    .load = tn_isal_load,
    .begin = begin,
    .judge_end = judge_gzip_end,
    .decode = decode_gzip,
    .memory = memory,
    .end = g_free,
    .has_mark = true,
};

const tn_codec tn_zlib = {
    .extensions = {"z", "zz", "zlib"},
    .damaged = "the zlib stream is damaged",
    .starts = starts_zlib,
    .load = tn_isal_load,
    .begin = begin,
    .decode = decode_zlib,
    .memory = memory,
    .end = g_free,
};
