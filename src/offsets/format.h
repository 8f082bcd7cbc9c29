/* The bytes of tfdsname.offsets: a head, a row for each file, an entry for each example, and a
 * checksum for each block. tfdsname-index(5) gives the format. */
#ifndef TN_OFFSETS_FORMAT_H
#define TN_OFFSETS_FORMAT_H

#include "offsets/offsets.h"

enum { TN_OFFSETS_VERSION = 2, TN_HEAD_BYTES = 56, TN_ROW_BYTES = 30, TN_ENTRY_BYTES = 12 };
enum { TN_SUM_BYTES = 4 };

/* Version 1 has no sums, so its head and its rows lack that field. */
enum { TN_SHORT_HEAD_BYTES = 48, TN_SHORT_ROW_BYTES = 24 };

/* Sizes and entries' numbers are below this, which as a row's `first` or `sums` says
 * that it has none. */
#define TN_NO_ENTRIES ((UINT64_C(1) << 48) - 1)

typedef struct {
    uint32_t version;
    uint64_t fingerprint; /* of the shape and all rows. The index has it too */
    uint64_t shape;
    uint64_t rows, entries, sums;
} tn_offsets_head;

typedef struct {
    uint64_t size;
    uint64_t first; /* of its entries, among all */
    uint64_t key;
    uint64_t sums; /* the first of its blocks' checksums, among all. One of those follows them */
} tn_offsets_row;

/* What the splits are: their names, formats, shards and counts. */
uint64_t tn_offsets_shape(const tfdsname_dataset *dataset, const char *file_format);

/* The checksum in an index's record of a file. */
static inline uint32_t tn_indexed_crc(const tn_form *form)
{
    return (uint32_t)g_ascii_strtoull(strchr(form->digests, ':') + 1, NULL, 16);
}

/* What a shard is, by such a record. */
uint64_t tn_offsets_key(const tn_form *form, uint64_t examples);

/* The same for what a packed shard unpacks to. */
uint64_t tn_offsets_key_of_unpacked(const tn_form *packed);

/* Of the head's shape and rows. */
uint64_t tn_offsets_fingerprint(const tn_offsets_head *head, const tn_offsets_row *rows);

/* Counts that were taken after a dataset was opened are none that offsets were made for. */
static inline bool tn_has_stated_counts(const tn_split *split)
{
    return split->starts && !split->is_from_footers;
}

/* The examples that a shard's key has. They are never runs of tokens. */
uint64_t tn_stated_examples(const tn_split *split, uint64_t shard);

static inline size_t tn_row_bytes(const tn_offsets_head *head)
{
    return head->version == 1 ? TN_SHORT_ROW_BYTES : TN_ROW_BYTES;
}

static inline uint64_t tn_row_place(const tn_offsets_head *head, uint64_t row)
{
    return (head->version == 1 ? TN_SHORT_HEAD_BYTES : TN_HEAD_BYTES) + row * tn_row_bytes(head);
}

static inline uint64_t tn_entry_place(const tn_offsets_head *head, uint64_t entry)
{
    return tn_row_place(head, head->rows) + entry * TN_ENTRY_BYTES;
}

static inline uint64_t tn_sum_place(const tn_offsets_head *head, uint64_t sum)
{
    return tn_entry_place(head, head->entries) + sum * TN_SUM_BYTES;
}

/* Each get fails unless the bytes were put for that number and fingerprint. That of the head sets
 * the version even then, if the bytes have the mark. It takes TN_HEAD_BYTES in any version.
 * An entry has no `start`. */
void tn_put_head(guchar *to, const tn_offsets_head *head);
bool tn_get_head(const guchar *from, tn_offsets_head *head);
void tn_put_row(guchar *to, const tn_offsets_head *head, uint64_t number, tn_offsets_row row);
bool tn_get_row(const guchar *from, const tn_offsets_head *head, uint64_t number,
                tn_offsets_row *row);
void tn_put_entry(guchar *to, uint64_t fingerprint, uint64_t number, tn_span span);
bool tn_get_entry(const guchar *from, uint64_t fingerprint, uint64_t number, tn_span *span);

#endif
