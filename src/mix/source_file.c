#include "mix/source_file.h"

#include "base/limits.h"

/* Lanes that start in one file learn from each other's scans of it, and a lane without a window
 * from its own. A mark takes twice its size, as its array doubles. */
enum { MARK_BYTES = 16, BYTES_BETWEEN_MARKS = 16 * 1024, COMPRESSED_STRIDE = 1024 };

static void marks_free(void *marks)
{
    g_free(((tn_marks *)marks)->starts.bytes);
    g_free(marks);
}

tn_source_reader tn_source_reader_of(tn_fetching *all, size_t source, tn_output *output,
                                     tn_store *store, tn_watch *watch)
{
    const tfdsname_plan *plan = all->walk->mix->sources[source].plan;
    return (tn_source_reader){all,
                              source,
                              plan,
                              output,
                              tn_supply_of(plan->dataset, store, watch),
                              g_hash_table_new_full(NULL, NULL, NULL, marks_free)};
}

void tn_source_reader_clear(tn_source_reader *source)
{
    g_hash_table_unref(source->marks);
    tn_supply_clear(&source->supply);
    tn_example_clear(&source->example);
}

static void trim(tn_growing *buffer)
{
    if (buffer->room <= TN_MIB)
        return;
    g_free(buffer->bytes);
    *buffer = (tn_growing){0};
}

void tn_source_reader_trim(tn_source_reader *source)
{
    trim(&source->example.spill);
    trim(&source->supply.fetched);
}

void tn_source_file_close(tn_source_file *file)
{
    g_clear_pointer(&file->cursor, tn_cursor_free);
    tn_loaded_close(&file->loaded);
}

uint64_t tn_source_file_mean(const tn_source_file *file)
{
    const tn_cursor *cursor = file->cursor;
    return cursor ? cursor->stream.reader.size / tn_shard_length(cursor->split, cursor->shard)
                  : file->loaded.row_bytes;
}

static uint64_t stride_for(const tn_source_reader *source, const tn_source_file *file)
{
    uint64_t examples = source->all->walk->mix->sources[source->number].examples;
    uint64_t least = examples / (source->all->allotted.marks / MARK_BYTES + 1) + 1;
    return MAX(least, tn_source_file_can_seek(file)
                          ? BYTES_BETWEEN_MARKS / (tn_source_file_mean(file) + 1)
                          : COMPRESSED_STRIDE);
}

static bool open_cursor(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                        tfdsname_error **error)
{
    const tn_plan_row *row = &source->plan->rows[draw->row];
    const tn_split *split = &source->plan->dataset->splits[row->split];
    tn_extent extent = TN_SOME_OF_IT;
    if (draw->finishes_row && row->skip + row->take == tn_shard_length(split, row->index))
        extent = draw->example ? TN_TO_ITS_END : TN_ALL_OF_IT;
    tn_marks *marks = g_hash_table_lookup(source->marks, GUINT_TO_POINTER(draw->row));
    if (!marks)
        g_hash_table_insert(source->marks, GUINT_TO_POINTER(draw->row),
                            marks = g_new0(tn_marks, 1));
    file->cursor =
        tn_cursor_open(&source->supply, split, row->index, draw->example, extent, marks, error);
    if (file->cursor && !marks->stride)
        marks->stride = stride_for(source, file);
    return file->cursor != NULL;
}

bool tn_source_file_open(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                         tfdsname_error **error)
{
    if (file->row != draw->row ||
        (file->cursor && file->cursor->record > draw->example && !tn_source_file_can_seek(file)))
        tn_source_file_close(file);
    if (tn_source_file_is_open(file))
        return true;
    *file = (tn_source_file){draw->row};
    const tn_loader *loader = source->all->loader;
    return tn_is_for_loader(loader, source->plan, draw->row)
               ? tn_loaded_open(&file->loaded, loader, source->plan, source->number, draw->row,
                                error)
               : open_cursor(source, file, draw, error);
}

bool tn_source_file_read(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                         tfdsname_error **error)
{
    if (!tn_source_file_open(source, file, draw, error))
        return false;
    if (file->cursor && file->cursor->record > draw->example)
        tn_cursor_drop_digest(file->cursor);
    file->next = draw->example + 1;
    if (file->cursor
            ? tn_cursor_read(file->cursor, draw->example, &source->example, error)
            : tn_loaded_reach(&file->loaded, draw->example, draw->skip + draw->take, error))
        return true;
    tn_source_file_close(file);
    return false;
}

bool tn_source_file_leave(const tn_source_reader *source, tn_source_file *file,
                          tfdsname_error **error)
{
    const tn_plan_row *row = &source->plan->rows[file->row];
    tn_cursor *cursor = file->cursor;
    if (file->next < row->skip + row->take)
        return true;
    bool is_sound = !cursor || file->next < tn_shard_length(cursor->split, cursor->shard) ||
                    tn_cursor_finish(cursor, error);
    tn_source_file_close(file);
    return is_sound;
}

bool tn_source_file_put(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                        tfdsname_error **error)
{
    return tn_source_file_read(source, file, draw, error) &&
           (file->cursor
                ? tn_put_example(source->output, &source->example, error)
                : tn_put_loaded(source->output, file->loaded.rows, draw->example, error)) &&
           tn_source_file_leave(source, file, error);
}
