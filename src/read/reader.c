/* Reading a plan's rows, one example at a time, from its start or from any example. */
#include "read/reader.h"

#include "base/error.h"
#include "base/number.h"
#include "plan/counting.h"

static void poll_progress(void *progress)
{
    tn_progress_poll(progress);
}

tfdsname_options tn_reading_options(const tfdsname_options *options)
{
    options = tn_options(options);
    return (tfdsname_options){.storage = options->storage,
                              .loader = options->loader,
                              .jobs = options->jobs,
                              .memory = options->memory};
}

tfdsname_reader *tn_reader_of_feed(tn_feed feed)
{
    tfdsname_reader *reader = g_new0(tfdsname_reader, 1);
    reader->feed = feed;
    reader->example = &reader->item.example;
    return reader;
}

tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error)
{
    if (!tn_require_reading(&tn_options(options)->loader, plan, error))
        return NULL;
    tfdsname_reader *reader = tn_reader_of_feed((tn_feed){0});
    reader->plan = g_atomic_rc_box_acquire((tfdsname_plan *)plan);
    reader->options = tn_reading_options(options);
    reader->reads_ahead = tn_plan_reads_ahead(plan, &reader->options);
    reader->watch = (tn_watch){
        .stop = &reader->progress.is_cancelled, .poll = poll_progress, .data = &reader->progress};
    g_autoptr(tn_store) store = tn_store_new_watched(&reader->options, NULL);
    tn_store_limit_requests(store, tn_request_budget(tn_memory_budget(&reader->options), 1));
    reader->direct = tn_row_reader_of(plan, &reader->options.loader, store, &reader->watch);
    tn_cursors_limit(reader->direct.cursors, tn_memory_budget(&reader->options));
    return reader;
}

static void forget_example(tfdsname_reader *reader)
{
    reader->item = (tn_item){0};
    reader->example = &reader->item.example;
}

static void stop_threads(tfdsname_reader *reader)
{
    if (reader->scheduler)
        forget_example(reader);
    g_clear_pointer(&reader->scheduler, tn_scheduler_free);
}

