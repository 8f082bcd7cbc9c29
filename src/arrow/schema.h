/* Which buffers the columns of a schema have in every batch. */
#ifndef TN_ARROW_SCHEMA_H
#define TN_ARROW_SCHEMA_H

#include "formats/flatbuffer.h"

typedef enum {
    TN_ARRAY_NULL,
    TN_ARRAY_FIXED,
    TN_ARRAY_BYTES,
    TN_ARRAY_LIST,
    TN_ARRAY_FIXED_LIST,
    TN_ARRAY_STRUCT,
} tn_arrow_array_kind;

/* A column, or a part of one. Arrays are numbered as a batch's nodes are: children follow. */
typedef struct {
    tn_arrow_array_kind kind;
    uint64_t width; /* the bits of a value or an offset, or the length of a fixed list */
    size_t buffer;  /* the number of its first one */
    size_t end;     /* the number of the array after its last descendant */
} tn_arrow_array;

/* It ends before the first column whose rows do not each lie in one stretch of every buffer. */
typedef struct {
    GArray *arrays; /* tn_arrow_array */
    size_t columns; /* those left out too */
    size_t buffers;
    bool is_whole; /* no column is left out */
} tn_arrow_schema;

static inline const tn_arrow_array *tn_arrow_array_at(const GArray *arrays, size_t number)
{
    return &g_array_index(arrays, tn_arrow_array, number);
}

size_t tn_arrow_array_buffers(const tn_arrow_array *array);

/* The caller frees `arrays`. Damage shows in `in`. */
tn_arrow_schema tn_arrow_parse_schema(tn_flat *in, uint64_t table);

#endif
