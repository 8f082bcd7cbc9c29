/* Examples end to end in one buffer, so that they outlast their files and can pass among threads.
 */
#ifndef TN_MIX_PACKED_H
#define TN_MIX_PACKED_H

#include "container/example.h"

/* The example's array, parts, texts and bytes follow. Of the array, only the axes in use do. */
typedef struct {
    uint32_t array, parts, texts, bytes;
} tn_packed;

static inline size_t tn_packed_size(const tn_packed *head)
{
    size_t size = sizeof *head + head->array + head->parts + head->texts + head->bytes;
    return (size + 7) / 8 * 8;
}

static inline tn_packed tn_packed_head(const tn_example *example)
{
    const tn_array *array = example->array;
    return (tn_packed){
        array ? (uint32_t)(offsetof(tn_array, lengths) + array->axes * sizeof *array->lengths) : 0,
        (uint32_t)example->parts.length, (uint32_t)example->texts.length,
        (uint32_t)example->length};
}

/* Gives false without the memory. */
static inline bool tn_pack(tn_growing *to, const tn_example *example)
{
    tn_packed head = tn_packed_head(example);
    size_t end = to->length + tn_packed_size(&head);
    if (MAX(example->parts.length, example->texts.length) > UINT32_MAX ||
        !tn_reserve(to, end - to->length))
        return false;
    tn_append(to, &head, sizeof head);
    tn_append(to, example->array, head.array);
    tn_append(to, example->parts.bytes, head.parts);
    tn_append(to, example->texts.bytes, head.texts);
    tn_append(to, example->bytes, head.bytes);
    to->length = end;
    return true;
}

static inline const tn_packed *tn_packed_at(const tn_growing *buffer, size_t offset)
{
    return (const tn_packed *)(void *)(buffer->bytes + offset);
}

/* An example that borrows all its memory, and so is not to be cleared. */
static inline tn_example tn_unpack(const tn_packed *head)
{
    char *array = (char *)(head + 1);
    char *parts = array + head->array;
    char *texts = parts + head->parts;
    return (tn_example){.bytes = (guchar *)texts + head->texts,
                        .length = head->bytes,
                        .parts = {parts, head->parts},
                        .texts = {texts, head->texts},
                        .array = head->array ? (tn_array *)(void *)array : NULL};
}

#endif
