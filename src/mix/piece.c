/*
 * A file that can seek needs no piece. It gets one only where that saves time and memory is spare.
 *
 * A piece ends early at damage, or where memory runs out. What lies beyond is read alone when it is
 * drawn, so a failure comes at a position that wants the damaged example.
 */
#include "mix/piece.h"

#include "base/error.h"

/* From these sizes on, an example is worth a read of its own, or a request or a loader's call. */
enum { WORTH_A_READ = 4096, WORTH_A_REQUEST = 64 * 1024, MOST_RESERVED_AHEAD = 64 * 1024 };

void tn_piece_free(void *piece)
{
    tn_window_piece *p = piece;
    p->all->held -= p->reserved;
    g_free(p->examples.bytes);
    g_free(p->starts.bytes);
    g_clear_pointer(&p->loaded, g_ptr_array_unref);
    tfdsname_error_free(p->outage);
    g_free(p);
}

/* Only reading in order verifies a digest, or spares a scan from going back. */
static bool is_worth_holding(const tn_allotment *allotted, const tn_source_file *file)
{
    const tn_cursor *cursor = file->cursor;
    uint64_t mean = tn_source_file_mean(file);
    if (mean > allotted->spare)
        return false;
    if (cursor && (cursor->digests || cursor->finds == TN_BY_SCAN))
        return true;
    return mean < (cursor && !cursor->stream.reader.callbacks ? WORTH_A_READ : WORTH_A_REQUEST);
}

static bool reserve_within(tn_fetching *all, uint64_t bytes, uint64_t limit)
{
    for (uint64_t held = all->held; held + bytes <= limit;) {
        if (atomic_compare_exchange_weak(&all->held, &held, held + bytes))
            return true;
    }
    return false;
}

/* The last quarter is for the position that the caller waits for, so reading ahead can't take it.
 */
static bool reserve(const tn_source_reader *source, const tn_window_piece *p, uint64_t bytes)
{
    tn_fetching *all = source->all;
    uint64_t limit = all->allotted.pieces;
    if (p->can_seek)
        return reserve_within(all, bytes, all->allotted.optional);
    if (reserve_within(all, bytes, limit - limit / 4))
        return true;
    tn_await_turn(source->output);
    return reserve_within(all, bytes, limit);
}

/* Both give false if there is no room. */

static bool keep_example(const tn_source_reader *source, tn_window_piece *p)
{
    size_t start = p->examples.length;
    size_t size = tn_packed_size(&source->example);
    uint64_t needed = start + size + p->starts.length + sizeof start;
    if (needed > p->reserved) {
        uint64_t more = needed - p->reserved + MIN(needed / 16, MOST_RESERVED_AHEAD);
        if (!reserve(source, p, more))
            return false;
        p->reserved += more;
    }
    if (size > UINT32_MAX || !tn_reserve(&p->examples, size) ||
        !tn_append(&p->starts, &start, sizeof start))
        return false;
    tn_pack(p->examples.bytes + start, &source->example);
    p->examples.length += size;
    p->count++;
    return true;
}

static bool keep_rows(const tn_source_reader *source, tn_window_piece *p, tn_source_file *file)
{
    tn_rows *rows = file->loaded.rows;
    if (!reserve(source, p, rows->bytes))
        return false;
    rows->held = &source->all->held;
    if (!p->loaded)
        p->loaded = g_ptr_array_new_with_free_func(tn_rows_unref);
    g_ptr_array_add(p->loaded, g_steal_pointer(&file->loaded.rows));
    p->count += rows->count;
    file->next = p->skip + p->count;
    return true;
}

static bool fail_for_memory(const tn_source_reader *source, uint32_t row, tfdsname_error **error)
{
    g_autofree char *budget =
        g_format_size_full(source->all->allotted.budget, G_FORMAT_SIZE_IEC_UNITS);
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "with %s, the files that can't seek are over the budget of %s",
            tfdsname_plan_path(source->plan, row), budget);
    return tn_hint(error, "set 'lanes', or allow more memory");
}

static bool fill(tn_source_reader *source, tn_window_piece *p, tn_source_file *file, tn_draw draw,
                 tfdsname_error **error)
{
    g_clear_pointer(&file->loaded.rows, tn_rows_unref);
    for (; p->count < draw.take; draw.example = p->skip + p->count) {
        g_autoptr(tfdsname_error) cause = NULL;
        if (!tn_source_file_read(source, file, &draw, &cause)) {
            /* Reading each of the rest alone would ask a failing store for the file each time. */
            if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
                p->outage = g_steal_pointer(&cause);
            return true;
        }
        if (file->cursor ? keep_example(source, p) : keep_rows(source, p, file))
            continue;
        return !tn_mix_is_scattered(source->all->walk->mix) ||
               fail_for_memory(source, draw.row, error);
    }
    return tn_source_file_leave(source, file, error);
}

tn_window_piece *tn_piece_load(tn_source_reader *source, tn_source_file *file, tn_draw draw,
                               tfdsname_error **error)
{
    draw.example = draw.skip;
    if (!tn_source_file_open(source, file, &draw, error))
        return NULL;
    tn_window_piece *p = g_new(tn_window_piece, 1);
    *p = (tn_window_piece){source->all, draw.row, draw.skip,
                           .can_seek = tn_source_file_can_seek(file)};
    if ((p->can_seek && !is_worth_holding(&source->all->allotted, file)) ||
        fill(source, p, file, draw, error))
        return p;
    tn_piece_free(p);
    return NULL;
}

static tn_rows *rows_with(const GPtrArray *loaded, uint64_t example)
{
    tn_rows **rows = (tn_rows **)loaded->pdata;
    for (size_t left = loaded->len; left > 1; left -= left / 2)
        rows += rows[left / 2]->first <= example ? left / 2 : 0;
    return *rows;
}

static bool put_alone(tn_source_reader *source, const tn_window_piece *p, tn_source_file *file,
                      tn_draw draw, tfdsname_error **error)
{
    if (p->outage) {
        *error = tn_error_repeat(p->outage);
        return false;
    }
    draw.skip = draw.example;
    draw.take = 1;
    draw.finishes_row = false;
    if (file->cursor && p->can_seek)
        tn_cursor_drop_digest(file->cursor);
    return tn_source_file_put(source, file, &draw, error);
}

bool tn_piece_put(tn_source_reader *source, const tn_window_piece *piece, tn_source_file *file,
                  const tn_draw *draw, tfdsname_error **error)
{
    uint64_t i = draw->example - piece->skip;
    if (i >= piece->count)
        return put_alone(source, piece, file, *draw, error);
    if (piece->loaded)
        return tn_put_loaded(source->output, rows_with(piece->loaded, draw->example), draw->example,
                             error);
    tn_example example =
        tn_unpack(piece->examples.bytes + ((const size_t *)(void *)piece->starts.bytes)[i]);
    return tn_put_example(source->output, &example, error);
}
