/* Reading a plan's rows, one example at a time, from its start or from any example. */
#include "read/reader.h"

#include "base/error.h"
#include "base/number.h"
#include "plan/counting.h"

enum { ROWS_AHEAD = 1024 }; /* that are searched for one more in the same file */

static void poll_progress(void *progress)
{
    tn_progress_poll(progress);
}

tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error)
{
    if (!tn_require_readable(plan, error))
        return NULL;
    tfdsname_reader *reader = g_new0(tfdsname_reader, 1);
    reader->plan = g_atomic_rc_box_acquire((tfdsname_plan *)plan);
    reader->watch = (tn_watch){
        .stop = &reader->progress.is_cancelled, .poll = poll_progress, .data = &reader->progress};
    reader->cursors = tn_cursors_new(plan->dataset, options, &reader->watch);
    return reader;
}

tfdsname_reader *tn_reader_of_feed(tn_feed feed)
{
    tfdsname_reader *reader = g_new0(tfdsname_reader, 1);
    reader->feed = feed;
    return reader;
}

bool tn_require_plan(const tfdsname_reader *reader, const char *verb, tfdsname_error **error)
{
    return reader->plan ||
           tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "only the reader of a plan can %s", verb);
}

void tfdsname_reader_set_progress(tfdsname_reader *reader, tfdsname_progress_fn *progress,
                                  void *data)
{
    reader->progress.call = progress;
    reader->progress.data = data;
}

void tfdsname_reader_free(tfdsname_reader *reader)
{
    if (!reader)
        return;
    if (reader->plan) {
        tn_cursors_free(reader->cursors);
        tfdsname_plan_free(reader->plan);
        tn_example_clear(&reader->example);
    } else {
        reader->feed.free(reader->feed.state);
    }
    tfdsname_error_free(reader->failure);
    g_free(reader->ends);
    g_free(reader);
}

static bool prepare_seeks(tfdsname_reader *reader, tfdsname_error **error)
{
    const tfdsname_plan *plan = reader->plan;
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->rows[i].take == TFDSNAME_UNKNOWN)
            return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "only the reader of a plan can seek");
    }
    if (!(reader->ends = g_try_new(uint64_t, plan->count + 1)))
        return tn_fail_memory(error, "the plan");
    uint64_t examples = 0, scanned = 0;
    for (size_t i = 0; i < plan->count; i++) {
        reader->ends[i] = examples = tn_add(examples, plan->rows[i].take);
        scanned = tn_add(scanned, plan->rows[i].skip + plan->rows[i].take);
    }
    tn_cursors_remember(reader->cursors, MIN(scanned, plan->dataset->all.examples));
    return true;
}

bool tfdsname_reader_seek(tfdsname_reader *reader, uint64_t example, tfdsname_error **error)
{
    if (!tn_require_plan(reader, "seek", error) || (!reader->ends && !prepare_seeks(reader, error)))
        return false;
    size_t count = reader->plan->count;
    size_t row = 0;
    for (size_t end = count; row < end;) {
        size_t middle = row + (end - row) / 2;
        if (reader->ends[middle] <= example)
            row = middle + 1;
        else
            end = middle;
    }
    if (row == count)
        return tn_fail(error, TFDSNAME_ERROR_RANGE,
                       "there is no example %" PRIu64 ", as the plan has %" PRIu64, example,
                       count ? reader->ends[count - 1] : 0);
    g_clear_pointer(&reader->failure, tfdsname_error_free);
    reader->row = row;
    reader->given = example - (row ? reader->ends[row - 1] : 0);
    reader->is_sought = true;
    reader->cursor = NULL;
    return true;
}

/* Whether the next row in the same file lies ahead of this one. */
static bool is_followed(const tfdsname_plan *plan, const tn_plan_row *row)
{
    const tn_plan_row *end = row + MIN(ROWS_AHEAD, (size_t)(plan->rows + plan->count - row));
    for (const tn_plan_row *later = row + 1; later < end; later++) {
        if (later->index == row->index && later->split == row->split)
            return later->skip >= row->skip + row->take;
    }
    return false;
}

static bool ends_file(const tfdsname_plan *plan, const tn_plan_row *row)
{
    return row->skip + row->take == tn_shard_length(&plan->dataset->splits[row->split], row->index);
}

