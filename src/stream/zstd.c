/* Zstandard, through libzstd. RFC 8878 has the layout of frames. */
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "stream/stream.h"

enum { MARK = 4, BLOCK_HEADER = 3, CHECKSUM = 4 };
enum { HAS_CHECKSUM = 0x04 };                 /* in the flags of a frame */
enum { RAW, REPEATED, COMPRESSED, RESERVED }; /* the types of block */

static bool starts(const guchar *bytes, size_t length)
{
    /* The second is a skippable frame, with which pzstd starts a file. */
    return memcmp(bytes, "\x28\xb5\x2f\xfd", MIN(length, 4)) == 0 ||
           (length >= 4 && bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0);
}

typedef struct {
    ZSTD_DCtx *context;
    guchar head[MARK + 1]; /* of the current frame: its mark and its flags */
    size_t head_length;
    bool lacked_checksum;
} frames;

/* Making a context takes about as long as decoding a tiny file, so a few small ones are kept. */
enum { LARGEST_SPARE = 3 << 20 };
static _Atomic(ZSTD_DCtx *) spares[4];

static ZSTD_DCtx *take_context(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spares); i++) {
        ZSTD_DCtx *context = atomic_exchange(&spares[i], NULL);
        if (context)
            return context;
    }
    return ZSTD_createDCtx();
}

static void give_back(ZSTD_DCtx *context)
{
    bool is_spare = context && ZSTD_sizeof_DCtx(context) <= LARGEST_SPARE &&
                    !ZSTD_isError(ZSTD_DCtx_reset(context, ZSTD_reset_session_and_parameters));
    for (size_t i = 0; is_spare && context && i < G_N_ELEMENTS(spares); i++)
        context = atomic_exchange(&spares[i], context);
    ZSTD_freeDCtx(context);
}

static void *begin(void)
{
    frames *all = g_new0(frames, 1);
    if ((all->context = take_context()))
        ZSTD_DCtx_setParameter(all->context, ZSTD_d_windowLogMax, TN_MAX_ZSTD_WINDOW_BITS);
    return all;
}

static void raise_limit(void *decoder)
{
    frames *all = decoder;
    if (all->context)
        ZSTD_DCtx_setParameter(all->context, ZSTD_d_windowLogMax, TN_MAX_CHECKED_WINDOW_BITS);
}

/* libzstd's stable interface does not say whether a frame has a checksum. But no call takes bytes
 * of two frames, so the first that it took of each are at hand. */
static void follow_frame(frames *all, const guchar *taken, size_t length, bool is_over)
{
    length = MIN(length, sizeof all->head - all->head_length);
    memcpy(all->head + all->head_length, taken, length);
    all->head_length = is_over ? 0 : all->head_length + length;
    uint64_t mark = tn_load(all->head, MARK);
    if (is_over && (mark & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
        all->lacked_checksum |= mark != ZSTD_MAGICNUMBER || !(all->head[MARK] & HAS_CHECKSUM);
}

static bool had_checksums(const void *decoder)
{
    return !((const frames *)decoder)->lacked_checksum;
}

static tn_decoded decode(void *decoder, tn_window *in, tn_window *out)
{
    frames *all = decoder;
    if (!all->context)
        return TN_OVER_LIMITS;
    ZSTD_inBuffer from = {in->bytes, in->end, in->at};
    ZSTD_outBuffer to = {out->bytes, TN_WINDOW, out->end};
    size_t result = ZSTD_decompressStream(all->context, &to, &from);
    follow_frame(all, in->bytes + in->at, from.pos - in->at, result == 0);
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

static size_t memory(const void *decoder)
{
    return ZSTD_sizeof_DCtx(((const frames *)decoder)->context);
}

static void end(void *decoder)
{
    give_back(((frames *)decoder)->context);
    g_free(decoder);
}

static bool skip(tn_stream *stream, uint64_t count)
{
    return tn_seek(stream, stream->offset + count);
}

/* Moves past what follows the mark of a frame that holds data. */
static tn_decoded skim_frame(tn_stream *stream)
{
    static const uint8_t dictionary_bytes[] = {0, 1, 2, 4}, size_bytes[] = {0, 2, 4, 8};
    const guchar *bytes = tn_next(stream, 1);
    if (!bytes)
        return TN_MID_STREAM;
    guchar flags = *bytes;
    bool has_window = !(flags & 0x20), has_checksum = flags & HAS_CHECKSUM;
    /* A frame without a window states its size, in one byte at least. */
    unsigned size = MAX(size_bytes[flags >> 6], !has_window);
    if (!skip(stream, has_window + dictionary_bytes[flags & 3] + size))
        return TN_MID_STREAM;
    for (bool is_last = false; !is_last;) {
        if (!(bytes = tn_next(stream, BLOCK_HEADER)))
            return TN_MID_STREAM;
        uint64_t header = tn_load(bytes, BLOCK_HEADER);
        uint64_t type = header >> 1 & 3, length = header >> 3;
        is_last = header & 1;
        if (type == RESERVED || length > ZSTD_BLOCKSIZE_MAX)
            return TN_UNDECODABLE;
        if (!skip(stream, type == REPEATED ? 1 : length))
            return TN_MID_STREAM;
    }
    return skip(stream, has_checksum ? CHECKSUM : 0) ? TN_AT_BOUNDARY : TN_MID_STREAM;
}

static tn_decoded skim(tn_stream *stream)
{
    tn_decoded at = TN_AT_BOUNDARY;
    const guchar *bytes;
    for (size_t shown; at == TN_AT_BOUNDARY && (shown = tn_peek(stream, MARK, &bytes));) {
        if (shown < MARK)
            return TN_MID_STREAM;
        if (!starts(bytes, shown))
            return TN_UNDECODABLE;
        tn_take(stream, MARK);
        if (tn_load(bytes, MARK) == ZSTD_MAGICNUMBER)
            at = skim_frame(stream);
        else if (!(bytes = tn_next(stream, 4)) || !skip(stream, tn_load(bytes, 4)))
            at = TN_MID_STREAM;
    }
    return at;
}

const tn_codec tn_zstd = {
    .extensions = {"zst", "zstd", "tzst"},
    .damaged = "the zstd stream is damaged",
    .beyond_us = "its zstd window is over the limit of 128 MiB, or it needs a dictionary",
    .starts = starts,
    .begin = begin,
    .raise_limit = raise_limit,
    .decode = decode,
    .end = end,
    .memory = memory,
    .skim = skim,
    .had_checksums = had_checksums,
    .has_mark = true,
};
