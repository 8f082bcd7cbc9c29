/* xz, through liblzma. */
#include <lzma.h>

#include "base/isal.h"
#include "base/library.h"
#include "base/limits.h"
#include "stream/stream.h"

#define FUNCTIONS(F)       \
    F(lzma_stream_decoder) \
    F(lzma_code) F(lzma_end) F(lzma_get_check) F(lzma_check_is_supported) F(lzma_memusage)
TN_LIBRARY(lzma, FUNCTIONS)

enum { PADDING_UNIT = 4 };

typedef struct {
    const lzma_functions *lzma;
    lzma_stream state;
    bool is_inside;   /* a stream */
    unsigned padding; /* the zeros since the last stream, short of a whole unit */
    bool lacked_checksum;
} streams;

static bool starts(const guchar *bytes, size_t length)
{
    static const guchar mark[] = {0xfd, '7', 'z', 'X', 'Z', 0};
    return memcmp(bytes, mark, MIN(length, sizeof mark)) == 0;
}

static bool load(tfdsname_error **error)
{
    return load_lzma(error) != NULL;
}

static void *begin(void)
{
    streams *all = g_new(streams, 1);
    *all = (streams){load_lzma(NULL), LZMA_STREAM_INIT};
    return all;
}

/* liblzma can join streams itself, but then it tells neither where one ends nor each one's check.
 */
static tn_decoded begin_stream(streams *all, tn_window *in)
{
    for (; in->at < in->end && !in->bytes[in->at]; in->at++)
        all->padding = (all->padding + 1) % PADDING_UNIT;
    if (in->at == in->end)
        return all->padding ? TN_MID_STREAM : TN_AT_BOUNDARY;
    if (all->padding || !starts(in->bytes + in->at, in->end - in->at))
        return TN_UNDECODABLE;
    all->is_inside = all->lzma->lzma_stream_decoder(&all->state, TN_MAX_XZ_MEMORY, 0) == LZMA_OK;
    return all->is_inside ? TN_MID_STREAM : TN_OVER_LIMITS;
}

static tn_decoded decode(void *decoder, tn_window *in, tn_window *out)
{
    streams *all = decoder;
    tn_decoded between = all->is_inside ? TN_MID_STREAM : begin_stream(all, in);
    if (!all->is_inside)
        return between;
    all->state.next_in = in->bytes + in->at;
    all->state.avail_in = in->end - in->at;
    all->state.next_out = out->bytes + out->end;
    all->state.avail_out = TN_WINDOW - out->end;
    lzma_ret result = all->lzma->lzma_code(&all->state, LZMA_RUN);
    in->at = in->end - all->state.avail_in;
    out->end = TN_WINDOW - all->state.avail_out;
    if (result == LZMA_OK || result == LZMA_BUF_ERROR)
        return TN_MID_STREAM;
    /* The last is a filter that is newer than the library, in a header whose CRC is right. */
    if (result == LZMA_MEMLIMIT_ERROR || result == LZMA_MEM_ERROR || result == LZMA_OPTIONS_ERROR)
        return TN_OVER_LIMITS;
    if (result != LZMA_STREAM_END)
        return TN_UNDECODABLE;
    lzma_check check = all->lzma->lzma_get_check(&all->state);
    all->lacked_checksum |= check == LZMA_CHECK_NONE || !all->lzma->lzma_check_is_supported(check);
    all->is_inside = false;
    return TN_AT_BOUNDARY;
}

static size_t memory(const void *decoder)
{
    const streams *all = decoder;
    return (size_t)all->lzma->lzma_memusage(&all->state);
}

static void end(void *decoder)
{
    streams *all = decoder;
    all->lzma->lzma_end(&all->state);
    g_free(all);
}

static bool had_checksums(const void *decoder)
{
    return !((const streams *)decoder)->lacked_checksum;
}

/* A stream's footer is a CRC-32, the six bytes that it covers, and "YZ". Padding may follow. */
static tn_ending judge_end(const guchar *bytes, size_t length, uint64_t size)
{
    enum { FOOTER = 12 };
    size_t end = tn_length_without_zeros(bytes, length);
    if (end < FOOTER)
        return TN_END_IS_UNKNOWN;
    const guchar *footer = bytes + end - FOOTER;
    return size % PADDING_UNIT == 0 && memcmp(footer + 10, "YZ", 2) == 0 &&
                   tn_isal_crc32(0, footer + 4, 6) == tn_load(footer, 4)
               ? TN_END_IS_SOUND
               : TN_END_IS_CUT;
}

const tn_codec tn_xz = {
    .extensions = {"xz"},
    .damaged = "the xz stream is damaged",
    .beyond_us = "its xz dictionary is over the limit of 128 MiB, or it has an unknown filter",
    .starts = starts,
    .load = load,
    .begin = begin,
    .judge_end = judge_end,
    .decode = decode,
    .end = end,
    .memory = memory,
    .had_checksums = had_checksums,
    .has_mark = true,
};
