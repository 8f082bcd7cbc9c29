/* Riegeli's chunks, of which an ArrayRecord file is made too. */
#ifndef TN_FORMATS_RIEGELI_H
#define TN_FORMATS_RIEGELI_H

#include "container/container.h"

/* A block header interrupts the chunks at the start of every block. */
enum { TN_RIEGELI_BLOCK = 64 * 1024 };

typedef struct {
    guchar type;
    uint64_t size; /* of its data */
    uint64_t records;
    uint64_t end; /* the offset of the next chunk */
} tn_chunk;

/* Judges the fixed bytes that start a file. */
tn_verdict tn_riegeli_open(tn_stream *stream);

/* Takes 1 to `most` bytes that are no block header, and gives their number; or 0 at the end. */
size_t tn_riegeli_next(tn_stream *stream, uint64_t most, const guchar **bytes);

/* Reads the header of the chunk at `offset`, and stands at its data. */
bool tn_riegeli_chunk(tn_stream *stream, uint64_t offset, tn_chunk *chunk);

/* Counts the records before the chunk at `end`, or for UINT64_MAX all, from the chunks' headers. */
tn_verdict tn_riegeli_walk(tn_stream *stream, uint64_t end);

#endif
