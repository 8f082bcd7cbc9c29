/* Reading one large local file in pieces, on several threads. A tap is fed too if it is only a
 * CRC32C, as the checksums of pieces can be joined. */
#ifndef TN_STREAM_PIECES_H
#define TN_STREAM_PIECES_H

#include "stream/stream.h"

typedef struct {
    /* Where the first example starts that follows these bytes' first; or `length` if none does.
     * It may be wrong, if `judge` then refuses the piece before. NULL cuts anywhere. */
    size_t (*find_start)(const guchar *bytes, size_t length);
    /* Whether a piece is whole, as if it were a file. Threads call it at once. May be NULL. */
    bool (*judge)(tn_stream *piece, void *data);
    void *data;
} tn_piecework;

/* Reads the stored bytes from `start` on. Gives false, and leaves the stream and its tap where they
 * were, if the stream can't be split or any piece fails: reading in order then finds the cause. */
bool tn_read_in_pieces(tn_stream *stream, uint64_t start, const tn_piecework *work);

#endif
