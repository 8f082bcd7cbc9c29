/* A CRC32C for each block of a file: taking them while it is read, and holding later reads to them.
 */
#ifndef TN_STREAM_BLOCKS_H
#define TN_STREAM_BLOCKS_H

#include "storage/store.h"

/* Part of the stored format. The last block of a file may be shorter. */
enum { TN_BLOCK = 4096 };

#define TN_HINT_FOR_CHANGED "fetch the file again; or, if it was meant to change, run {index force}"

static inline uint64_t tn_block_count(uint64_t size)
{
    return size / TN_BLOCK + (size % TN_BLOCK != 0);
}

enum { TN_SUMS_AT_ONCE = 1024 };

typedef struct tn_summer {
    /* Gets the checksums of the blocks from `first`. Threads call it at once, and may repeat some.
     */
    void (*take)(void *data, uint64_t first, const uint32_t *sums, size_t count);
    void *data;
    uint64_t size; /* of the file, or TFDSNAME_UNKNOWN until tn_summer_end() */
    uint64_t at;   /* the next byte to sum; it starts at a block */
    uint32_t crc;
    size_t count;
    uint32_t sums[TN_SUMS_AT_ONCE];
} tn_summer;

/* Sums those of the bytes from `offset` that go on from `at`. */
void tn_summer_add(tn_summer *summer, uint64_t offset, const guchar *bytes, size_t length);

/* The same, and it gives tn_crc32c() of all the bytes, with one pass over them for both. */
uint32_t tn_summer_add_to_crc(tn_summer *summer, uint32_t crc, uint64_t offset, const guchar *bytes,
                              size_t length);

/* Hands over the checksums that wait. */
void tn_summer_flush(tn_summer *summer);

/* The file ends at `at`. */
void tn_summer_end(tn_summer *summer);

/* Where a file's checksums come from. */
typedef struct {
    bool (*get)(void *data, uint64_t first, size_t count, uint32_t *sums, tfdsname_error **error);
    /* After a mismatch, fails if the checksums are what changed. May be NULL. */
    bool (*require_sound)(void *data, tfdsname_error **error);
    void *data;
} tn_sums;

/* A position in a file whose bytes are given only once their block is verified. */
typedef struct tn_blocks {
    tn_sums sums;
    uint64_t size;
    uint64_t offset;               /* of the next byte; the caller may move it */
    uint64_t held_start, held_end; /* of a verified block that was wanted only in part */
    guchar held[TN_BLOCK];
} tn_blocks;

void tn_blocks_init(tn_blocks *blocks, tn_sums sums, uint64_t size, uint64_t offset);

/* Gives at least one of the `length` bytes, which must lie in the file; or -1. It stops before a
 * block that has changed, and fails with DAMAGED only if that is the first. */
int64_t tn_blocks_read(tn_blocks *blocks, tn_reader *reader, guchar *to, size_t length,
                       tfdsname_error **error);

#endif
