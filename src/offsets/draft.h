/* A file of offsets that is being written, under a hidden name. Failures are IO. */
#ifndef TN_OFFSETS_DRAFT_H
#define TN_OFFSETS_DRAFT_H

#include "container/container.h"
#include "offsets/file.h"

typedef struct {
    const char *destination;
    char *path; /* or NULL, once it has been moved there */
    int fd;
    tn_offsets_head head;
} tn_offsets_draft;

/* Writes the head and the rows. That fixes each entry's place, so threads can add them in any
 * order. Clear the draft even after a failure, which removes it. */
bool tn_draft_begin(tn_offsets_draft *draft, const char *destination, uint64_t shape,
                    const tn_offsets_row *rows, uint64_t count, uint64_t entries,
                    tfdsname_error **error);
void tn_draft_clear(tn_offsets_draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_offsets_draft, tn_draft_clear)

/* A shard as an index has it. */
typedef struct {
    char *path;
    const tn_container *container;
    uint64_t examples;
    uint32_t crc;
} tn_scanned;

/* Adds a shard's entries by reading it. Fails too if it is not as the index has it. */
bool tn_draft_scan(const tn_offsets_draft *draft, const tn_offsets_row *row,
                   const tn_scanned *shard, const tn_store *store, tn_watch *watch,
                   tfdsname_error **error);

/* Adds them from an older file. */
bool tn_draft_copy(const tn_offsets_draft *draft, const tn_offsets_row *row, uint64_t examples,
                   tn_offsets_file *old, const tn_offsets_row *old_row, tfdsname_error **error);

/* Makes it durable; and then gives it its name, over whatever has that. */
bool tn_draft_finish(tn_offsets_draft *draft, tfdsname_error **error);
bool tn_draft_publish(tn_offsets_draft *draft, tfdsname_error **error);

/* The CRC32C of a whole file. */
bool tn_crc32c_of_file(const tn_store *store, const char *path, uint64_t size, uint32_t *crc,
                       tfdsname_error **error);

#endif
