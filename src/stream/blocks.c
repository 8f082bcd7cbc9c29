#include "stream/blocks.h"

#include <inttypes.h>

#include "base/error.h"
#include "stream/crc32c.h"

enum { MOST_AT_ONCE = 64 }; /* blocks, so that they are summed while still in a core's cache */

void tn_summer_flush(tn_summer *summer)
{
    uint64_t ended =
        summer->at == summer->size ? tn_block_count(summer->at) : summer->at / TN_BLOCK;
    if (summer->count)
        summer->take(summer->data, ended - summer->count, summer->sums, summer->count);
    summer->count = 0;
}

static void end_block(tn_summer *summer)
{
    summer->sums[summer->count++] = summer->crc;
    summer->crc = 0;
    if (summer->count == G_N_ELEMENTS(summer->sums))
        tn_summer_flush(summer);
}

/* How many bytes to sum next, of those from `offset` up to `end`. */
static size_t next_step(const tn_summer *summer, uint64_t offset, uint64_t end)
{
    end = MIN(end, summer->size);
    return offset <= summer->at && summer->at < end
               ? (size_t)MIN(end - summer->at, TN_BLOCK - summer->at % TN_BLOCK)
               : 0;
}

static void advance(tn_summer *summer, size_t step, uint32_t crc)
{
    summer->crc = crc;
    summer->at += step;
    if (summer->at % TN_BLOCK == 0 || summer->at == summer->size)
        end_block(summer);
}

void tn_summer_add(tn_summer *summer, uint64_t offset, const guchar *bytes, size_t length)
{
    for (size_t step; (step = next_step(summer, offset, offset + length));)
        advance(summer, step, tn_crc32c(summer->crc, bytes + (summer->at - offset), step));
}

uint32_t tn_summer_add_to_crc(tn_summer *summer, uint32_t crc, uint64_t offset, const guchar *bytes,
                              size_t length)
{
    size_t done = (size_t)(CLAMP(summer->at, offset, offset + length) - offset);
    crc = done ? tn_crc32c(crc, bytes, done) : crc;
    for (size_t step; (step = next_step(summer, offset, offset + length)); done += step) {
        uint32_t part = tn_crc32c(0, bytes + done, step);
        crc = tn_crc32c_join(crc, part, step);
        advance(summer, step, tn_crc32c_join(summer->crc, part, step));
    }
    return done < length ? tn_crc32c(crc, bytes + done, length - done) : crc;
}

void tn_summer_end(tn_summer *summer)
{
    bool is_inside_block = summer->at != summer->size && summer->at % TN_BLOCK;
    summer->size = summer->at;
    if (is_inside_block)
        end_block(summer);
}

void tn_blocks_init(tn_blocks *blocks, tn_sums sums, uint64_t size, uint64_t offset)
{
    blocks->sums = sums;
    blocks->size = size;
    blocks->offset = offset;
    blocks->held_start = blocks->held_end = 0;
}

static bool fail_changed(const tn_blocks *blocks, const char *path, uint64_t start,
                         tfdsname_error **error)
{
    if (blocks->sums.require_sound && !blocks->sums.require_sound(blocks->sums.data, error))
        return false;
    tn_fail(error, TFDSNAME_ERROR_DAMAGED,
            "%s has changed since it was indexed, between bytes %" PRIu64 " and %" PRIu64, path,
            start, MIN(start + TN_BLOCK, blocks->size));
    return tn_hint(error, TN_HINT_FOR_CHANGED);
}

/* Reads whole blocks, and gives the length of those before the first that has changed; or -1. */
static int64_t read_blocks(const tn_blocks *blocks, tn_reader *reader, uint64_t start, guchar *to,
                           size_t length, tfdsname_error **error)
{
    uint32_t sums[MOST_AT_ONCE];
    if (!blocks->sums.get(blocks->sums.data, start / TN_BLOCK, (size_t)tn_block_count(length), sums,
                          error))
        return -1;
    if (reader->offset != start)
        tn_reader_seek(reader, start);
    int64_t got = tn_reader_read(reader, to, length, error);
    if (got < 0)
        return -1;
    size_t sound = 0;
    for (size_t step; sound < length; sound += step) {
        step = MIN(length - sound, TN_BLOCK);
        if (sound + step > (size_t)got || tn_crc32c(0, to + sound, step) != sums[sound / TN_BLOCK])
            break;
    }
    return sound || fail_changed(blocks, reader->path, start, error) ? (int64_t)sound : -1;
}

int64_t tn_blocks_read(tn_blocks *blocks, tn_reader *reader, guchar *to, size_t length,
                       tfdsname_error **error)
{
    uint64_t at = blocks->offset;
    length = MIN(length, (size_t)MOST_AT_ONCE * TN_BLOCK);
    size_t whole = at + length == blocks->size ? length : length - length % TN_BLOCK;
    if (at < blocks->held_start || at >= blocks->held_end) {
        uint64_t start = at - at % TN_BLOCK;
        bool is_direct = at == start && whole;
        blocks->held_end = blocks->held_start;
        int64_t got = read_blocks(blocks, reader, start, is_direct ? to : blocks->held,
                                  is_direct ? whole : MIN(TN_BLOCK, blocks->size - start), error);
        if (got < 0)
            return -1;
        if (is_direct) {
            blocks->offset += (uint64_t)got;
            return got;
        }
        blocks->held_start = start;
        blocks->held_end = start + (uint64_t)got;
    }
    length = (size_t)MIN(length, blocks->held_end - at);
    memcpy(to, blocks->held + (at - blocks->held_start), length);
    blocks->offset += length;
    return (int64_t)length;
}
