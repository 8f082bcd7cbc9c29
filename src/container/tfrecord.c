/* A TFRecord file: raw, or as a whole in gzip or zlib. */
#include <isa-l/igzip_lib.h>

#include "base/number.h"
#include "check/reading.h"
#include "check/records.h"

/* ISA-L 2.30 loses track of a gzip header that spans two inputs, so each starts well filled. */
enum { ROOM_FOR_HEADER = 4096 };

typedef enum { RAW, GZIP, ZLIB } wrapping;
typedef enum { STREAM_WHOLE, STREAM_CUT, STREAM_BAD } stream_end;

static wrapping wrapping_of(const unsigned char *start, size_t size)
{
    /* A record's length can look like either magic, so its checksum decides first. */
    if (size < 2 || (size >= TN_RECORD_HEADER && tn_record_header_is_sound(start)))
        return RAW;
    if (start[0] == 0x1f && start[1] == 0x8b)
        return GZIP;
    return (start[0] & 0x8f) == 0x08 && !(start[1] & 0x20) && (start[0] << 8 | start[1]) % 31 == 0
               ? ZLIB
               : RAW;
}

static bool refill(tn_reading *scan, struct inflate_state *state)
{
    bool more = tn_read_more(scan, state->avail_in);
    state->next_in = scan->buffer;
    state->avail_in = (uint32_t)scan->filled;
    return more;
}

/* Inflates one gzip member or zlib stream. It stops early at a bad record. */
static stream_end inflate_member(tn_reading *scan, struct inflate_state *state, unsigned char *out,
                                 tn_records *records)
{
    do {
        state->next_out = out;
        state->avail_out = TN_READ_BUFFER;
        int result = isal_inflate(state);
        if (!tn_records_feed(records, out, TN_READ_BUFFER - state->avail_out))
            return STREAM_WHOLE;
        if (result != ISAL_DECOMP_OK)
            return STREAM_BAD;
        if (state->block_state == ISAL_BLOCK_FINISH)
            return STREAM_WHOLE;
    } while (!atomic_load(&scan->shared->stop) && (!state->avail_out || refill(scan, state)));
    return STREAM_CUT;
}

static stream_end inflate_all(tn_reading *scan, wrapping wrapped, tn_records *records)
{
    g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);
    g_autofree unsigned char *out = g_malloc(TN_READ_BUFFER);
    isal_inflate_init(state);
    state->next_in = scan->buffer;
    state->avail_in = (uint32_t)scan->filled;
    for (;;) {
        state->crc_flag = wrapped == GZIP ? ISAL_GZIP : ISAL_ZLIB;
        stream_end end = inflate_member(scan, state, out, records);
        if (end != STREAM_WHOLE || records->state >= TN_BAD_HEADER)
            return end;
        if (state->avail_in < ROOM_FOR_HEADER)
            refill(scan, state);
        if (wrapped == ZLIB)
            return state->avail_in || state->read_in_length >= 8 ? STREAM_BAD : STREAM_WHOLE;
        if (!state->avail_in)
            return STREAM_WHOLE;
        if (*state->next_in != 0x1f)
            return STREAM_BAD;
        isal_inflate_reset(state);
    }
}

static tn_finding *verdict(const tn_reading *scan, const tn_records *records, wrapping wrapped,
                           stream_end end)
{
    const char *kind = "corrupt";
    const char *what = NULL;
    if (records->state >= TN_BAD_HEADER) {
        what = records->state == TN_BAD_HEADER ? "the checksum of a length is wrong"
                                               : "the checksum of the data is wrong";
    } else if (end == STREAM_BAD) {
        what = wrapped == GZIP ? "the gzip stream is damaged" : "the zlib stream is damaged";
    } else {
        kind = "truncated";
        what = !tn_records_between(records)     ? "the file ends inside a record"
               : end == STREAM_CUT              ? "the compressed stream ends too soon"
               : scan->total < scan->file->size ? "the file shrank while it was read"
                                                : NULL;
    }
    return what ? tn_finding_new(TN_ERROR, kind, scan->file->path,
                                 "%s: record %" PRIu64 ", at byte %" PRIu64 "%s; fetch it again",
                                 what, records->count, records->offset,
                                 wrapped == RAW ? "" : " of the inflated data")
                : NULL;
}

tn_finding *tn_read_tfrecord(tn_reading *scan)
{
    tn_records records = {0};
    wrapping wrapped = wrapping_of(scan->buffer, scan->filled);
    stream_end end = STREAM_WHOLE;
    if (wrapped != RAW)
        end = inflate_all(scan, wrapped, &records);
    while (wrapped == RAW && tn_records_feed(&records, scan->buffer, scan->filled) &&
           tn_read_more(scan, 0))
        continue;
    bool has_header =
        records.count || (records.state != TN_IN_HEADER && records.state != TN_BAD_HEADER);
    if (scan->file->format != TN_TFRECORD && !has_header)
        return NULL;
    scan->file->depth = TN_BY_RECORDS;
    scan->file->records = records.count;
    return verdict(scan, &records, wrapped, end);
}
