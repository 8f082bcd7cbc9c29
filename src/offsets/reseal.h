/* Making a file of offsets fit new names of its splits and shards. No shard is read. */
#ifndef TN_OFFSETS_RESEAL_H
#define TN_OFFSETS_RESEAL_H

#include "offsets/format.h"

/* All that the file's bytes owe to names. */
typedef struct {
    uint64_t shape;
    GArray *keys; /* a uint64_t for each row */
} tn_offsets_names;

typedef struct {
    uint64_t fingerprint;
    uint32_t crc;
} tn_resealed;

/* Fails with METADATA if the file is absent or its head is damaged. */
bool tn_read_offsets_head(tn_store *store, const char *path, tn_offsets_head *head,
                          tfdsname_error **error);

/* Computes the file as it is with these names, and writes that durably to `fd` unless it is -1.
 * Resealing the result with the old names gives the old bytes. Fails with METADATA if any part that
 * is sealed anew is damaged, so that no damage gets a valid seal. */
bool tn_reseal_offsets(tn_store *store, const char *path, const tn_offsets_names *names, int fd,
                       tn_resealed *result, tfdsname_error **error);

#endif
