/* Examples end to end in one buffer, so that they outlast their files and can pass among threads.
 */
#ifndef TN_READ_PACKED_H
#define TN_READ_PACKED_H

#include "container/example.h"

/* The example's array, parts, texts and bytes follow. Of the array, only the axes in use do. */
typedef struct {
    uint32_t array, parts, texts, bytes;
} tn_packed;

static inline size_t tn_packed_array(const tn_array *array)
{
    return array ? offsetof(tn_array, lengths) + array->axes * sizeof *array->lengths : 0;
}

/* A multiple of 8. Only an example for which it fits 32 bits can be packed. */
static inline size_t tn_packed_size(const tn_example *example)
{
    size_t size = sizeof(tn_packed) + tn_packed_array(example->array) + example->parts.length +
                  example->texts.length + example->length;
    return (size + 7) / 8 * 8;
}

static inline char *tn_pack_bytes(char *to, const void *bytes, size_t length)
{
    return length ? (char *)memcpy(to, bytes, length) + length : to;
}

static inline void tn_pack(void *to, const tn_example *example)
{
    tn_packed head = {(uint32_t)tn_packed_array(example->array), (uint32_t)example->parts.length,
                      (uint32_t)example->texts.length, (uint32_t)example->length};
    to = tn_pack_bytes(to, &head, sizeof head);
    to = tn_pack_bytes(to, example->array, head.array);
    to = tn_pack_bytes(to, example->parts.bytes, head.parts);
    to = tn_pack_bytes(to, example->texts.bytes, head.texts);
    tn_pack_bytes(to, example->bytes, head.bytes);
}

/* An example that borrows all its memory, and so is not to be cleared. */
static inline tn_example tn_unpack(const void *packed)
{
    const tn_packed *head = packed;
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
