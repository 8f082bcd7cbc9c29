/* The checksums of a file's stored bytes: CRC32C for an index, and a manifest's own. */
#ifndef TN_CONTAINER_DIGEST_H
#define TN_CONTAINER_DIGEST_H

#include "container/stream.h"

typedef struct {
    const char *wanted; /* as in tn_shard, or NULL */
    GChecksum *hash;
    uint32_t crc;
} tn_digest;

/* Taps a stream from which nothing has been read. */
void tn_digest_begin(tn_digest *digest, const char *wanted, tn_stream *stream);

void tn_digest_clear(tn_digest *digest);

/* Reads the rest, and says whether the digest is the wanted one. `crc` is final after that. */
bool tn_digest_end(tn_digest *digest, tn_stream *stream);

#endif
