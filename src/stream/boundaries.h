/* Collects the boundaries of examples for a stream's `on_examples`, while a container verifies the
 * file. The container says where examples end, and the stream sums the bytes that it takes. */
#ifndef TN_STREAM_BOUNDARIES_H
#define TN_STREAM_BOUNDARIES_H

#include "stream/stream.h"

typedef struct tn_boundaries {
    tn_stream *stream;
    uint64_t summed; /* the bytes before this offset are in the checksums */
    uint32_t crc;    /* of the bytes since the latest boundary, or since an undecided candidate */
    tn_boundary candidate;
    /* A tap that is only a CRC32C sees no bytes meanwhile. At the end it gets the checksums of the
     * examples, joined, which spares a second pass. */
    bool replaces_tap;
    uint32_t tapped_crc; /* from the start to where the tap stopped */
    tn_boundary joined;  /* from the start to the latest boundary */
    /* The latest end that was given. A file that is read again gives only later ones. */
    uint64_t given;
    size_t count;
    tn_boundary batch[256];
} tn_boundaries;

/* Collects from the stream's offset on, if it has `on_examples` and no compression. Until the end,
 * a seek reads through, and must not go back. */
void tn_boundaries_begin(tn_boundaries *all, tn_stream *stream);

/* Gives `on_examples` what is left. `crc` then covers the bytes after the last boundary. */
void tn_boundaries_end(tn_boundaries *all);

/* Sums the bytes that were taken. It also gives the view to the stream's `stored_summer`, which
 * waits while boundaries are collected, so that one pass can serve both. The stream calls this
 * before it drops any bytes. */
void tn_boundaries_settle(tn_boundaries *all);

void tn_boundaries_add(tn_boundaries *all, tn_boundary boundary);

/* These are for containers, which call them whether or not boundaries are being collected. */

/* As tn_crc32c(), for the bytes of the view from the content's `offset`. */
uint32_t tn_view_crc32c(tn_stream *stream, uint32_t crc, uint64_t offset, size_t length);

/* As tn_take(), for bytes whose CRC32C the container has computed, so that nothing sums them again.
 */
void tn_take_summed(tn_stream *stream, size_t count, uint32_t crc);

/* An example ends at the stream's offset. */
void tn_end_example(tn_stream *stream);

/* One may end there. Once more bytes have shown whether it does, call the second. */
void tn_propose_end(tn_stream *stream);
void tn_decide_end(tn_stream *stream, bool is_end);

#endif
