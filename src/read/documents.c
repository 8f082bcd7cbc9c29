#include "read/documents.h"

#include "base/limits.h"

/* It is inlined for each size, which makes the comparison one instruction. */
static inline void count_of_size(const guchar *tokens, size_t size, const guchar *end_token,
                                 size_t count, uint64_t *ids)
{
    for (uint64_t i = 0, id = 0; i < count; i++) {
        ids[i] = id;
        id = memcmp(tokens + i * size, end_token, size) == 0 ? 0 : id + 1;
    }
}

static void count_by_token(const tn_example *example, uint64_t token, size_t count, uint64_t *ids)
{
    size_t size = example->array->item_size;
    guchar stored[sizeof token] = {0};
    for (size_t i = 0; i < size; i++)
        stored[*example->array->dtype == '>' ? size - 1 - i : i] = (guchar)(token >> 8 * i);
    if (size == 2)
        count_of_size(example->bytes, 2, stored, count, ids);
    else if (size == 4)
        count_of_size(example->bytes, 4, stored, count, ids);
    else
        count_of_size(example->bytes, size, stored, count, ids);
}

static tn_verdict count_by_index(const tn_container *container, tn_table *table, uint64_t record,
                                 size_t count, uint64_t *ids)
{
    memset(ids, 0, count * sizeof *ids);
    tn_verdict verdict = container->mark_documents(table, record * count, count, ids);
    for (uint64_t i = 0, id = 0; i < count; i++) {
        id = ids[i] ? 0 : id;
        ids[i] = id++;
    }
    return verdict;
}

static bool add_part(tn_example *example, const char *name, const char *type, tn_named_part part)
{
    part.has_type = true;
    part.name = example->texts.length;
    part.type = part.name + strlen(name) + 1;
    return tn_example_add(example, &example->texts, name, strlen(name) + 1) &&
           tn_example_add(example, &example->texts, type, strlen(type) + 1) &&
           tn_example_add(example, &example->parts, &part, sizeof part);
}

tn_verdict tn_documents_add_parts(const tn_documents *documents, const tn_container *container,
                                  tn_table *table, uint64_t record, tn_example *example)
{
    size_t count = example->length / example->array->item_size;
    if (count > TN_MAX_EXAMPLE / sizeof(uint64_t))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (!tn_reserve(&example->texts, count * sizeof(uint64_t)))
        return tn_no_memory();
    /* The numbers come first among the texts, and so are aligned. */
    uint64_t *ids = (uint64_t *)(void *)example->texts.bytes;
    example->texts.length = count * sizeof *ids;
    tn_verdict verdict = tn_whole(1);
    if (documents->are == TN_ENDED_BY_TOKEN)
        count_by_token(example, documents->end_token, count, ids);
    else
        verdict = count_by_index(container, table, record, count, ids);
    bool has_parts = add_part(example, "tokens", example->array->dtype,
                              (tn_named_part){.length = example->length}) &&
                     add_part(example, "position_ids", G_BYTE_ORDER == G_BIG_ENDIAN ? ">i8" : "<i8",
                              (tn_named_part){.length = count * sizeof *ids, .is_in_texts = true});
    return has_parts ? verdict : tn_no_memory();
}
