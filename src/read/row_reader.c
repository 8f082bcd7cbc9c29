#include "read/row_reader.h"

enum { ROWS_AHEAD = 1024 }; /* that are searched for one more in the same file */

tn_row_reader tn_row_reader_of(const tfdsname_plan *plan, const tn_loader *loader,
                               const tn_store *store, tn_watch *watch)
{
    return (tn_row_reader){plan, loader, tn_cursors_new(plan->dataset, store, watch)};
}

void tn_row_reader_clear(tn_row_reader *reader)
{
    tn_cursors_free(reader->cursors);
    tn_loaded_close(&reader->loaded);
    tn_example_clear(&reader->example);
}

static bool share_file(const tn_plan_row *one, const tn_plan_row *other)
{
    return one->index == other->index && one->split == other->split;
}

void tn_row_reader_go(tn_row_reader *reader, size_t row, uint64_t given, bool is_sought)
{
    const tfdsname_plan *plan = reader->plan;
    if (reader->loaded.handle &&
        (row == plan->count || !share_file(&plan->rows[row], &plan->rows[reader->loaded_row])))
        tn_loaded_close(&reader->loaded);
    g_clear_pointer(&reader->loaded.rows, tn_rows_unref);
    reader->row = row;
    reader->given = given;
    reader->is_sought = is_sought;
    reader->cursor = NULL;
}

bool tn_row_is_followed(const tfdsname_plan *plan, size_t row)
{
    const tn_plan_row *own = &plan->rows[row];
    for (const tn_plan_row *later = own + 1; later < own + MIN(ROWS_AHEAD, plan->count - row);
         later++) {
        if (share_file(own, later))
            return later->skip >= own->skip + own->take;
    }
    return false;
}

static bool ends_file(const tfdsname_plan *plan, const tn_plan_row *row)
{
    return row->skip + row->take == tn_shard_length(&plan->dataset->splits[row->split], row->index);
}

static bool enter_row(tn_row_reader *reader, const tn_plan_row *row, tfdsname_error **error)
{
    const tfdsname_plan *plan = reader->plan;
    tn_extent extent = TN_SOME_OF_IT;
    if (!reader->is_sought && (ends_file(plan, row) || tn_row_is_followed(plan, reader->row)))
        extent = row->skip ? TN_TO_ITS_END : TN_ALL_OF_IT;
    reader->cursor = tn_cursors_get(reader->cursors, &plan->dataset->splits[row->split], row->index,
                                    row->skip + reader->given, extent, error);
    return reader->cursor != NULL;
}

void tn_row_reader_close(tn_row_reader *reader)
{
    if (reader->cursor)
        tn_cursors_close(reader->cursors, g_steal_pointer(&reader->cursor));
    tn_loaded_close(&reader->loaded);
}

/* If the end of a file was cancelled, this reads its last example again to get back there. */
static bool finish_file(tn_row_reader *reader, const tn_plan_row *row, tfdsname_error **error)
{
    uint64_t end = row->skip + row->take;
    if (!reader->cursor && !enter_row(reader, row, error))
        return false;
    return (row->take == TFDSNAME_UNKNOWN || reader->cursor->record == end ||
            tn_cursor_read(reader->cursor, end - 1, &reader->example, error)) &&
           tn_cursor_finish(reader->cursor, error);
}

static int load_next(tn_row_reader *reader, const tn_plan_row *row, tfdsname_error **error)
{
    if (reader->given == row->take)
        return 0;
    if (!reader->loaded.handle) {
        reader->loaded_row = reader->row;
        if (!tn_loaded_open(&reader->loaded, reader->loader, reader->plan, 0, reader->row, error))
            return -1;
    }
    return tn_loaded_reach(&reader->loaded, row->skip + reader->given, row->skip + row->take, error)
               ? 1
               : -1;
}

int tn_row_reader_next(tn_row_reader *reader, tfdsname_error **error)
{
    const tfdsname_plan *plan = reader->plan;
    const tn_plan_row *row = &plan->rows[reader->row];
    if (!reader->cursor &&
        (reader->loaded.handle || tn_is_for_loader(reader->loader, plan, reader->row)))
        return load_next(reader, row, error);
    if (reader->given < row->take) {
        if ((!reader->cursor && !enter_row(reader, row, error)) ||
            !tn_cursor_read(reader->cursor, row->skip + reader->given, &reader->example, error))
            return -1;
        if (!reader->cursor->has_ended)
            return 1;
    }
    bool is_at_end = row->take && ends_file(plan, row);
    if (is_at_end && !finish_file(reader, row, error))
        return -1;
    if (is_at_end || !tn_row_is_followed(plan, reader->row))
        tn_row_reader_close(reader);
    return 0;
}
