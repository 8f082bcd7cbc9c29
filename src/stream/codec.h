/* The compressions that may lie around a whole file. */
#ifndef TN_STREAM_CODEC_H
#define TN_STREAM_CODEC_H

#include <glib.h>
#include <stdbool.h>
#include <tfdsname/error.h>

/* Small enough to stay in a core's cache between a read and its checksum. */
enum { TN_WINDOW = 128 * 1024 };

/* TN_WINDOW bytes, of which those from `at` up to `end` wait to be used. */
typedef struct {
    guchar *bytes;
    size_t at;
    size_t end;
} tn_window;

typedef enum { TN_MID_STREAM, TN_AT_BOUNDARY, TN_UNDECODABLE, TN_OVER_LIMITS } tn_decoded;

/* What the last bytes of a file show. */
typedef enum { TN_END_IS_UNKNOWN, TN_END_IS_SOUND, TN_END_IS_CUT } tn_ending;

struct tn_stream;

typedef struct {
    const char *extensions[4];                          /* up to a NULL */
    const char *damaged;                                /* the verdict's words */
    bool (*starts)(const guchar *bytes, size_t length); /* or would, if there were more bytes */
    const char *beyond_us;                              /* the words for TN_OVER_LIMITS */
    bool (*load)(tfdsname_error **error); /* its library, before begin(); NULL if that is linked */
    void *(*begin)(void);
    /* Lets a new decoder take far more memory than a reader's may. NULL if none needs that. */
    void (*raise_limit)(void *decoder);
    /* Judges the last `length` bytes of a file of `size`. NULL if they never show anything. */
    tn_ending (*judge_end)(const guchar *bytes, size_t length, uint64_t size);
    /* Takes from `in` and appends to `out`. A file may end at a boundary. */
    tn_decoded (*decode)(void *decoder, tn_window *in, tn_window *out);
    void (*end)(void *decoder);
    size_t (*memory)(const void *decoder); /* that it holds, once it has begun to decode */
    /* Follows the stored bytes to their end without decoding them. NULL if that can't be done. */
    tn_decoded (*skim)(struct tn_stream *stream);
    /* Whether checksums covered all that was decoded. NULL if they always do. */
    bool (*had_checksums)(const void *decoder);
    bool has_mark; /* a file with one of its extensions must start with that */
} tn_codec;

static inline size_t tn_length_without_zeros(const guchar *bytes, size_t length)
{
    static const guchar zeros[64];
    while (length >= sizeof zeros && !memcmp(bytes + length - sizeof zeros, zeros, sizeof zeros))
        length -= sizeof zeros;
    while (length && !bytes[length - 1])
        length--;
    return length;
}

extern const tn_codec tn_gzip, tn_zlib, tn_zstd, tn_xz, tn_bzip2;

#endif