void tn_reader_stay_direct(tfdsname_reader *reader)
{
    stop_threads(reader);
    reader->reads_ahead = false;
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
    stop_threads(reader);
    if (reader->plan) {
        tn_row_reader_clear(&reader->direct);
        tfdsname_plan_free(reader->plan);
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
    tn_cursors_remember(reader->direct.cursors, MIN(scanned, plan->dataset->all.examples));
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
    stop_threads(reader);
    reader->item.rows = NULL;
    tn_row_reader_go(&reader->direct, row, example - (row ? reader->ends[row - 1] : 0), true);
    return true;
}

/* The last file of an uncounted split settles whether that has the examples that are stated. */
static bool leave_row(tfdsname_reader *reader)
{
    tn_row_reader *direct = &reader->direct;
    const tfdsname_dataset *dataset = reader->plan->dataset;
    const tn_plan_row *row = &reader->plan->rows[direct->row];
    const tn_split *split = &dataset->splits[row->split];
    if (row->take == TFDSNAME_UNKNOWN) {
        reader->given_of_split = (row->index ? reader->given_of_split : 0) + direct->given;
        if (row->index + 1 == split->shards &&
            !tn_require_stated(dataset, split, reader->given_of_split, &reader->failure))
            return false;
    }
    tn_row_reader_go(direct, direct->row + 1, 0, false);
    return true;
}

static tn_scheduler *schedule(tfdsname_reader *reader)
{
    if (!reader->plan)
        return reader->feed.schedule(reader->feed.state);
    reader->tasks =
        (tn_plan_tasks){reader->plan, &reader->options, reader->direct.row, reader->direct.given};
    return tn_schedule_plan(&reader->tasks);
}

static tn_taking take_scheduled(tfdsname_reader *reader)
{
    const void *task = NULL;
    tn_taking got;
    do {
        if (!reader->scheduler)
            reader->scheduler = schedule(reader);
        got = tn_scheduler_take(reader->scheduler, &reader->progress, &reader->item, &task,
                                &reader->failure);
        if (got == TN_WAS_FORKED)
            stop_threads(reader);
    } while (got == TN_WAS_FORKED);
    reader->example = &reader->item.example;
    if (!reader->plan && (got == TN_TOOK_ITEM || got == TN_TASK_FAILED))
        reader->feed.arrive(reader->feed.state, task, &reader->failure);
    return got;
}

static tn_taking take_directly(tfdsname_reader *reader)
{
    tn_row_reader *direct = &reader->direct;
    tn_cursors_notice_fork(direct->cursors);
    int got = tn_row_reader_next(direct, &reader->failure);
    /* A loader that runs on the caller's thread may be the one to notice an interrupt. */
    if (got < 0 && tfdsname_error_code(reader->failure) == TFDSNAME_ERROR_CANCELLED)
        reader->progress.is_cancelled = true;
    if (got < 1)
        return got ? TN_TASK_FAILED : TN_TOOK_END_OF_TASK;
    reader->example = &direct->example;
    if ((reader->item.rows = direct->loaded.rows)) {
        reader->item.index =
            reader->plan->rows[direct->row].skip + direct->given - direct->loaded.rows->first;
        reader->item.example = (tn_example){.bytes = (const guchar *)""};
        reader->example = &reader->item.example;
    }
    return reader->progress.is_cancelled ? TN_WAIT_CANCELLED : TN_TOOK_ITEM;
}

/* Gives false at the end too. */
static bool advance(tfdsname_reader *reader)
{
    if (!reader->plan)
        return take_scheduled(reader) == TN_TOOK_ITEM;
    while (reader->direct.row < reader->plan->count) {
        tn_taking got = reader->reads_ahead && !reader->direct.is_sought ? take_scheduled(reader)
                                                                         : take_directly(reader);
        reader->direct.given += got == TN_TOOK_ITEM;
        if (got != TN_TOOK_END_OF_TASK || !leave_row(reader))
            return got == TN_TOOK_ITEM;
    }
    return false;
}

int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error)
{
    if (!reader->failure && advance(reader)) {
        *bytes = reader->example->bytes;
        *length = reader->example->length;
        return 1;
    }
    *bytes = NULL;
    *length = 0;
    forget_example(reader);
    if (reader->plan) {
        tn_cursors_notice_fork(reader->direct.cursors);
        tn_row_reader_close(&reader->direct);
    }
    if (reader->progress.is_cancelled) {
        g_clear_pointer(&reader->failure, tfdsname_error_free);
        reader->progress.is_cancelled = false;
        tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the reading was cancelled");
        return -1;
    }
    stop_threads(reader);
    if (reader->failure && error)
        *error = tn_error_repeat(reader->failure);
    return reader->failure ? -1 : 0;
}

size_t tfdsname_reader_ready(const tfdsname_reader *reader)
{
    if (reader->scheduler)
        return tn_scheduler_is_ready(reader->scheduler);
    const tn_rows *rows = reader->item.rows;
    return rows ? (size_t)(rows->count - reader->item.index - 1) : 0;
}

void *tfdsname_reader_rows(const tfdsname_reader *reader, uint64_t *index)
{
    *index = reader->item.index;
    return reader->item.rows ? reader->item.rows->handle : NULL;
}

size_t tfdsname_reader_part_count(const tfdsname_reader *reader)
{
    return tn_part_count(reader->example);
}

const char *tfdsname_reader_part(const tfdsname_reader *reader, size_t i, const void **bytes,
                                 size_t *length, const char **type)
{
    const tn_example *example = reader->example;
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
    return reader->example->array ? reader->example->array->dtype : NULL;
}

size_t tfdsname_reader_shape(const tfdsname_reader *reader, const uint64_t **lengths)
{
    const tn_array *array = reader->example->array;
    *lengths = array ? array->lengths : NULL;
    return array ? array->axes : 0;
}
