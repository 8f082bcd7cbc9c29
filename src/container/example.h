/* One example, as a container reads it. Its buffers serve for the next one too. */
#ifndef TN_CONTAINER_EXAMPLE_H
#define TN_CONTAINER_EXAMPLE_H

#include "base/growing.h"
#include "container/table.h"

typedef struct {
    size_t name, type; /* places in the example's `texts` */
    size_t at, length; /* in its bytes, or in its `texts` */
    bool is_in_texts;
    bool has_type;
    bool is_key; /* adjacent examples of a file differ in it */
} tn_named_part;

/* All zeros is empty. */
typedef struct {
    const guchar *bytes; /* in the stream's window, or in `spill` if they did not fit there */
    size_t length;
    tn_growing spill;
    tn_growing parts; /* of tn_named_part */
    tn_growing texts;
    const tn_array *array; /* in its file's table, or NULL */
    bool has_crlf;         /* its file ends lines so */
    bool is_out_of_memory; /* why it was too long, if not for the limit */
} tn_example;

/* What stands around an example in a file. */
typedef struct {
    guchar head[12], tail[4];
    size_t head_length, tail_length;
} tn_frame;

static inline void tn_example_reset(tn_example *example)
{
    example->length = example->spill.length = example->parts.length = example->texts.length = 0;
    example->array = NULL;
    example->is_out_of_memory = false;
}

static inline void tn_example_clear(tn_example *example)
{
    g_free(example->spill.bytes);
    g_free(example->parts.bytes);
    g_free(example->texts.bytes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_example, tn_example_clear)

static inline size_t tn_part_count(const tn_example *example)
{
    return example->parts.length / sizeof(tn_named_part);
}

static inline tn_named_part *tn_part_at(const tn_example *example, size_t i)
{
    return (tn_named_part *)(void *)example->parts.bytes + i;
}

/* Adds to one of the example's buffers. */
static inline bool tn_example_add(tn_example *example, tn_growing *to, const void *bytes,
                                  size_t length)
{
    example->is_out_of_memory = !tn_append(to, bytes, length);
    return !example->is_out_of_memory;
}

#endif
