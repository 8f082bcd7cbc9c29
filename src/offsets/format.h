/* The bytes of tfdsname.offsets: a head, a row for each shard, and an entry for each example.
 * tfdsname-index(5) gives the format. */
#ifndef TN_OFFSETS_FORMAT_H
#define TN_OFFSETS_FORMAT_H

#include "offsets/offsets.h"

enum { TN_OFFSETS_VERSION = 1, TN_HEAD_BYTES = 48, TN_ROW_BYTES = 24, TN_ENTRY_BYTES = 12 };

/* Sizes and entries' numbers are below this, which as a row's `first` says that it has none. */
#define TN_NO_ENTRIES ((UINT64_C(1) << 48) - 1)

typedef struct {
    uint32_t version;
    uint64_t fingerprint; /* of the shape and all rows. The index has it too */
    uint64_t shape;
    uint64_t rows, entries;
} tn_offsets_head;

typedef struct {
    uint64_t size;
    uint64_t first; /* of its entries, among all */
    uint64_t key;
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

uint64_t tn_offsets_fingerprint(uint64_t so_far, tn_offsets_row row);

/* Counts that were taken after a dataset was opened are none that offsets were made for. */
static inline bool tn_has_stated_counts(const tn_split *split)
{
    return split->starts && !split->is_from_footers;
}

static inline uint64_t tn_row_place(uint64_t row)
{
    return TN_HEAD_BYTES + row * TN_ROW_BYTES;
}

static inline uint64_t tn_entry_place(const tn_offsets_head *head, uint64_t entry)
{
    return tn_row_place(head->rows) + entry * TN_ENTRY_BYTES;
}

/* Each get fails unless the bytes were put for that number and fingerprint. That of the head sets
 * the version even then, if the bytes have the mark. An entry has no `start`. */
void tn_put_head(guchar *to, const tn_offsets_head *head);
bool tn_get_head(const guchar *from, tn_offsets_head *head);
void tn_put_row(guchar *to, uint64_t fingerprint, uint64_t number, tn_offsets_row row);
bool tn_get_row(const guchar *from, uint64_t fingerprint, uint64_t number, tn_offsets_row *row);
void tn_put_entry(guchar *to, uint64_t fingerprint, uint64_t number, tn_span span);
bool tn_get_entry(const guchar *from, uint64_t fingerprint, uint64_t number, tn_span *span);

#endif
