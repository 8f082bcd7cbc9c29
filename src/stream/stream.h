/* The content of one file, decompressed if need be. Only what is asked for is read. */
#ifndef TN_STREAM_STREAM_H
#define TN_STREAM_STREAM_H

#include <stdatomic.h>

#include "base/growing.h"
#include "base/options.h"
#include "storage/store.h"
#include "stream/blocks.h"
#include "stream/codec.h"

typedef enum {
    TN_FLOWING,
    TN_ENDED,
    TN_CUT,       /* the compression stops short, or the file shrank */
    TN_GARBLED,   /* the compression is damaged */
    TN_BEYOND_US, /* it needs a larger window than we allow, or a dictionary */
    TN_FAILED,    /* with `error`, or because it was told to stop */
} tn_flow;

/* The file beside another that has its tables. Its size is found before any threads start. */
typedef struct {
    const char *path; /* or NULL */
    uint64_t size;
    tn_sums sums; /* to verify it with, if `get` is set */
} tn_companion;

/* Where an example's stored bytes end, and their CRC32C. They start where the example before ends,
 * or at 0. */
typedef struct {
    uint64_t end;
    uint32_t crc;
} tn_boundary;

typedef struct tn_stream {
    uint64_t offset; /* of the next byte of content */
    tn_flow flow;    /* of what follows the view */
    tfdsname_error *error;
    const tn_codec *codec; /* or NULL */
    bool has_trailer;      /* it is garbled by what follows a whole member or frame */
    bool is_excerpt;       /* it ends with an example, and not as a file does */

    bool has_raised_limit; /* its codec's raise_limit() applies */
    bool is_quick;         /* a container's verify() is to read only the file's ends */
    bool spares_bytes;     /* in a store, a seek prefers a new request to reading through */
    uint64_t transferred;  /* bytes that were read from storage, repeats included */

    /* If set, a container's verify() calls this for each name inside the file. The name has no NUL
     * after it, and lasts only for the call. */
    void (*on_name)(void *data, const char *name, size_t length);
    void *name_data;

    /* If set, tn_verify() of a container that takes offsets gives this the boundary of every
     * example of an uncompressed file, in order and on the caller's thread. They mean nothing
     * unless the verdict is whole. */
    void (*on_examples)(void *data, const tn_boundary *boundaries, size_t count);
    void *example_data;
    struct tn_boundaries *boundaries; /* while they are collected for that */

    /* If set, this sees each stored byte once and in order, so a seek reads through. */
    void (*tap)(void *data, const guchar *bytes, size_t length);
    void *tap_data;
    uint64_t tapped;
    uint32_t *tap_crc; /* if all that the tap does is to update this register of a CRC32C */
    unsigned threads;  /* that may read it in pieces */
    /* The container reads a directory, and will come back for the rest. Meanwhile a seek skips even
     * with a tap, which waits where the bytes that it has seen end. */
    bool looks_ahead;

    /* If set, these see the stored bytes, and what a codec makes of them, as they are read. */
    tn_summer *stored_summer, *content_summer;
    tn_blocks *blocks; /* while the stored bytes are verified */
    size_t held;       /* the length of the content, if the view has all of it; else 0 */

    tn_companion companion; /* the caller sets these three */
    tn_dialect dialect;
    const struct tn_heading *heading;

    const tn_store *store;
    tn_reader reader;
    tn_watch *watch;
    tn_window view;
    tn_window stored; /* what waits for the codec */
    void *decoder;
    tn_decoded decoded;
    size_t step; /* of the next read. It starts small after a seek, and grows */
    uint64_t bytes_read;
} tn_stream;

/* `watch` may be NULL. A failure shows as a stream that is empty and has an `error`. */
void tn_stream_open(tn_stream *stream, const tn_store *store, const char *path, uint64_t size,
                    tn_watch *watch);
void tn_stream_close(tn_stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_stream, tn_stream_close)

/* Gives no stored byte before its block is verified. Nothing may have been read yet. */
void tn_stream_verify(tn_stream *stream, tn_sums sums);

