/* Writing a file of offsets from its start to its end. Failures are IO. */
#ifndef TN_OFFSETS_WRITER_H
#define TN_OFFSETS_WRITER_H

#include "offsets/format.h"
#include "storage/draft.h"

typedef struct {
    const tn_draft *draft;
    tn_offsets_head head;
    uint64_t entries; /* so far */
    uint64_t written; /* bytes, and their checksum */
    uint32_t crc;
    uint32_t crc_of_sums; /* of the current row */
    size_t buffered;
    guchar buffer[64 * 1024];
} tn_offsets_writer;

/* Writes the head and the rows to an empty draft. The head needs only its shape and its counts. */
bool tn_offsets_begin(tn_offsets_writer *writer, const tn_draft *draft, tn_offsets_head head,
                      const tn_offsets_row *rows, tfdsname_error **error);

/* Adds the next entry. */
bool tn_offsets_add(tn_offsets_writer *writer, tn_span span, tfdsname_error **error);

/* After all entries, adds a row's next checksums. The second ends that row's. */
bool tn_offsets_add_sums(tn_offsets_writer *writer, const uint32_t *sums, size_t count,
                         tfdsname_error **error);
bool tn_offsets_seal_sums(tn_offsets_writer *writer, tfdsname_error **error);

/* Writes what is buffered, and records the file in its index. */
bool tn_offsets_end(tn_offsets_writer *writer, tfdsname_dataset *index, tfdsname_error **error);

#endif
