#include "stream/thrift.h"

#include "base/number.h"

enum { MAX_DEPTH = 64 };
enum { STOP, YES, NO, BYTE, I16, DOUBLE = 7, SET = 10, MAP, UUID = 13 };

static bool is_sound(const tn_thrift *in)
{
    return in->state == TN_THRIFT_SOUND;
}

static void garbled(tn_thrift *in)
{
    if (is_sound(in))
        in->state = TN_THRIFT_GARBLED;
}

static inline guchar read_byte(tn_thrift *in)
{
    const guchar *byte =
        is_sound(in) && in->stream->offset < in->end ? tn_next(in->stream, 1) : NULL;
    if (!byte)
        garbled(in);
    return byte ? *byte : 0;
}

static inline uint64_t read_varint(tn_thrift *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        guchar byte = read_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return garbled(in), 0;
}

uint64_t tn_thrift_integer(tn_thrift *in)
{
    uint64_t zigzag = read_varint(in);
    return zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
}

static inline bool read_field(tn_thrift *in, tn_field *at)
{
    guchar byte = read_byte(in);
    at->type = byte & 15;
    if (at->type != STOP)
        at->id = byte >> 4 ? at->id + (byte >> 4) : tn_thrift_integer(in);
    return at->type != STOP;
}

bool tn_thrift_field(tn_thrift *in, tn_field *at)
{
    return read_field(in, at);
}

static uint64_t open_list(tn_thrift *in, int *type)
{
    guchar byte = read_byte(in);
    *type = byte & 15;
    return byte >> 4 == 15 ? read_varint(in) : (uint64_t)(byte >> 4);
}

uint64_t tn_thrift_structs(tn_thrift *in)
{
    int type;
    uint64_t count = open_list(in, &type);
    return !count || type == TN_STRUCT ? count : (garbled(in), 0);
}

static void skip_bytes(tn_thrift *in, uint64_t count)
{
    uint64_t to = tn_add(in->stream->offset, count);
    if (!is_sound(in) || to > in->end || !tn_seek(in->stream, to))
        garbled(in);
}

/* A boolean lies in its field's header, but takes a byte in a list. So every element takes at least
 * one, and no count can make a loop outlast the input. */
static int as_element(int type)
{
    return type == YES || type == NO ? BYTE : type;
}

static void skip_other(tn_thrift *in, int type, int depth);

/* Most of a footer is integers, and those cost no call. */
static inline void skip(tn_thrift *in, int type, int depth)
{
    if (depth > MAX_DEPTH && is_sound(in))
        in->state = TN_THRIFT_TOO_DEEP;
    else if (type == I16 || type == TN_I32 || type == TN_I64)
        read_varint(in);
    else
        skip_other(in, type, depth);
}

static void skip_other(tn_thrift *in, int type, int depth)
{
    if (type == BYTE || type == DOUBLE || type == UUID) {
        skip_bytes(in, type == BYTE ? 1 : type == DOUBLE ? 8 : 16);
    } else if (type == TN_BINARY) {
        skip_bytes(in, read_varint(in));
    } else if (type == TN_LIST || type == SET) {
        for (uint64_t left = open_list(in, &type); left && is_sound(in); left--)
            skip(in, as_element(type), depth + 1);
    } else if (type == MAP) {
        uint64_t left = read_varint(in);
        for (int types = left ? read_byte(in) : 0; left && is_sound(in); left--) {
            skip(in, as_element(types >> 4), depth + 1);
            skip(in, as_element(types & 15), depth + 1);
        }
    } else if (type == TN_STRUCT) {
        for (tn_field at = {0}; read_field(in, &at);)
            skip(in, at.type, depth + 1);
    } else if (type != YES && type != NO) {
        garbled(in);
    }
}

void tn_thrift_skip(tn_thrift *in, int type)
{
    skip(in, type, 0);
}

void tn_thrift_name(tn_thrift *in)
{
    uint64_t length = read_varint(in);
    size_t wanted = (size_t)MIN(length, TN_WINDOW);
    const guchar *bytes;
    if (is_sound(in) && length <= in->end - in->stream->offset &&
        tn_peek(in->stream, wanted, &bytes) >= wanted)
        in->stream->on_name(in->stream->name_data, (const char *)bytes, wanted);
    skip_bytes(in, length);
}
