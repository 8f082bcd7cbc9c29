/*
 * A lane keeps one file open, and the pieces of one window in memory. A piece is read when it is
 * first drawn from, so no file is opened that the walk's paths leave out. A shuffle without lanes
 * reads each example where it lies, and keeps the rows of compressed files as pieces for good.
 *
 * A piece ends early at damage. What lies beyond is read alone when it is drawn, so that the
 * failure comes at a position that wants the damaged example.
 */
#include "mix/fetcher.h"

#include "base/error.h"
#include "read/cursors.h"

/* Lanes that start in one file learn from each other's scans of it. */
enum { MOST_MARKS = 1 << 20, LEAST_STRIDE = 1024 };

typedef struct {
    uint32_t row;
    uint64_t skip;
    tn_growing examples; /* packed */
    tn_growing starts;   /* of those, as size_t */
} piece;

/* An open file of a source's row. */
typedef struct {
    tn_cursor *cursor; /* or NULL */
    uint32_t row;
} open_row;

typedef struct {
    uint64_t epoch, window;
    GPtrArray *pieces;
    open_row file;
    bool is_at_window; /* the file stands at the start of the next one */
} lane;

typedef struct {
    const tfdsname_plan *plan;
    tn_supply supply;
    tn_cursors *cursors; /* in a shuffle without lanes; else NULL */
    GHashTable *lanes;   /* by their places in the walk */
    GHashTable *held;    /* pieces, by row */
    GHashTable *marks;   /* by row */
} source;

struct tn_fetcher {
    tn_fetching *all;
    const tfdsname_mix *mix;
    tn_store *store;
    tn_watch watch;
    tn_example example;
    source *sources;
};

static void piece_free(void *data)
{
    piece *p = data;
    g_free(p->examples.bytes);
    g_free(p->starts.bytes);
    g_free(p);
}