static bool enter_row(tfdsname_reader *reader, const tn_plan_row *row)
{
    const tfdsname_plan *plan = reader->plan;
    tn_extent extent = TN_SOME_OF_IT;
    if (!reader->is_sought && (ends_file(plan, row) || is_followed(plan, row)))
        extent = row->skip ? TN_TO_ITS_END : TN_ALL_OF_IT;
    reader->cursor = tn_cursors_get(reader->cursors, &plan->dataset->splits[row->split], row->index,
                                    row->skip + reader->given, extent, &reader->failure);
    return reader->cursor != NULL;
}

static void close_cursor(tfdsname_reader *reader)
{
    if (reader->cursor)
        tn_cursors_close(reader->cursors, g_steal_pointer(&reader->cursor));
}

/* If the end of a file was cancelled, this reads its last example again to get back there. */
static bool finish_file(tfdsname_reader *reader, const tn_plan_row *row)
{
    uint64_t end = row->skip + row->take;
    if (!reader->cursor && !enter_row(reader, row))
        return false;
    return (reader->cursor->record == end ||
            tn_cursor_read(reader->cursor, end - 1, &reader->example, &reader->failure)) &&
           tn_cursor_finish(reader->cursor, &reader->failure);
}

/* The last file of an uncounted split settles whether that has the examples that are stated. */
static bool finish_uncounted(tfdsname_reader *reader, const tn_plan_row *row)
{
    const tfdsname_dataset *dataset = reader->plan->dataset;
    const tn_split *split = &dataset->splits[row->split];
    if (!tn_cursor_finish(reader->cursor, &reader->failure))
        return false;
    reader->given_of_split = (row->index ? reader->given_of_split : 0) + reader->given;
    return row->index + 1 < split->shards ||
           tn_require_stated(dataset, split, reader->given_of_split, &reader->failure);
}

/* Gives false at the end too. */
static bool advance(tfdsname_reader *reader)
{
    const tfdsname_plan *plan = reader->plan;
    if (!plan)
        return reader->feed.advance(reader->feed.state, reader);
    for (; reader->row < plan->count; reader->row++) {
        const tn_plan_row *row = &plan->rows[reader->row];
        if (reader->given < row->take) {
            if ((!reader->cursor && !enter_row(reader, row)) ||
                !tn_cursor_read(reader->cursor, row->skip + reader->given, &reader->example,
                                &reader->failure))
                return false;
            if (!reader->cursor->has_ended)
                return true;
        }
        bool is_at_end = row->take && ends_file(plan, row);
        if (is_at_end &&
            !(row->take == TFDSNAME_UNKNOWN ? finish_uncounted : finish_file)(reader, row))
            return false;
        if (is_at_end || !is_followed(plan, row))
            close_cursor(reader);
        reader->cursor = NULL;
        reader->given = 0;
        reader->is_sought = false;
    }
    return false;
}

int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error)
{
    if (reader->cursors)
        tn_cursors_notice_fork(reader->cursors);
    if (!reader->failure && advance(reader) && !reader->progress.is_cancelled) {
        reader->given++;
        *bytes = reader->example.bytes;
        *length = reader->example.length;
        return 1;
    }
    *bytes = NULL;
    *length = 0;
    tn_example_reset(&reader->example);
    /* A stream that failed or was stopped can't go on, so its file is opened again if need be. */
    close_cursor(reader);
    if (reader->progress.is_cancelled) {
        g_clear_pointer(&reader->failure, tfdsname_error_free);
        reader->progress.is_cancelled = false;
        tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the reading was cancelled");
        return -1;
    }
    if (reader->failure && error)
        *error = tn_error_repeat(reader->failure);
    return reader->failure ? -1 : 0;
}

size_t tfdsname_reader_part_count(const tfdsname_reader *reader)
{
    return tn_part_count(&reader->example);
}

const char *tfdsname_reader_part(const tfdsname_reader *reader, size_t i, const void **bytes,
                                 size_t *length, const char **type)
{
    const tn_example *example = &reader->example;
    if (i >= tn_part_count(example))
        return NULL;
    const tn_named_part *part = tn_part_at(example, i);
    const char *texts = example->texts.bytes;
    *bytes = (part->is_in_texts ? texts : (const char *)example->bytes) + part->at;
    *length = part->length;
    *type = part->has_type ? texts + part->type : NULL;
    return texts + part->name;
}

const char *tfdsname_reader_dtype(const tfdsname_reader *reader)
{
    return reader->example.array ? reader->example.array->dtype : NULL;
}

size_t tfdsname_reader_shape(const tfdsname_reader *reader, const uint64_t **lengths)
{
    const tn_array *array = reader->example.array;
    *lengths = array ? array->lengths : NULL;
    return array ? array->axes : 0;
}
