#include "stream/pieces.h"

#include "base/parallel.h"
#include "stream/boundaries.h"
#include "stream/crc32c.h"

enum {
    PIECES_PER_THREAD = 4, /* so that a thread which gets less time holds up no other */
    OVERLAP = 16,          /* of the views that are searched for the start of an example */
    /* Boundaries wait in memory for the pieces before theirs, so such pieces are kept short. */
    PIECE_WITH_BOUNDARIES = 2 * TN_SHORTEST_PIECE,
};

typedef struct {
    uint64_t start, end;
    uint64_t tap_start; /* the stream's own tap has seen the bytes before this */
    uint32_t crc;
    uint64_t transferred;
    GArray *boundaries; /* or NULL */
    uint32_t rest_crc;  /* of the bytes after the last of those */
} piece;

typedef struct {
    tn_loop loop;
    const tn_stream *whole;
    const tn_piecework *work;
    piece *pieces;
} team;

static void add_to_crc(void *data, const guchar *bytes, size_t length)
{
    uint32_t *crc = data;
    *crc = ~tn_crc32c(~*crc, bytes, length);
}

static void keep_boundaries(void *data, const tn_boundary *boundaries, size_t count)
{
    g_array_append_vals(data, boundaries, (guint)count);
}

/* A block that spans two pieces is summed by the later one. */
static bool begin_summer(tn_stream *stream, tn_summer *summer, const tn_summer *whole,
                         uint64_t start)
{
    guchar before[TN_BLOCK];
    size_t length = start % TN_BLOCK;
    *summer = (tn_summer){whole->take, whole->data, .size = whole->size, .at = start - length};
    stream->stored_summer = summer;
    if (!length || stream->error)
        return !stream->error;
    tn_reader_seek(&stream->reader, summer->at);
    if (tn_reader_read(&stream->reader, before, length, NULL) != (int64_t)length)
        return false;
    tn_summer_add(summer, summer->at, before, length);
    return true;
}

static void read_piece(void *data, size_t i)
{
    team *t = data;
    piece *p = &t->pieces[i];
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, t->whole->store, t->whole->reader.path, p->end, t->whole->watch);
    stream.reader.size = p->end;
    stream.bytes_read = CLAMP(t->whole->bytes_read, p->start, p->end);
    tn_summer summer;
    bool is_whole = (!t->whole->stored_summer ||
                     begin_summer(&stream, &summer, t->whole->stored_summer, p->start)) &&
                    tn_seek(&stream, p->start);
    stream.tap = t->whole->tap ? add_to_crc : NULL;
    stream.tap_data = stream.tap_crc = &p->crc;
    stream.tapped = p->tap_start;
    if (t->whole->boundaries) {
        stream.on_examples = keep_boundaries;
        stream.example_data = p->boundaries = g_array_new(FALSE, FALSE, sizeof(tn_boundary));
    }
    tn_boundaries boundaries;
    tn_boundaries_begin(&boundaries, &stream);
    is_whole = is_whole && (!t->work->judge || t->work->judge(&stream, t->work->data));
    tn_boundaries_end(&boundaries);
    p->rest_crc = boundaries.crc;
    if (is_whole && stream.tap && stream.flow <= TN_ENDED)
        tn_stream_drain(&stream);
    if (stream.stored_summer)
        tn_summer_flush(&summer);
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

/* An example may start in earlier pieces, as blank lines do. `*open` is the CRC of those bytes. */
static void pass_boundaries_on(const piece *p, tn_boundaries *to, uint32_t *open)
{
    uint64_t start = p->start;
    for (guint i = 0; i < p->boundaries->len; i++) {
        tn_boundary next = g_array_index(p->boundaries, tn_boundary, i);
        next.crc = tn_crc32c_join(*open, next.crc, next.end - start);
        tn_boundaries_add(to, next);
        *open = 0;
        start = next.end;
    }
    *open = tn_crc32c_join(*open, p->rest_crc, p->end - start);
}

static bool read_group(tn_stream *stream, piece *pieces, size_t count, const tn_piecework *work,
                       uint32_t *open)
{
    team t = {{.count = count, .threads = stream->threads, .work = read_piece, .data = &t},
              stream,
              work,
              pieces};
    tn_run_loop(&t.loop);
    bool is_whole = !atomic_load(&t.loop.stop);
    for (piece *p = pieces; p < pieces + count; p++) {
        stream->transferred += p->transferred;
        if (is_whole && p->boundaries)
            pass_boundaries_on(p, stream->boundaries, open);
        g_clear_pointer(&p->boundaries, g_array_unref);
    }
    /* The pieces have told the watch of their bytes. */
    stream->bytes_read = MAX(stream->bytes_read, pieces[count - 1].end);
    return is_whole;
}

bool tn_read_in_pieces(tn_stream *stream, uint64_t start, const tn_piecework *work)
{
    uint64_t length = stream->reader.size - start;
    size_t group = (size_t)stream->threads * PIECES_PER_THREAD;
    uint64_t count = MIN(length / TN_SHORTEST_PIECE, group);
    if (!tn_can_split(stream) || stream->flow > TN_ENDED || count < 2)
        return false;
    if (stream->boundaries)
        count = MAX(count, length / PIECE_WITH_BOUNDARIES);
    g_autoptr(GArray) all = cut(stream, start, count, work);
    piece *pieces = (piece *)all->data;
    uint32_t open = 0;
    for (size_t i = 0; i < all->len; i += group) {
        if (!read_group(stream, pieces + i, MIN(group, all->len - i), work, &open))
            return false;
    }
    for (const piece *p = pieces; stream->tap && p < pieces + all->len; p++) {
        *stream->tap_crc = tn_crc32c_join(*stream->tap_crc, p->crc, p->end - p->tap_start);
        stream->tapped = p->end;
    }
    return true;
}
