#include "stream/thrift.h"

#include "base/number.h"

enum { MAX_DEPTH = 64 };
enum { STOP, YES, NO, BYTE, I16, DOUBLE = 7, SET = 10, MAP, UUID = 13 };

static bool is_sound(const tn_thrift *in)
{
    return in->state == TN_THRIFT_SOUND;
}

/* The bytes of the stream's view that may be read. A footer can have millions of fields, so this is
 * passed by value and stays in registers. The stream learns the position only from leave(). */
typedef struct {
    const guchar *at, *end;
} cursor;

static inline cursor enter(const tn_thrift *in)
{
    const tn_stream *stream = in->stream;
    uint64_t left = is_sound(in) && stream->offset < in->end ? in->end - stream->offset : 0;
    const guchar *at = stream->view.bytes + stream->view.at;
    return (cursor){at, at + MIN(left, stream->view.end - stream->view.at)};
}

static inline void leave(tn_thrift *in, cursor c)
{
    tn_stream *stream = in->stream;
    tn_take(stream, (size_t)(c.at - stream->view.bytes) - stream->view.at);
}

static cursor fail(tn_thrift *in, cursor c, tn_thrift_state fault)
{
    if (is_sound(in))
        in->state = fault;
    return (cursor){c.at, c.at};
}

/* Gives an empty cursor only after a fault. */
__attribute__((noinline)) static cursor read_more(tn_thrift *in, cursor c)
{
    leave(in, c);
    if (is_sound(in) && in->stream->offset < in->end)
        tn_stream_fill(in->stream, 1);
    c = enter(in);
    return c.at < c.end ? c : fail(in, c, TN_THRIFT_GARBLED);
}

static inline guchar read_byte(tn_thrift *in, cursor *c)
{
    if (G_UNLIKELY(c->at == c->end)) {
        *c = read_more(in, *c);
        if (c->at == c->end)
            return 0;
    }
    return *c->at++;
}

__attribute__((always_inline)) static inline uint64_t read_varint(tn_thrift *in, cursor *c)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        guchar byte = read_byte(in, c);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    *c = fail(in, *c, TN_THRIFT_GARBLED);
    return 0;
}

static inline uint64_t from_zigzag(uint64_t zigzag)
{
    return zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
}

uint64_t tn_thrift_integer(tn_thrift *in)
{
    cursor c = enter(in);
    uint64_t zigzag = read_varint(in, &c);
    leave(in, c);
    return from_zigzag(zigzag);
}

__attribute__((always_inline)) static inline bool read_field(tn_thrift *in, cursor *c, tn_field *at)
{
    guchar byte = read_byte(in, c);
    at->type = byte & 15;
    if (at->type != STOP)
        at->id = G_LIKELY(byte >> 4) ? at->id + (byte >> 4) : from_zigzag(read_varint(in, c));
    return at->type != STOP;
}

bool tn_thrift_field(tn_thrift *in, tn_field *at)
{
    cursor c = enter(in);
    bool has_field = read_field(in, &c, at);
    leave(in, c);
    return has_field;
}

static inline uint64_t open_list(tn_thrift *in, cursor *c, int *type)
{
    guchar byte = read_byte(in, c);
    *type = byte & 15;
    return byte >> 4 == 15 ? read_varint(in, c) : (uint64_t)(byte >> 4);
}

uint64_t tn_thrift_structs(tn_thrift *in)
{
    int type;
    cursor c = enter(in);
    uint64_t count = open_list(in, &c, &type);
    leave(in, c);
    return !count || type == TN_STRUCT ? count : (fail(in, c, TN_THRIFT_GARBLED), 0);
}

__attribute__((noinline)) static cursor skip_past_view(tn_thrift *in, cursor c, uint64_t count)
{
    leave(in, c);
    uint64_t to = tn_add(in->stream->offset, count);
    bool is_there = is_sound(in) && to <= in->end && tn_seek(in->stream, to);
    return is_there ? enter(in) : fail(in, enter(in), TN_THRIFT_GARBLED);
}

static inline cursor skip_bytes(tn_thrift *in, cursor c, uint64_t count)
{
    return count <= (size_t)(c.end - c.at) ? (cursor){c.at + count, c.end}
                                           : skip_past_view(in, c, count);
}

/* A boolean lies in its field's header, but takes a byte in a list. So every element takes at least
 * one, and no count can make a loop outlast the input. */
static int as_element(int type)
{
    return type == YES || type == NO ? BYTE : type;
}

static cursor skip_other(tn_thrift *in, cursor c, int type, int depth);

/* Most of a footer is integers and short strings, and those cost no call. */
__attribute__((always_inline)) static inline cursor skip(tn_thrift *in, cursor c, int type,
                                                         int depth)
{
    if (G_UNLIKELY(depth > MAX_DEPTH))
        return fail(in, c, TN_THRIFT_TOO_DEEP);
    if (type == I16 || type == TN_I32 || type == TN_I64) {
        read_varint(in, &c);
    } else if (type == TN_BINARY) {
        uint64_t length = read_varint(in, &c);
        c = skip_bytes(in, c, length);
    } else if (type != YES && type != NO) {
        c = skip_other(in, c, type, depth);
    }
    return c;
}

static cursor skip_other(tn_thrift *in, cursor c, int type, int depth)
{
    if (type == TN_STRUCT) {
        for (tn_field at = {0}; read_field(in, &c, &at);)
            c = skip(in, c, at.type, depth + 1);
    } else if (type == TN_LIST || type == SET) {
        for (uint64_t left = open_list(in, &c, &type); left && is_sound(in); left--)
            c = skip(in, c, as_element(type), depth + 1);
    } else if (type == MAP) {
        uint64_t left = read_varint(in, &c);
        for (int types = left ? read_byte(in, &c) : 0; left && is_sound(in); left--) {
            c = skip(in, c, as_element(types >> 4), depth + 1);
            c = skip(in, c, as_element(types & 15), depth + 1);
        }
    } else if (type == BYTE || type == DOUBLE || type == UUID) {
        c = skip_bytes(in, c, type == BYTE ? 1 : type == DOUBLE ? 8 : 16);
    } else {
        c = fail(in, c, TN_THRIFT_GARBLED);
    }
    return c;
}

void tn_thrift_skip(tn_thrift *in, int type)
{
    leave(in, skip(in, enter(in), type, 0));
}

bool tn_thrift_gather(tn_thrift *in, tn_field *at, tn_integers *integers, uint32_t stops)
{
    cursor c = enter(in);
    tn_field field = *at;
    while (read_field(in, &c, &field)) {
        uint32_t bit = field.id < 32 ? TN_ID(field.id) : 0;
        if (field.type == integers->type && field.id < integers->count) {
            integers->of[field.id] = from_zigzag(read_varint(in, &c));
            integers->found |= bit;
        } else if (bit & stops) {
            break;
        } else {
            c = skip(in, c, field.type, 0);
        }
    }
    leave(in, c);
    *at = field;
    return field.type != STOP;
}

void tn_thrift_name(tn_thrift *in)
{
    cursor c = enter(in);
    uint64_t length = read_varint(in, &c);
    leave(in, c);
    size_t wanted = (size_t)MIN(length, TN_WINDOW);
    const guchar *bytes;
    if (is_sound(in) && length <= in->end - in->stream->offset &&
        tn_peek(in->stream, wanted, &bytes) >= wanted)
        in->stream->on_name(in->stream->name_data, (const char *)bytes, wanted);
    leave(in, skip_bytes(in, enter(in), length));
}
