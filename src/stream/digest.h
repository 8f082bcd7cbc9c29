/* The digests of a file's stored bytes, any number of them in one reading.
 *
 * A digest is the text "ALGORITHM:HEX". The algorithms have the names, and give the digits, that
 * Python's hashlib and xxhash do. There are also `crc32c`, and `git` for the id of a Git blob. */
#ifndef TN_CONTAINER_DIGEST_H
#define TN_CONTAINER_DIGEST_H

#include "stream/stream.h"

typedef struct tn_digests tn_digests;

/* The number of hex digits, or 0 for an algorithm that we don't know. A whole digest will do too.
 */
size_t tn_digest_digits(const char *algorithm);

/* The algorithms that manifests usually have, up to a NULL. */
extern const char *const tn_usual_digests[];

/* Taps a stream from which nothing has been read. The stream can't be read once this is freed. */
tn_digests *tn_digests_begin(tn_stream *stream);
void tn_digests_free(tn_digests *digests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_digests, tn_digests_free)

/* Before anything is read, asks for the algorithm of `digest`, whose hex may be empty. It fails if
 * the algorithm is unknown, or its library is absent or refuses it. The others go on regardless. */
bool tn_digests_add(tn_digests *digests, const char *digest, tfdsname_error **error);

/* Once all are added: the stream's `tap_crc`, which is NULL if another algorithm is among them. */
uint32_t *tn_digests_lone_crc(tn_digests *digests);

/* Reads the rest. Any failure is the stream's `error`, and then the digests mean nothing. */
void tn_digests_end(tn_digests *digests, tn_stream *stream);

/* After the end, the lower-case hex for the algorithm of `digest`; or NULL if it was not added. */
const char *tn_digests_hex(const tn_digests *digests, const char *digest);

#endif
