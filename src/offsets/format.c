#include "offsets/format.h"

#include "stream/stream.h"

static const guchar mark[] = {'T', 'F', 'D', 'S', 'O', 'F', 'F', 'S'};

/* The first output of SplitMix64, seeded with the sum. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
    uint64_t z = hash + value + UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    size_t length = strlen(text);
    hash = mix(hash, length);
    for (size_t at = 0; at < length; at += 8)
        hash = mix(hash, tn_load((const guchar *)text + at, MIN(length - at, 8)));
    return hash;
}

static void put(guchar *to, uint64_t value, size_t size)
{
    value = GUINT64_TO_LE(value);
    memcpy(to, &value, size);
}

uint64_t tn_stated_examples(const tn_split *split, uint64_t shard)
{
    if (split->is_of_tokens)
        return tn_shard_at(split, shard).examples;
    return tn_has_stated_counts(split) ? tn_shard_length(split, shard) : TFDSNAME_UNKNOWN;
}

uint64_t tn_offsets_shape(const tfdsname_dataset *dataset, const char *file_format)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        hash = mix_text(hash, split->name);
        hash = mix_text(hash, split->file_format ? split->file_format : file_format);
        hash = mix(hash, split->shards);
        for (uint64_t k = 0; tn_has_stated_counts(split) && k < split->shards; k++)
            hash = mix(hash, tn_shard_length(split, k));
    }
    return hash;
}

uint64_t tn_offsets_key(const tn_form *form, uint64_t examples)
{
    return mix(mix(mix(mix_text(0, form->path), form->bytes), tn_indexed_crc(form)), examples);
}

uint64_t tn_offsets_key_of_unpacked(const tn_form *packed)
{
    return mix(tn_offsets_key(packed, TFDSNAME_UNKNOWN), 0);
}

uint64_t tn_offsets_fingerprint(const tn_offsets_head *head, const tn_offsets_row *rows)
{
    uint64_t hash = head->shape;
    for (uint64_t i = 0; i < head->rows; i++)
        hash = mix(mix(hash, rows[i].key), rows[i].first);
    return hash;
}

static uint32_t seal_of_head(const guchar *bytes, const tn_offsets_head *head)
{
    return tn_crc32c(0, bytes + 16, (size_t)tn_row_place(head, 0) - 16);
}

void tn_put_head(guchar *to, const tn_offsets_head *head)
{
    memcpy(to, mark, sizeof mark);
    put(to + 8, head->version, 4);
    put(to + 16, head->fingerprint, 8);
    put(to + 24, head->shape, 8);
    put(to + 32, head->rows, 8);
    put(to + 40, head->entries, 8);
    if (head->version > 1)
        put(to + 48, head->sums, 8);
    put(to + 12, seal_of_head(to, head), 4);
}

bool tn_get_head(const guchar *from, tn_offsets_head *head)
{
    *head = (tn_offsets_head){0};
    if (memcmp(from, mark, sizeof mark) != 0)
        return false;
    *head = (tn_offsets_head){.version = (uint32_t)tn_load(from + 8, 4),
                              .fingerprint = tn_load(from + 16, 8),
                              .shape = tn_load(from + 24, 8),
                              .rows = tn_load(from + 32, 8),
                              .entries = tn_load(from + 40, 8)};
    head->sums = head->version > 1 ? tn_load(from + 48, 8) : 0;
    return head->version && head->version <= TN_OFFSETS_VERSION && head->rows < TN_NO_ENTRIES &&
           head->entries < TN_NO_ENTRIES && head->sums < TN_NO_ENTRIES &&
           tn_load(from + 12, 4) == seal_of_head(from, head);
}

static uint32_t seal_of_row(const tn_offsets_head *head, uint64_t number, tn_offsets_row row)
{
    uint64_t hash = mix(mix(mix(mix(head->fingerprint, number), row.size), row.first), row.key);
    return (uint32_t)(head->version > 1 ? mix(hash, row.sums) : hash);
}

void tn_put_row(guchar *to, const tn_offsets_head *head, uint64_t number, tn_offsets_row row)
{
    put(to, row.size, 6);
    put(to + 6, row.first, 6);
    put(to + 12, row.key, 8);
    if (head->version > 1)
        put(to + 20, row.sums, 6);
    put(to + tn_row_bytes(head) - 4, seal_of_row(head, number, row), 4);
}

bool tn_get_row(const guchar *from, const tn_offsets_head *head, uint64_t number,
                tn_offsets_row *row)
{
    *row = (tn_offsets_row){.size = tn_load(from, 6),
                            .first = tn_load(from + 6, 6),
                            .key = tn_load(from + 12, 8),
                            .sums = head->version > 1 ? tn_load(from + 20, 6) : TN_NO_ENTRIES};
    return tn_load(from + tn_row_bytes(head) - 4, 4) == seal_of_row(head, number, *row);
}

/* The seal has only 16 bits. An entry in the wrong place that passes it would name another example
 * with its true checksum, so the checksum is masked by the place too. */
void tn_put_entry(guchar *to, uint64_t fingerprint, uint64_t number, tn_span span)
{
    uint64_t place = mix(fingerprint, number);
    put(to, span.end, 6);
    put(to + 6, mix(mix(place, span.end), span.crc), 2);
    put(to + 8, span.crc ^ place, 4);
}

bool tn_get_entry(const guchar *from, uint64_t fingerprint, uint64_t number, tn_span *span)
{
    uint64_t place = mix(fingerprint, number);
    span->end = tn_load(from, 6);
    span->crc = (uint32_t)(tn_load(from + 8, 4) ^ place);
    return tn_load(from + 6, 2) == (uint16_t)mix(mix(place, span->end), span->crc);
}
