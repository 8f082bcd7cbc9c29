/* Where the examples of an open file lie, for formats that say so themselves. */
#ifndef TN_CONTAINER_TABLE_H
#define TN_CONTAINER_TABLE_H

#include "base/dtype.h"
#include "base/growing.h"
#include "stream/stream.h"

enum { TN_MAX_AXES = 64 }; /* as in NumPy */

typedef struct {
    char dtype[32];     /* NumPy's type string, or empty if the examples are no arrays */
    unsigned item_size; /* if each example's size gives the length of its one axis; else 0 */
    size_t axes;
    uint64_t lengths[TN_MAX_AXES];
} tn_array;

/* All zeros is empty. */
typedef struct {
    uint64_t count;
    uint64_t end;           /* of the content, or TFDSNAME_UNKNOWN */
    uint64_t start, stride; /* of examples that have one size */
    tn_array array;

    /* For a container that locates examples itself. */
    tn_growing bounds;
    uint64_t first; /* example in those, if they are not all there */
    tn_growing columns, texts;
    tn_stream *index; /* the companion, or NULL */

    /* For one that knows where documents start. */
    uint64_t mark_count;
    tn_growing marks;
    uint64_t first_mark; /* in those */
} tn_table;

static inline void tn_table_clear(tn_table *table)
{
    g_free(table->bounds.bytes);
    g_free(table->columns.bytes);
    g_free(table->texts.bytes);
    g_free(table->marks.bytes);
    if (table->index)
        tn_stream_close(table->index);
    g_free(table->index);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_table, tn_table_clear)

/* Makes each example a run of tokens. */
static inline void tn_array_of_tokens(tn_array *array, const tn_dtype *dtype, bool is_big_endian)
{
    *array = (tn_array){.item_size = dtype->size, .axes = 1};
    g_snprintf(array->dtype, sizeof array->dtype, "%c%s",
               dtype->size == 1 ? '|' : "<>"[is_big_endian], dtype -> code);
}

#endif