static void close_row(open_row *file)
{
    g_clear_pointer(&file->cursor, tn_cursor_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(open_row, close_row)

static void lane_free(void *data)
{
    lane *l = data;
    g_ptr_array_unref(l->pieces);
    close_row(&l->file);
    g_free(l);
}

static void marks_free(void *marks)
{
    g_free(((tn_marks *)marks)->starts.bytes);
    g_free(marks);
}

tn_fetcher *tn_fetcher_new(tn_fetching *all)
{
    const tfdsname_mix *mix = all->walk->mix;
    tn_fetcher *f = g_new(tn_fetcher, 1);
    *f = (tn_fetcher){all,
                      mix,
                      tn_store_new_watched(&all->options, &f->watch),
                      {.stop = &all->stop},
                      .sources = g_new0(source, mix->source_count)};
    return f;
}

void tn_fetcher_free(tn_fetcher *fetcher)
{
    for (source *s = fetcher->sources; s < fetcher->sources + fetcher->mix->source_count; s++) {
        if (!s->plan)
            continue;
        g_hash_table_unref(s->lanes);
        g_hash_table_unref(s->held);
        g_hash_table_unref(s->marks);
        g_clear_pointer(&s->cursors, tn_cursors_free);
        tn_supply_clear(&s->supply);
    }
    tn_example_clear(&fetcher->example);
    tn_store_free(fetcher->store);
    g_free(fetcher->sources);
    g_free(fetcher);
}

static source *source_of(tn_fetcher *f, const tn_draw *draw)
{
    source *s = &f->sources[draw->source];
    if (s->plan)
        return s;
    const tn_mix_source *whole = &f->mix->sources[draw->source];
    const tfdsname_dataset *dataset = whole->plan->dataset;
    *s = (source){whole->plan, tn_supply_of(dataset, f->store, &f->watch),
                  .lanes = g_hash_table_new_full(NULL, NULL, NULL, lane_free),
                  .held = g_hash_table_new_full(NULL, NULL, NULL, piece_free),
                  .marks = g_hash_table_new_full(NULL, NULL, NULL, marks_free)};
    if (tn_mix_is_scattered(f->mix)) {
        s->cursors = tn_cursors_new(dataset, &f->all->options, &f->watch);
        tn_cursors_limit(s->cursors, f->all->budget / 4 / f->all->threads / f->mix->source_count);
        tn_cursors_remember(s->cursors, whole->examples / f->all->threads);
    }
    return s;
}

static tn_marks *marks_of(const tn_fetcher *f, source *s, uint32_t row)
{
    tn_marks *marks = g_hash_table_lookup(s->marks, GUINT_TO_POINTER(row));
    if (!marks) {
        marks = g_new0(tn_marks, 1);
        marks->stride = MAX(f->mix->examples / MOST_MARKS, LEAST_STRIDE);
        g_hash_table_insert(s->marks, GUINT_TO_POINTER(row), marks);
    }
    return marks;
}

static const tn_split *split_of(const source *s, uint32_t row)
{
    return &s->plan->dataset->splits[s->plan->rows[row].split];
}

/* Reads the draw's example into the fetcher's own. */
static bool read_on(tn_fetcher *f, source *s, open_row *file, const tn_draw *draw,
                    tfdsname_error **error)
{
    if (file->cursor && (file->row != draw->row || file->cursor->record > draw->example))
        close_row(file);
    if (!file->cursor) {
        const tn_plan_row *row = &s->plan->rows[draw->row];
        const tn_split *split = split_of(s, draw->row);
        tn_extent extent = TN_SOME_OF_IT;
        if (draw->finishes_row && row->skip + row->take == tn_shard_length(split, row->index))
            extent = draw->example ? TN_TO_ITS_END : TN_ALL_OF_IT;
        *file = (open_row){tn_cursor_open(&s->supply, split, row->index, draw->example, extent,
                                          marks_of(f, s, draw->row), error),
                           draw->row};
    }
    if (file->cursor && tn_cursor_read(file->cursor, draw->example, &f->example, error))
        return true;
    close_row(file);
    return false;
}

/* Closes a file after its row's last example, and verifies it after its own. */
static bool leave_if_done(const source *s, open_row *file, tfdsname_error **error)
{
    const tn_plan_row *row = &s->plan->rows[file->row];
    tn_cursor *cursor = file->cursor;
    if (!cursor || cursor->record < row->skip + row->take)
        return true;
    bool is_sound = cursor->record < tn_shard_length(cursor->split, cursor->shard) ||
                    tn_cursor_finish(cursor, error);
    close_row(file);
    return is_sound;
}

static bool fail_for_memory(const source *s, uint32_t row, tfdsname_error **error)
{
    return tn_fail_memory(error, tfdsname_plan_path(s->plan, row));
}

static bool read_one(tn_fetcher *f, source *s, open_row *file, const tn_draw *draw, tn_growing *to,
                     tfdsname_error **error)
{
    return read_on(f, s, file, draw, error) &&
           (tn_pack(to, &f->example) || fail_for_memory(s, draw->row, error)) &&
           leave_if_done(s, file, error);
}

static bool count_as_held(tn_fetcher *f, const source *s, uint32_t row, size_t bytes,
                          tfdsname_error **error)
{
    if (atomic_fetch_add(&f->all->held, bytes) + bytes <= f->all->budget)
        return true;
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "with %s, the files that can't seek are over the budget of %" PRIu64 " MiB",
            tfdsname_plan_path(s->plan, row), f->all->budget >> 20);
    return tn_hint(error, "set 'lanes', or allow more memory");
}

/* Fills a piece with the draw's examples from `skip` on. */
static bool load(tn_fetcher *f, source *s, open_row *file, tn_draw draw, piece *p,
                 tfdsname_error **error)
{
    *p = (piece){draw.row, draw.skip};
    for (draw.example = draw.skip; draw.example < draw.skip + draw.take; draw.example++) {
        size_t start = p->examples.length;
        if (!read_on(f, s, file, &draw, NULL))
            return true;
        if (!tn_pack(&p->examples, &f->example) || !tn_append(&p->starts, &start, sizeof start))
            return fail_for_memory(s, draw.row, error);
        if (s->cursors &&
            !count_as_held(f, s, draw.row, p->examples.length - start + sizeof start, error))
            return false;
    }
    return leave_if_done(s, file, error);
}

static bool take_from(tn_fetcher *f, source *s, const piece *p, const tn_draw *draw, tn_growing *to,
                      tfdsname_error **error)
{
    uint64_t i = draw->example - p->skip;
    if (i >= p->starts.length / sizeof(size_t)) {
        g_auto(open_row) file = {0};
        return read_one(f, s, &file, draw, to, error);
    }
    const tn_packed *head = tn_packed_at(&p->examples, ((size_t *)(void *)p->starts.bytes)[i]);
    return tn_append(to, head, tn_packed_size(head)) || fail_for_memory(s, draw->row, error);
}

static bool fetch_anywhere(tn_fetcher *f, source *s, const tn_draw *draw, tn_growing *to,
                           tfdsname_error **error)
{
    piece *p = g_hash_table_lookup(s->held, GUINT_TO_POINTER(draw->row));
    if (p)
        return take_from(f, s, p, draw, to, error);
    tn_cursor *cursor =
        tn_cursors_get(s->cursors, split_of(s, draw->row), s->plan->rows[draw->row].index,
                       draw->example, TN_SOME_OF_IT, error);
    if (!cursor)
        return false;
    if (!cursor->stream.codec)
        return tn_cursor_read(cursor, draw->example, &f->example, error) &&
               (tn_pack(to, &f->example) || fail_for_memory(s, draw->row, error));
    tn_cursors_close(s->cursors, cursor);
    g_hash_table_insert(s->held, GUINT_TO_POINTER(draw->row), p = g_new0(piece, 1));
    g_auto(open_row) file = {0};
    return load(f, s, &file, *draw, p, error) && take_from(f, s, p, draw, to, error);
}

static piece *add_piece(lane *l)
{
    piece *p = g_new0(piece, 1);
    g_ptr_array_add(l->pieces, p);
    return p;
}

/* Where the window starts in the open file and the draw lies in a later one, the rest of the open
 * file is read first, as it would be slow to get back there. */
static bool enter_window(tn_fetcher *f, source *s, lane *l, const tn_draw *draw,
                         tfdsname_error **error)
{
    bool follows = l->is_at_window && l->epoch == draw->epoch && l->window + 1 == draw->window;
    g_ptr_array_set_size(l->pieces, 0);
    l->epoch = draw->epoch;
    l->window = draw->window;
    l->is_at_window = false;
    if (!follows || !l->file.cursor || draw->starts_window)
        return true;
    const tn_plan_row *row = &s->plan->rows[l->file.row];
    uint64_t next = l->file.cursor->record;
    tn_draw rest = {.row = l->file.row, .skip = next, .take = row->skip + row->take - next};
    return load(f, s, &l->file, rest, add_piece(l), error);
}

static bool fetch_in_lane(tn_fetcher *f, source *s, const tn_draw *draw, tn_growing *to,
                          tfdsname_error **error)
{
    void *place = GSIZE_TO_POINTER(tn_walk_lane_place(f->all->walk, draw->position));
    lane *l = g_hash_table_lookup(s->lanes, place);
    if (!l) {
        g_hash_table_insert(s->lanes, place, l = g_new0(lane, 1));
        l->pieces = g_ptr_array_new_with_free_func(piece_free);
    }
    if (!f->mix->has_seed)
        return read_one(f, s, &l->file, draw, to, error);
    if ((l->epoch != draw->epoch || l->window != draw->window) &&
        !enter_window(f, s, l, draw, error))
        return false;
    for (guint i = 0; i < l->pieces->len; i++) {
        const piece *p = l->pieces->pdata[i];
        if (p->row == draw->row && p->skip == draw->skip)
            return take_from(f, s, p, draw, to, error);
    }
    /* Once the window's last piece is in, its file must stay open for the next window. */
    g_auto(open_row) other = {0};
    piece *p = add_piece(l);
    if (!load(f, s, l->is_at_window ? &other : &l->file, *draw, p, error))
        return false;
    l->is_at_window = l->file.cursor != NULL;
    return take_from(f, s, p, draw, to, error);
}

uint64_t tn_fetcher_key(const tfdsname_walk *walk, const tn_draw *draw)
{
    return draw->source +
           (tn_mix_is_scattered(walk->mix) ? draw->row : tn_walk_lane_place(walk, draw->position));
}

bool tn_fetch(tn_fetcher *fetcher, const tn_draw *draw, tn_growing *to, tfdsname_error **error)
{
    source *s = source_of(fetcher, draw);
    return (s->cursors ? fetch_anywhere : fetch_in_lane)(fetcher, s, draw, to, error);
}
