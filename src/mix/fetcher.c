/*
 * A lane keeps one file open, and the pieces of one window. A piece is read when it is first drawn
 * from, so no file is opened that the walk's paths leave out. A shuffle without lanes reads each
 * example where it lies, and keeps the rows of files that can't seek as pieces for good.
 */
#include "mix/fetcher.h"

#include "base/error.h"
#include "read/cursors.h"

typedef struct {
    uint64_t epoch, window;
    GPtrArray *pieces;
    tn_source_file file;
    bool is_at_window; /* the file stands at the start of the next one */
} lane;

typedef struct {
    tn_source_reader reader; /* all zeros until it is drawn from */
    uint32_t row;            /* that is being read */
    tn_cursors *cursors;     /* in a shuffle without lanes; else NULL */
    GHashTable *lanes;       /* by their places in the walk */
    GHashTable *held;        /* pieces, by row */
} source;

typedef struct {
    tn_fetching *all;
    const tfdsname_mix *mix;
    tn_output *output;
    tn_store *store;
    tn_watch *watch;
    source sources[];
} thread_state;

static void lane_free(void *data)
{
    lane *l = data;
    g_ptr_array_unref(l->pieces);
    tn_source_file_close(&l->file);
    g_free(l);
}

void *tn_fetcher_new(void *all, tn_output *output, tn_store *store, tn_watch *watch)
{
    const tfdsname_mix *mix = ((tn_fetching *)all)->walk->mix;
    thread_state *f = g_malloc0(sizeof *f + mix->source_count * sizeof *f->sources);
    *f = (thread_state){all, mix, output, store, watch};
    return f;
}

void tn_fetcher_free(void *fetcher)
{
    thread_state *f = fetcher;
    for (source *s = f->sources; s < f->sources + f->mix->source_count; s++) {
        if (!s->reader.plan)
            continue;
        g_hash_table_unref(s->lanes);
        g_hash_table_unref(s->held);
        g_clear_pointer(&s->cursors, tn_cursors_free);
        tn_source_reader_clear(&s->reader);
    }
    g_free(f);
}

static source *source_of(thread_state *f, const tn_draw *draw)
{
    source *s = &f->sources[draw->source];
    if (s->reader.plan)
        return s;
    const tn_mix_source *whole = &f->mix->sources[draw->source];
    *s = (source){tn_source_reader_of(f->all, draw->source, f->output, f->store, f->watch),
                  .lanes = g_hash_table_new_full(NULL, NULL, NULL, lane_free),
                  .held = g_hash_table_new_full(NULL, NULL, NULL, tn_piece_free)};
    if (tn_mix_is_scattered(f->mix)) {
        s->cursors = tn_cursors_new(whole->plan->dataset, f->store, f->watch);
        tn_cursors_limit(s->cursors, f->all->allotted.cursors);
        tn_cursors_remember(s->cursors, whole->examples / f->all->allotted.threads);
    }
    return s;
}

/* For a file that no cursor can seek in. */
static bool fetch_from_whole(source *s, const tn_draw *draw, tfdsname_error **error)
{
    g_auto(tn_source_file) file = {0};
    tn_draw first = *draw;
    first.example = draw->skip;
    if (!tn_source_file_open(&s->reader, &file, &first, error))
        return false;
    if (tn_source_file_can_seek(&file))
        return tn_piece_put(&s->reader, &(tn_window_piece){.skip = draw->skip}, &file, draw, error);
    tn_window_piece *p = tn_piece_load(&s->reader, &file, *draw, error);
    if (!p)
        return false;
    g_hash_table_insert(s->held, GUINT_TO_POINTER(draw->row), p);
    return tn_piece_put(&s->reader, p, &file, draw, error);
}

static bool fetch_anywhere(source *s, const tn_draw *draw, tfdsname_error **error)
{
    tn_source_reader *reader = &s->reader;
    const tn_window_piece *p = g_hash_table_lookup(s->held, GUINT_TO_POINTER(draw->row));
    if (p) {
        g_auto(tn_source_file) file = {0};
        return tn_piece_put(reader, p, &file, draw, error);
    }
    if (tn_is_for_loader(reader->all->loader, reader->plan, draw->row))
        return fetch_from_whole(s, draw, error);
    const tn_plan_row *row = &reader->plan->rows[draw->row];
    tn_cursor *cursor = tn_cursors_get(s->cursors, &reader->plan->dataset->splits[row->split],
                                       row->index, draw->example, TN_SOME_OF_IT, error);
    if (!cursor)
        return false;
    if (!cursor->stream.codec)
        return tn_cursor_read(cursor, draw->example, &reader->example, error) &&
               tn_put_example(reader->output, &reader->example, error);
    tn_cursors_close(s->cursors, cursor);
    return fetch_from_whole(s, draw, error);
}

