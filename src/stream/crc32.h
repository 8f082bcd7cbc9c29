/* zlib's CRC-32 of the next bytes of a stream, through ISA-L. */
#ifndef TN_STREAM_CRC32_H
#define TN_STREAM_CRC32_H

#include "stream/stream.h"

/* Takes `length` bytes and adds them to `*crc`, which starts at 0. Gives false if they end early.
 */
bool tn_crc32_stored(tn_stream *stream, uint64_t length, uint32_t *crc);

/* Room to inflate in, which serves any number of calls. Free it with g_free(). */
typedef struct tn_inflater tn_inflater;
tn_inflater *tn_inflater_new(void);

/* The same for what `length` bytes of raw deflate hold. Gives false unless they are sound, and
 * inflate to `plain_length`. */
bool tn_crc32_deflated(tn_stream *stream, tn_inflater *inflater, uint64_t length,
                       uint64_t plain_length, uint32_t *crc);

#endif
