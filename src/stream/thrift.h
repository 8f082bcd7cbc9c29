/* Thrift's compact protocol, read from a stream. */
#ifndef TN_STREAM_THRIFT_H
#define TN_STREAM_THRIFT_H

#include "stream/stream.h"

/* The types that callers ask for. */
enum { TN_FALSE = 2, TN_I32 = 5, TN_I64 = 6, TN_BINARY = 8, TN_LIST = 9, TN_STRUCT = 12 };

typedef enum { TN_THRIFT_SOUND, TN_THRIFT_GARBLED, TN_THRIFT_TOO_DEEP } tn_thrift_state;

/* After a fault it stays where it is and gives zeros, which end every struct. */
typedef struct {
    tn_stream *stream;
    uint64_t end; /* nothing is read from here on */
    tn_thrift_state state;
} tn_thrift;

/* All zeros before the first field of a struct. */
typedef struct {
    uint64_t id;
    int type;
} tn_field;

static inline bool tn_field_is(tn_field at, uint64_t id, int type)
{
    return at.id == id && at.type == type;
}

/* Gives false at the end of the struct. The caller must read or skip each field's value. */
bool tn_thrift_field(tn_thrift *in, tn_field *at);

void tn_thrift_skip(tn_thrift *in, int type);

/* A negative number comes out above INT64_MAX, and so fails every bound. */
uint64_t tn_thrift_integer(tn_thrift *in);

#define TN_ID(id) (1U << (id))

/* The integers of one type in a struct. */
typedef struct {
    int type;
    uint64_t *of;   /* by their fields' ids; others are left as they are */
    size_t count;   /* of those places, at most 32 */
    uint32_t found; /* TN_ID() of each */
} tn_integers;

/* As tn_thrift_field(), but it reads such integers itself, and skips every other field whose
 * TN_ID() is not in `stops`. That is much faster than a call for each field. */
bool tn_thrift_gather(tn_thrift *in, tn_field *at, tn_integers *integers, uint32_t stops);

/* Opens a list of structs, and gives their number. */
uint64_t tn_thrift_structs(tn_thrift *in);

/* Reads a string, and gives its first TN_WINDOW bytes to the stream's on_name. */
void tn_thrift_name(tn_thrift *in);

#endif
