/* Decoding with more memory than readers get. One stream of a process does so at a time. */
#ifndef TN_STREAM_RAISED_LIMIT_H
#define TN_STREAM_RAISED_LIMIT_H

#include "stream/stream.h"

/* Waits for its turn, and makes the content the stored bytes again, from their start. A codec that
 * is then set has a raised limit. Gives false, and fails the stream, if it is told to stop. */
bool tn_raise_limit(tn_stream *stream);

/* Frees the decoder's memory, and ends the turn. No more can be decoded without going back. */
void tn_restore_limit(tn_stream *stream);

#endif