/* Ends that for uncompressed content, and forgets any failure. */
void tn_stream_stop_verifying(tn_stream *stream);

/* Decodes all the content into memory, so that going back costs nothing. Gives false if it is over
 * `most` bytes or damaged. Either way it then stands at the start, unless it has failed. */
bool tn_stream_hold(tn_stream *stream, size_t most);

/* A shorter piece is not worth a thread. */
enum { TN_SHORTEST_PIECE = 4 << 20 };

/* Whether tn_read_in_pieces() can read it, if it is long enough. */
static inline bool tn_can_split(const tn_stream *stream)
{
    return stream->threads > 1 && !stream->codec && !stream->reader.callbacks &&
           (!stream->tap || stream->tap_crc);
}

/* Makes the content what the codec gives. Nothing may have been taken yet. Without the codec's
 * library, the stream is empty and has an `error`. */
void tn_stream_decode(tn_stream *stream, const tn_codec *codec);

/* Makes the content the stored bytes again, from their start. */
void tn_stream_undecode(tn_stream *stream);

/* The part of tn_peek() that reads. */
void tn_stream_fill(tn_stream *stream, size_t wanted);

/* Shows at least `wanted` bytes, at most TN_WINDOW, unless the content ends first. Returns how many
 * there are at `*bytes`, which lasts until the next call that reads. */
static inline size_t tn_peek(tn_stream *stream, size_t wanted, const guchar **bytes)
{
    /* Footers are read a byte at a time, so the usual case makes no call. */
    if (stream->view.end - stream->view.at < wanted)
        tn_stream_fill(stream, wanted);
    *bytes = stream->view.bytes + stream->view.at;
    return stream->view.end - stream->view.at;
}

/* Moves past bytes that were shown. */
static inline void tn_take(tn_stream *stream, size_t count)
{
    stream->view.at += count;
    stream->offset += count;
}

/* Shows and takes exactly `count` bytes, at most TN_WINDOW; or gives NULL. */
static inline const guchar *tn_next(tn_stream *stream, size_t count)
{
    const guchar *bytes;
    if (tn_peek(stream, count, &bytes) < count)
        return NULL;
    tn_take(stream, count);
    return bytes;
}

/* Gives false past the end, and then stands at the end. Going back in compressed content starts it
 * over. */
bool tn_seek(tn_stream *stream, uint64_t offset);

/* Takes `length` bytes from `offset`, or gives NULL. After a jump it reads just those. They last
 * until the next call that reads, and are put in `spill` if they don't fit the window. */
const guchar *tn_read_at(tn_stream *stream, uint64_t offset, size_t length, tn_growing *spill,
                         bool *is_out_of_memory);

/* What a quick check usually reads at each end of a file. */
enum { TN_END_BYTES = 4096 };

/* Shows the last `length` bytes of uncompressed content, at most TN_WINDOW, and stands before them.
 * Gives NULL if they can't be read. */
const guchar *tn_peek_end(tn_stream *stream, size_t length);

/* A stream of bytes that were fetched from `offset`. It is not to be closed. */
static inline tn_stream tn_excerpt(const guchar *bytes, size_t length, uint64_t offset)
{
    return (tn_stream){.offset = offset,
                       .flow = TN_ENDED,
                       .is_excerpt = true,
                       .reader = {.fd = -1, .offset = offset + length, .size = offset + length},
                       .view = {(guchar *)bytes, 0, length}};
}

/* Sets `looks_ahead` unless the check is quick. Nothing may have been taken yet. */
void tn_stream_look_ahead(tn_stream *stream);

/* The length of the content. Compressed content is read to its end for that. */
uint64_t tn_stream_length(tn_stream *stream);

/* Gives the tap the stored bytes that it has not seen, and ends the stream. */
void tn_stream_drain(tn_stream *stream);

/* A little-endian number of up to eight bytes. */
static inline uint64_t tn_load(const guchar *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return GUINT64_FROM_LE(value);
}

#endif
