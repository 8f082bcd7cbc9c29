#include "stream/crc32.h"

#include "base/isal.h"

struct tn_inflater {
    struct inflate_state state;
    guchar plain[TN_WINDOW];
};

bool tn_crc32_stored(tn_stream *stream, uint64_t length, uint32_t *crc)
{
    const guchar *bytes;
    for (size_t shown; length && (shown = tn_peek(stream, 1, &bytes)); length -= shown) {
        shown = (size_t)MIN(shown, length);
        *crc = tn_isal_crc32(*crc, bytes, shown);
        tn_take(stream, shown);
    }
    return !length;
}

tn_inflater *tn_inflater_new(void)
{
    return g_new(tn_inflater, 1);
}

bool tn_crc32_deflated(tn_stream *stream, tn_inflater *inflater, uint64_t length,
                       uint64_t plain_length, uint32_t *crc)
{
    if (!tn_isal_load(stream->error ? NULL : &stream->error)) {
        stream->flow = TN_FAILED;
        return false;
    }
    struct inflate_state *state = &inflater->state;
    tn_isal_inflate_init(state);
    while (state->block_state != ISAL_BLOCK_FINISH) {
        const guchar *bytes;
        size_t shown = tn_peek(stream, length > 0, &bytes);
        shown = (size_t)MIN(shown, length);
        state->next_in = (guchar *)bytes;
        state->avail_in = (uint32_t)shown;
        state->next_out = inflater->plain;
        state->avail_out = TN_WINDOW;
        if (tn_isal_inflate(state) != ISAL_DECOMP_OK)
            return false;
        size_t taken = shown - state->avail_in, given = TN_WINDOW - state->avail_out;
        if (given > plain_length || (!taken && !given && state->block_state != ISAL_BLOCK_FINISH))
            return false;
        *crc = tn_isal_crc32(*crc, inflater->plain, given);
        tn_take(stream, taken);
        length -= taken;
        plain_length -= given;
    }
    return !plain_length && tn_seek(stream, stream->offset + length);
}
