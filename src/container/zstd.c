/* Zstandard, through libzstd. */
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "container/codec.h"

static bool starts(const guchar *bytes, size_t length)
{
    /* The second is a skippable frame, with which pzstd starts a file. */
    return memcmp(bytes, "\x28\xb5\x2f\xfd", MIN(length, 4)) == 0 ||
           (length >= 4 && bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0);
}

static void *begin(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, TN_MAX_ZSTD_WINDOW_BITS);
    return context;
}

static tn_decoded decode(void *decoder, tn_window *in, tn_window *out)
{
    if (!decoder)
        return TN_OVER_LIMITS;
    ZSTD_inBuffer from = {in->bytes, in->end, in->at};
    ZSTD_outBuffer to = {out->bytes, TN_WINDOW, out->end};
    size_t result = ZSTD_decompressStream(decoder, &to, &from);
    in->at = from.pos;
    out->end = to.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result ? TN_MID_STREAM : TN_AT_BOUNDARY;
    case ZSTD_error_frameParameter_windowTooLarge:
    case ZSTD_error_memory_allocation:
    case ZSTD_error_dictionary_wrong:
        return TN_OVER_LIMITS;
    default:
        return TN_UNDECODABLE;
    }
}

static void end(void *decoder)
{
    ZSTD_freeDCtx(decoder);
}

const tn_codec tn_zstd = {
    {"zst", "zstd", "tzst"}, "the zstd stream is damaged", starts, begin, decode, end};
