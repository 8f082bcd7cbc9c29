#include "stream/pieces.h"

#include "base/parallel.h"
#include "stream/crc32c.h"

enum {
    PIECES_PER_THREAD = 4, /* so that a thread which gets less time holds up no other */
    OVERLAP = 16,          /* of the views that are searched for the start of an example */
};

typedef struct {
    uint64_t start, end;
    uint64_t tap_start; /* the stream's own tap has seen the bytes before this */
    uint32_t crc;
    uint64_t transferred;
} piece;

typedef struct {
    tn_loop loop;
    const tn_stream *whole;
    const tn_piecework *work;
    piece *pieces;
} team;

/* The product of two polynomials modulo CRC32C's, each with x^0 in its top bit. */
static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? 0x82f63b78U : 0))
        product ^= a >> 31 ? b : 0;
    return product;
}

/* What a CRC's register holds after that many more zero bytes. */
static uint32_t after_zeros(uint32_t crc, uint64_t count)
{
    const uint32_t x_to_the_8th = 1U << (31 - 8);
    for (uint32_t power = x_to_the_8th; count; count >>= 1, power = multiply(power, power))
        crc = count & 1 ? multiply(crc, power) : crc;
    return crc;
}

static void add_to_crc(void *data, const guchar *bytes, size_t length)
{
    uint32_t *crc = data;
    *crc = ~tn_crc32c(~*crc, bytes, length);
}

static void read_piece(void *data, size_t i)
{
    team *t = data;
    piece *p = &t->pieces[i];
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, t->whole->store, t->whole->reader.path, p->end, t->whole->watch);
    stream.reader.size = p->end;
    stream.bytes_read = CLAMP(t->whole->bytes_read, p->start, p->end);
    bool is_whole = tn_seek(&stream, p->start);
    stream.tap = t->whole->tap ? add_to_crc : NULL;
    stream.tap_data = &p->crc;
    stream.tapped = p->tap_start;
    is_whole = is_whole && (!t->work->judge || t->work->judge(&stream, t->work->data));
    if (is_whole && stream.tap && stream.flow <= TN_ENDED)
        tn_stream_drain(&stream);
    p->transferred = stream.transferred;
    if (!is_whole || stream.flow > TN_ENDED || (stream.tap && stream.tapped < p->end))
        atomic_store(&t->loop.stop, true);
}

/* The start of an example soon after `offset`, or 0. */
static uint64_t find_cut(tn_stream *scout, uint64_t offset, const tn_piecework *work)
{
    if (!work->find_start)
        return offset;
    for (uint64_t at = offset; at - offset < TN_SHORTEST_PIECE - TN_WINDOW;
         at += TN_WINDOW - OVERLAP) {
        const guchar *bytes;
        if (!tn_seek(scout, at) || tn_peek(scout, TN_WINDOW, &bytes) < TN_WINDOW)
            break;
        size_t found = work->find_start(bytes, TN_WINDOW);
        if (found < TN_WINDOW)
            return at + found;
    }
    return 0;
}

static GArray *cut(const tn_stream *stream, uint64_t start, uint64_t count,
                   const tn_piecework *work)
{
    uint64_t size = stream->reader.size;
    uint64_t length = (size - start) / count;
    g_auto(tn_stream) scout;
    tn_stream_open(&scout, stream->store, stream->reader.path, size, NULL);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(piece));
    for (uint64_t i = 1, from = start; i <= count; i++) {
        uint64_t end = i < count ? find_cut(&scout, start + i * length, work) : size;
        if (!end)
            continue;
        piece next = {.start = from, .end = end, .tap_start = CLAMP(stream->tapped, from, end)};
        g_array_append_val(pieces, next);
        from = end;
    }
    return pieces;
}

bool tn_read_in_pieces(tn_stream *stream, uint64_t start, const tn_piecework *work)
{
    uint64_t count = MIN((stream->reader.size - start) / TN_SHORTEST_PIECE,
                         (uint64_t)stream->threads * PIECES_PER_THREAD);
    if (!tn_can_split(stream) || stream->flow > TN_ENDED || count < 2)
        return false;
    g_autoptr(GArray) pieces = cut(stream, start, count, work);
    team t = {{.count = pieces->len, .threads = stream->threads, .work = read_piece, .data = &t},
              stream,
              work,
              (piece *)pieces->data};
    tn_run_loop(&t.loop);
    /* The pieces have told the watch of their bytes. */
    stream->bytes_read = stream->reader.size;
    for (guint i = 0; i < pieces->len; i++)
        stream->transferred += t.pieces[i].transferred;
    if (atomic_load(&t.loop.stop))
        return false;
    for (guint i = 0; stream->tap && i < pieces->len; i++) {
        const piece *p = &t.pieces[i];
        *stream->tap_crc = after_zeros(*stream->tap_crc, p->end - p->tap_start) ^ p->crc;
        stream->tapped = p->end;
    }
    return true;
}
