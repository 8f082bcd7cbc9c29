#include "read/plan_tasks.h"

#include "base/limits.h"
#include "base/path.h"
#include "read/row_reader.h"

/* What a thread needs for one open file; and for the many that a shuffled plan comes back to. */
#define FILE_MEMORY (8 * TN_MIB)
#define REVISITS_MEMORY (256 * TN_MIB)
enum { ROWS_SAMPLED = 64 };

typedef struct {
    size_t row;
    uint64_t given;
} task;

typedef struct {
    tn_row_reader reader;
    tn_output *output;
} thread_state;

bool tn_plan_reads_ahead(const tfdsname_plan *plan, const tfdsname_options *options)
{
    return options->jobs != 1 && tn_scheme_length(plan->dataset->dir);
}

static bool next_task(void *data, void *next, uint64_t *key)
{
    tn_plan_tasks *tasks = data;
    if (tasks->row == tasks->plan->count)
        return false;
    const tn_plan_row *row = &tasks->plan->rows[tasks->row];
    *key = (uint64_t)row->split + row->index;
    *(task *)next = (task){tasks->row++, tasks->given};
    tasks->given = 0;
    return true;
}

static void *begin(void *data, tn_output *output, tn_store *store, tn_watch *watch)
{
    const tn_plan_tasks *tasks = data;
    thread_state *state = g_new(thread_state, 1);
    *state = (thread_state){tn_row_reader_of(tasks->plan, &tasks->options->loader, store, watch),
                            output};
    tn_cursors_limit(state->reader.cursors, tn_memory_budget(tasks->options) / tasks->threads);
    return state;
}

static bool run(void *data, const void *given, tfdsname_error **error)
{
    thread_state *state = data;
    tn_row_reader *reader = &state->reader;
    const task *own = given;
    uint64_t skip = reader->plan->rows[own->row].skip;
    int got;
    tn_row_reader_go(reader, own->row, own->given, false);
    for (; (got = tn_row_reader_next(reader, error)) == 1; reader->given++) {
        if (reader->loaded.rows
                ? !tn_put_loaded(state->output, reader->loaded.rows, skip + reader->given, error)
                : !tn_put_example(state->output, &reader->example, error))
            return false;
        tn_publish_output(state->output);
    }
    if (reader->loaded.handle && !tn_row_is_followed(reader->plan, own->row))
        tn_row_reader_close(reader);
    return got == 0;
}

static void end(void *data)
{
    tn_row_reader_clear(&((thread_state *)data)->reader);
    g_free(data);
}

/* A compressed file that is closed between two of its rows must be read from its start again. */
static bool revisits_compressed_files(const tn_plan_tasks *tasks)
{
    for (size_t row = tasks->row; row < MIN(tasks->plan->count, tasks->row + ROWS_SAMPLED); row++) {
        g_autofree char *path = tn_row_path(tasks->plan, row);
        if (tn_format_of_path(path).codec && tn_row_is_followed(tasks->plan, row))
            return true;
    }
    return false;
}

tn_scheduler *tn_schedule_plan(tn_plan_tasks *tasks)
{
    uint64_t budget = tn_memory_budget(tasks->options);
    uint64_t fitting = budget / (revisits_compressed_files(tasks) ? REVISITS_MEMORY : FILE_MEMORY);
    tasks->threads = tn_reading_threads(tasks->options, true, MIN(fitting, tasks->plan->count));
    return tn_scheduler_new(&(tn_work){.next_task = next_task,
                                       .begin = begin,
                                       .run = run,
                                       .end = end,
                                       .data = tasks,
                                       .task_size = sizeof(task),
                                       .is_remote = true,
                                       .threads = tasks->threads,
                                       .first_tasks = 1,
                                       .bytes = tn_ahead_budget(budget),
                                       .request_bytes = tn_request_budget(budget, tasks->threads),
                                       .options = tasks->options});
}
