/* Reading FlatBuffers. A table or a vector is known by its position. */
#ifndef TN_FORMATS_FLATBUFFER_H
#define TN_FORMATS_FLATBUFFER_H

#include "base/number.h"
#include "container/container.h"

/* A flatbuffer, of which the first bytes are at hand. After a fault it gives zeros. */
typedef struct {
    const guchar *bytes;
    size_t shown;
    uint64_t length;
    tn_soundness is;
} tn_flat;

static inline void tn_flat_require(tn_flat *in, bool holds, tn_soundness otherwise)
{
    if (!holds && in->is == TN_WHOLE)
        in->is = otherwise;
}

static inline uint64_t tn_flat_load(tn_flat *in, uint64_t at, size_t size)
{
    tn_flat_require(in, tn_add(at, size) <= in->length, TN_CORRUPT);
    tn_flat_require(in, tn_add(at, size) <= in->shown, TN_UNVERIFIED);
    return in->is == TN_WHOLE ? tn_load(in->bytes + at, size) : 0;
}

/* The position of a table's field, or 0 if it is left out. */
static inline uint64_t tn_flat_find(tn_flat *in, uint64_t table, unsigned slot)
{
    uint64_t vtable = table - (uint64_t)(int32_t)tn_flat_load(in, table, 4);
    uint64_t entry = 4 + 2 * slot;
    uint64_t offset = entry < tn_flat_load(in, vtable, 2) ? tn_flat_load(in, vtable + entry, 2) : 0;
    return offset ? table + offset : 0;
}

static inline uint64_t tn_flat_number(tn_flat *in, uint64_t table, unsigned slot, size_t size,
                                      uint64_t left_out)
{
    uint64_t at = tn_flat_find(in, table, slot);
    return at ? tn_flat_load(in, at, size) : left_out;
}

/* The position of the table or vector that a field points to, or 0. */
static inline uint64_t tn_flat_child(tn_flat *in, uint64_t table, unsigned slot)
{
    uint64_t at = tn_flat_find(in, table, slot);
    at = at ? at + tn_flat_load(in, at, 4) : 0;
    tn_flat_require(in, at + 4 <= in->length, TN_CORRUPT);
    return at;
}

/* The count of a field's vector, whose items have `size` bytes each and start at `*first`. */
static inline uint64_t tn_flat_vector(tn_flat *in, uint64_t table, unsigned slot, size_t size,
                                      uint64_t *first)
{
    uint64_t at = tn_flat_child(in, table, slot);
    uint64_t count = at ? tn_flat_load(in, at, 4) : 0;
    *first = at + 4;
    tn_flat_require(in, *first + count * size <= in->length, TN_CORRUPT);
    return in->is == TN_WHOLE ? count : 0;
}

#endif
