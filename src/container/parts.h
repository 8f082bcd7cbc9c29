/* The parts of a file that its directory lists, kept so that one pass can read them in order. */
#ifndef TN_CONTAINER_PARTS_H
#define TN_CONTAINER_PARTS_H

#include <stdlib.h>

#include "base/growing.h"
#include "stream/stream.h"

enum { TN_MAX_PARTS = 1 << 24 };

typedef struct {
    size_t size; /* of a part: a struct whose first member is its offset, a uint64_t */
    tn_growing list;
    bool lacks_some; /* so checksums can't cover the file */
} tn_parts;

static inline void tn_parts_clear(tn_parts *parts)
{
    g_free(parts->list.bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_parts, tn_parts_clear)

static inline size_t tn_parts_count(const tn_parts *parts)
{
    return parts->list.length / parts->size;
}

static inline void *tn_part(const tn_parts *parts, size_t index)
{
    return parts->list.bytes + index * parts->size;
}

static inline void tn_parts_add(tn_parts *parts, const void *part)
{
    if (parts->list.length == TN_MAX_PARTS * parts->size ||
        !tn_append(&parts->list, part, parts->size))
        parts->lacks_some = true;
}

static inline int tn_compare_parts(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Sorts them by offset, and lets a tap follow the pass. */
static inline void tn_parts_begin_pass(tn_parts *parts, tn_stream *stream)
{
    size_t count = tn_parts_count(parts), in_order = 1;
    while (in_order < count &&
           tn_compare_parts(tn_part(parts, in_order - 1), tn_part(parts, in_order)) <= 0)
        in_order++;
    if (in_order < count)
        qsort(parts->list.bytes, count, parts->size, tn_compare_parts);
    stream->looks_ahead = false;
}

#endif