static const tn_window_piece *add_piece(source *s, lane *l, tn_source_file *file,
                                        const tn_draw *draw, tfdsname_error **error)
{
    s->row = draw->row;
    tn_window_piece *p = tn_piece_load(&s->reader, file, *draw, error);
    if (!p)
        return NULL;
    g_ptr_array_add(l->pieces, p);
    if (file == &l->file)
        l->is_at_window =
            p->count == draw->take && !draw->is_substitute && tn_source_file_is_open(file);
    return p;
}

/* Where the window starts in the open file and the draw lies in a later one, the rest of the open
 * file is read first, as it would be slow to get back there. */
static bool enter_window(source *s, lane *l, const tn_draw *draw, tfdsname_error **error)
{
    bool follows = l->is_at_window && l->epoch == draw->epoch && l->window + 1 == draw->window;
    g_ptr_array_set_size(l->pieces, 0);
    l->epoch = draw->epoch;
    l->window = draw->window;
    l->is_at_window = false;
    if (!follows || !tn_source_file_is_open(&l->file) || draw->starts_window ||
        tn_is_excluded(&s->reader.all->walk->mix->sources[draw->source], l->file.row,
                       draw->position))
        return true;
    const tn_plan_row *row = &s->reader.plan->rows[l->file.row];
    uint64_t next = l->file.next;
    tn_draw rest = {.row = l->file.row, .skip = next, .take = row->skip + row->take - next};
    return add_piece(s, l, &l->file, &rest, error) != NULL;
}

static bool fetch_in_window(source *s, lane *l, const tn_draw *draw, tfdsname_error **error)
{
    if ((l->epoch != draw->epoch || l->window != draw->window) && !enter_window(s, l, draw, error))
        return false;
    s->row = draw->row;
    /* Once the window's last piece is in, its file must stay open for the next window. */
    g_auto(tn_source_file) other = {0};
    tn_source_file *file = l->is_at_window ? &other : &l->file;
    const tn_window_piece *p = NULL;
    for (guint i = 0; !p && i < l->pieces->len; i++) {
        const tn_window_piece *one = l->pieces->pdata[i];
        p = one->row == draw->row && one->skip == draw->skip ? one : NULL;
    }
    return (p || (p = add_piece(s, l, file, draw, error))) &&
           tn_piece_put(&s->reader, p, file, draw, error);
}

static bool fetch_in_lane(const thread_state *f, source *s, const tn_draw *draw,
                          tfdsname_error **error)
{
    void *place = GSIZE_TO_POINTER(tn_walk_lane_place(f->all->walk, draw->position));
    lane *l = g_hash_table_lookup(s->lanes, place);
    if (!l) {
        g_hash_table_insert(s->lanes, place, l = g_new0(lane, 1));
        l->pieces = g_ptr_array_new_with_free_func(tn_piece_free);
    }
    bool is_put = f->mix->has_seed ? fetch_in_window(s, l, draw, error)
                                   : tn_source_file_put(&s->reader, &l->file, draw, error);
    if (!f->all->allotted.keeps_files && tn_source_file_can_seek(&l->file))
        tn_source_file_close(&l->file);
    return is_put;
}

uint64_t tn_fetcher_key(const tfdsname_walk *walk, const tn_draw *draw)
{
    return draw->source +
           (tn_mix_is_scattered(walk->mix) ? draw->row : tn_walk_lane_place(walk, draw->position));
}

static void offer_exclusion(const tfdsname_mix *mix, const tn_draw *draw, size_t row,
                            tfdsname_error **error)
{
    tfdsname_code code = tfdsname_error_code(*error);
    g_autofree char *phase =
        code == TFDSNAME_ERROR_DAMAGED || code == TFDSNAME_ERROR_NOT_FOUND
            ? tfdsname_mix_excluding_phase(mix, draw->source, row, draw->position)
            : NULL;
    if (phase && tn_hint_of(*error))
        tn_hint(error, "%p; to go on without the file, add to 'phases': %s", tn_hint_of(*error),
                phase);
    else if (phase)
        tn_hint(error, "to go on without the file, add to 'phases': %s", phase);
}

bool tn_fetch(void *fetcher, const void *task, tfdsname_error **error)
{
    const tn_draw *draw = task;
    source *s = source_of(fetcher, draw);
    s->row = draw->row;
    bool is_put =
        s->cursors ? fetch_anywhere(s, draw, error) : fetch_in_lane(fetcher, s, draw, error);
    tn_source_reader_trim(&s->reader);
    if (!is_put)
        offer_exclusion(s->reader.all->walk->mix, draw, s->row, error);
    return is_put;
}
