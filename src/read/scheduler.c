/*
 * The caller's thread hands tasks to threads, and takes their examples in the order of the tasks.
 * So timing decides nothing, not even which failure comes first.
 *
 * Each thread writes its examples to a queue of chunks, which the caller reads without a lock. The
 * chunks share one budget. Only the task that the caller waits for may exceed it, by one chunk.
 * How far the threads run ahead grows with what has been taken, so a first batch costs little.
 */
#include "read/scheduler.h"

#include <unistd.h>

#include "base/cores.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "storage/attempts.h"

enum { MOST_TASKS = 8192, LOCAL_THREADS = 4, LEAST_CHUNK = 1024, MOST_CHUNK = 64 * 1024 };
enum { FIRST_WAIT_MICROSECONDS = 2000, LONGEST_WAIT_MICROSECONDS = 50000 };
enum { LEAST_REQUEST = 64 * 1024, CACHE_LINE = 64 };
#define USUAL_BUDGET (1024 * TN_MIB)
#define MOST_AHEAD (64 * TN_MIB)
#define MOST_LOCAL_AHEAD (4 * TN_MIB)
#define MOST_REQUEST (8 * TN_MIB)

/* A packed example follows an entry of that kind, and a loaded_row one of a row. */
typedef struct {
    uint32_t kind;
    uint32_t size;
} entry;

enum { AN_EXAMPLE, A_ROW, THE_END };

typedef struct {
    tn_rows *rows;
    uint64_t index;
} loaded_row;

typedef struct {
    size_t cost;    /* to the budget; a row costs more than its entry */
    size_t written; /* bytes of entries */
    atomic_size_t published;
    atomic_bool is_sealed; /* its thread is done with it */
    _Alignas(8) char entries[];
} chunk;

typedef struct slot {
    uint64_t number;
    tn_output *output; /* or NULL */
    struct slot *next; /* for the same thread */
    _Alignas(8) char task[];
} slot;

typedef struct {
    slot *first, *last;
} slot_list;

struct tn_output {
    /* The thread's own. */
    tn_scheduler *scheduler;
    uint64_t task;
    chunk *writing; /* or NULL */
    size_t spent;   /* of its cost */
    /* Under the lock. */
    pthread_cond_t wake;
    slot_list tasks;
    GQueue chunks;
    size_t wanted; /* the cost that it waits to have room for, or 0 */
    tfdsname_error *failure;
    char apart[CACHE_LINE];
    /* The caller's own. */
    bool is_started;
    pthread_t thread;
    slot_list new_tasks;
    chunk *reading;     /* the first of the chunks, or NULL */
    size_t read, known; /* bytes of that: taken, and seen to be published */
    char apart_from_next[CACHE_LINE];
};

struct tn_scheduler {
    tn_work work;
    tn_store *store;
    pid_t owner;
    size_t chunk_size;
    atomic_bool stop;
    _Atomic(tn_output *) awaited; /* by the caller, or NULL */
    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    uint64_t current;       /* a task that the caller has got to */
    uint64_t cost, retired; /* of the chunks that exist, and of those that were freed */
    char apart[CACHE_LINE];
    /* The caller's own. */
    char *slots;
    uint64_t taken, handed, hand_out_at; /* tasks */
    uint64_t recent_tasks, recent_bytes;
    bool has_no_more;
    tn_output *last; /* of the item that was just taken, or NULL */
    tn_rows *last_rows;
    tn_output outputs[];
};

uint64_t tn_memory_budget(const tfdsname_options *options)
{
    return options->memory ? options->memory : USUAL_BUDGET;
}

uint64_t tn_ahead_budget(uint64_t budget)
{
    return MIN(budget / 16, MOST_AHEAD);
}

uint64_t tn_request_budget(uint64_t budget, uint64_t files)
{
    return CLAMP(budget / 4 / MAX(files, 1), LEAST_REQUEST, MOST_REQUEST);
}

unsigned tn_reading_threads(const tfdsname_options *options, bool is_remote, uint64_t keys)
{
    unsigned wanted = options->jobs ? options->jobs
                      : is_remote   ? TN_REQUESTS
                                    : MIN(tn_core_count(), LOCAL_THREADS);
    return tn_threads_allowed((unsigned)MIN(wanted, keys));
}

/* The threads' side. */

static void tell_caller(tn_output *output)
{
    tn_scheduler *s = output->scheduler;
    if (s->awaited != output)
        return;
    pthread_mutex_lock(&s->lock);
    s->awaited = NULL;
    pthread_cond_signal(&s->has_news);
    pthread_mutex_unlock(&s->lock);
}

static void seal(tn_output *output)
{
    if (output->writing)
        ((chunk *)g_steal_pointer(&output->writing))->is_sealed = true;
    tell_caller(output);
}

/* Local examples come too fast to wake the caller for each. It looks again soon by itself. */
void tn_publish_output(tn_output *output)
{
    chunk *c = output->writing;
    if (!c)
        return;
    atomic_store_explicit(&c->published, c->written, memory_order_release);
    if (output->spent == c->cost)
        seal(output);
    else if (output->scheduler->work.is_remote)
        tell_caller(output);
}

/* Later tasks leave a quarter of the budget to the one that is being taken. */
static bool has_room(const tn_output *output)
{
    const tn_scheduler *s = output->scheduler;
    uint64_t most = MIN(s->work.bytes, 2 * s->retired + 4 * s->chunk_size * s->work.first_tasks);
    if (output->task > s->current)
        return s->cost + output->wanted <= most - most / 4;
    return s->cost + output->wanted <= most || !output->chunks.length;
}

static bool add_chunk(tn_output *output, size_t size, size_t cost, tfdsname_error **error)
{
    tn_scheduler *s = output->scheduler;
    seal(output);
    pthread_mutex_lock(&s->lock);
    output->wanted = cost = MAX(cost, s->chunk_size);
    while (!s->stop && !has_room(output))
        pthread_cond_wait(&output->wake, &s->lock);
    output->wanted = 0;
    chunk *c = s->stop ? NULL : g_try_malloc(sizeof *c + MAX(size, s->chunk_size));
    if (c) {
        *c = (chunk){.cost = cost};
        s->cost += cost;
        g_queue_push_tail(&output->chunks, c);
    }
    pthread_mutex_unlock(&s->lock);
    output->writing = c;
    output->spent = 0;
    return c || (s->stop ? tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the reading was cancelled")
                         : tn_fail_memory(error, "an example"));
}

/* Gives the place for `size` bytes after a new entry, which stands for `more` bytes elsewhere. */
static void *add_entry(tn_output *output, uint32_t kind, size_t size, size_t more,
                       tfdsname_error **error)
{
    if (size > UINT32_MAX)
        return tn_fail_memory(error, "an example"), NULL;
    size_t cost = sizeof(entry) + size + more;
    if ((!output->writing || cost > output->writing->cost - output->spent) &&
        !add_chunk(output, sizeof(entry) + size, cost, error))
        return NULL;
    entry *added = (entry *)(void *)(output->writing->entries + output->writing->written);
    *added = (entry){kind, (uint32_t)size};
    output->writing->written += sizeof *added + size;
    output->spent += cost;
    return added + 1;
}

bool tn_put_example(tn_output *output, const tn_example *example, tfdsname_error **error)
{
    void *place = add_entry(output, AN_EXAMPLE, tn_packed_size(example), 0, error);
    if (place)
        tn_pack(place, example);
    return place != NULL;
}

static size_t row_cost(const tn_rows *rows)
{
    return (size_t)(rows->bytes / rows->count);
}

bool tn_put_loaded(tn_output *output, tn_rows *rows, uint64_t number, tfdsname_error **error)
{
    loaded_row *row = add_entry(output, A_ROW, sizeof *row, row_cost(rows), error);
    if (row)
        *row = (loaded_row){tn_rows_ref(rows), number - rows->first};
    return row != NULL;
}

void tn_await_turn(tn_output *output)
{
    tn_scheduler *s = output->scheduler;
    tell_caller(output);
    pthread_mutex_lock(&s->lock);
    while (!s->stop && output->task > s->current)
        pthread_cond_wait(&output->wake, &s->lock);
    pthread_mutex_unlock(&s->lock);
}

/* Gives NULL once the scheduler is being freed. */
static const slot *await_tasks(tn_output *output)
{
    tn_scheduler *s = output->scheduler;
    seal(output);
    pthread_mutex_lock(&s->lock);
    while (!s->stop && !output->tasks.first)
        pthread_cond_wait(&output->wake, &s->lock);
    const slot *first = output->tasks.first;
    output->tasks = (slot_list){0};
    pthread_mutex_unlock(&s->lock);
    return s->stop ? NULL : first;
}

/* A store's stream stays on one thread, so each makes and frees its own state. */
static void *run_tasks(void *data)
{
    tn_output *output = data;
    tn_scheduler *s = output->scheduler;
    tn_watch watch = {.stop = &s->stop};
    g_autoptr(tn_store) store = tn_store_share(s->store, &watch);
    /* With this, a loader too can ask tfdsname_storage_is_cancelled(). */
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, store, &watch);
    void *state = s->work.begin(s->work.data, output, store, &watch);
    tfdsname_error *failure = NULL;
    for (const slot *one = NULL; !s->stop && (one || (one = await_tasks(output)));) {
        output->task = one->number;
        if (!s->work.run(state, one->task, &failure) ||
            !(s->work.is_one_example || add_entry(output, THE_END, 0, 0, &failure)))
            break;
        one = one->next; /* before the caller may use the slot again */
        tn_publish_output(output);
    }
    pthread_mutex_lock(&s->lock);
    output->failure = failure;
    pthread_cond_signal(&s->has_news);
    pthread_mutex_unlock(&s->lock);
    s->work.end(state);
    return NULL;
}

/* The caller's side. */

static size_t slot_size(const tn_work *work)
{
    return sizeof(slot) + (work->task_size + 7) / 8 * 8;
}

static slot *slot_of(const tn_scheduler *s, uint64_t task)
{
    return (slot *)(void *)(s->slots + task % MOST_TASKS * slot_size(&s->work));
}

tn_scheduler *tn_scheduler_new(const tn_work *work)
{
    tn_scheduler *s = g_malloc0(sizeof *s + work->threads * sizeof *s->outputs);
    *s = (tn_scheduler){.work = *work,
                        .store = tn_store_new_watched(work->options, NULL),
                        .owner = getpid(),
                        .chunk_size =
                            CLAMP(work->bytes / 4 / work->threads, LEAST_CHUNK, MOST_CHUNK),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_news = PTHREAD_COND_INITIALIZER,
                        .slots = g_malloc(MOST_TASKS * slot_size(work))};
    tn_store_limit_requests(s->store, work->request_bytes);
    /* More would only leave the processor's cache. */
    if (!work->is_remote)
        s->work.bytes = MIN(work->bytes, MOST_LOCAL_AHEAD);
    for (unsigned i = 0; i < work->threads; i++)
        s->outputs[i] = (tn_output){s, .wake = PTHREAD_COND_INITIALIZER};
    return s;
}

static void discard(chunk *c, size_t from)
{
    while (from < c->written) {
        const entry *one = (const entry *)(void *)(c->entries + from);
        if (one->kind == A_ROW)
            tn_rows_unref(((const loaded_row *)(const void *)(one + 1))->rows);
        from += sizeof *one + one->size;
    }
    g_free(c);
}

void tn_scheduler_free(tn_scheduler *scheduler)
{
    tn_scheduler *s = scheduler;
    if (!s || s->owner != getpid())
        return;
    tn_output *end = s->outputs + s->work.threads;
    pthread_mutex_lock(&s->lock);
    s->stop = true;
    for (tn_output *output = s->outputs; output < end; output++)
        pthread_cond_signal(&output->wake);
    pthread_mutex_unlock(&s->lock);
    for (tn_output *output = s->outputs; output < end; output++) {
        if (output->is_started)
            pthread_join(output->thread, NULL);
        for (chunk *c; (c = g_queue_pop_head(&output->chunks)); output->read = 0)
            discard(c, output->read);
        tfdsname_error_free(output->failure);
        pthread_cond_destroy(&output->wake);
    }
    tn_rows_unref(s->last_rows);
    pthread_mutex_destroy(&s->lock);
    pthread_cond_destroy(&s->has_news);
    tn_store_free(s->store);
    g_free(s->slots);
    g_free(s);
}

static void append(slot_list *list, slot_list more)
{
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

/* How many tasks may be under way: as many as were taken, and as fit if they are like the last. */
static uint64_t depth_of(tn_scheduler *s)
{
    uint64_t fitting =
        s->recent_bytes ? s->work.bytes * s->recent_tasks / s->recent_bytes : MOST_TASKS;
    s->recent_tasks = s->recent_bytes = 0;
    return MIN(s->work.first_tasks + s->taken, CLAMP(fitting, 2, MOST_TASKS));
}

static void start(tn_output *output)
{
    output->is_started = tn_start_thread(&output->thread, run_tasks, output);
    if (!output->is_started)
        tn_error_set(&output->failure, TFDSNAME_ERROR_LIMIT, NULL, 0,
                     "can't start a thread to read");
}

static void hand_out(tn_scheduler *s)
{
    uint64_t depth = depth_of(s);
    for (uint64_t key; s->handed - s->taken < depth; s->handed++) {
        slot *one = slot_of(s, s->handed);
        if ((s->has_no_more = !s->work.next_task(s->work.data, one->task, &key)))
            break;
        one->number = s->handed;
        one->next = NULL;
        one->output = key == TN_NO_KEY ? NULL : &s->outputs[key % s->work.threads];
        if (one->output)
            append(&one->output->new_tasks, (slot_list){one, one});
    }
    s->hand_out_at = s->has_no_more ? UINT64_MAX : s->taken + (depth + 3) / 4;
    pthread_mutex_lock(&s->lock);
    for (tn_output *output = s->outputs; output < s->outputs + s->work.threads; output++) {
        if (!output->new_tasks.first)
            continue;
        append(&output->tasks, output->new_tasks);
        output->new_tasks = (slot_list){0};
        if (!output->is_started && !output->failure)
            start(output);
        pthread_cond_signal(&output->wake);
    }
    pthread_mutex_unlock(&s->lock);
}

static bool has_entry(tn_output *output)
{
    if (output->read == output->known && output->reading)
        output->known = atomic_load_explicit(&output->reading->published, memory_order_acquire);
    return output->read < output->known;
}

static bool is_used_up(tn_output *output)
{
    return output->read == output->known && output->reading && output->reading->is_sealed &&
           !has_entry(output);
}

/* Moves on from a chunk that is used up, and tells the threads that may now go on. It takes the
 * lock to be held. */
static void catch_up(tn_scheduler *s, tn_output *output)
{
    s->current = s->taken;
    if (is_used_up(output)) {
        s->cost -= output->reading->cost;
        s->retired += output->reading->cost;
        g_free(g_queue_pop_head(&output->chunks));
        output->read = output->known = 0;
    }
    output->reading = g_queue_peek_head(&output->chunks);
    for (tn_output *other = s->outputs; other < s->outputs + s->work.threads; other++) {
        if (other->wanted && has_room(other))
            pthread_cond_signal(&other->wake);
    }
}

static tn_taking await_entry(tn_scheduler *s, tn_output *output, tn_progress *progress,
                             tfdsname_error **error)
{
    for (int64_t wait = FIRST_WAIT_MICROSECONDS; !progress->is_cancelled;
         wait = MIN(2 * wait, LONGEST_WAIT_MICROSECONDS)) {
        int64_t until = g_get_real_time() + wait;
        pthread_mutex_lock(&s->lock);
        s->awaited = output;
        catch_up(s, output);
        if (!has_entry(output) && !output->failure && !is_used_up(output)) {
            pthread_cond_signal(&output->wake);
            pthread_cond_timedwait(
                &s->has_news, &s->lock,
                &(struct timespec){until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000});
            catch_up(s, output);
        }
        s->awaited = NULL;
        bool has_one = has_entry(output);
        tfdsname_error *failure = has_one ? NULL : output->failure;
        pthread_mutex_unlock(&s->lock);
        if (has_one)
            return TN_TOOK_ITEM;
        if (failure) {
            *error = tn_error_repeat(failure);
            return TN_TASK_FAILED;
        }
        tn_progress_poll(progress);
    }
    return TN_WAIT_CANCELLED;
}

static void end_task(tn_scheduler *s)
{
    s->taken++;
    s->recent_tasks++;
}

static tn_taking take_entry(tn_scheduler *s, tn_output *output, tn_item *item)
{
    const entry *one = (const entry *)(void *)(output->reading->entries + output->read);
    output->read += sizeof *one + one->size;
    s->recent_bytes += sizeof *one + one->size;
    s->last = output;
    if (one->kind == THE_END || s->work.is_one_example)
        end_task(s);
    if (one->kind == AN_EXAMPLE) {
        item->example = tn_unpack((const void *)(one + 1));
        item->rows = NULL;
    } else if (one->kind == A_ROW) {
        const loaded_row *row = (const void *)(one + 1);
        *item = (tn_item){{.bytes = (const guchar *)""}, row->rows, row->index};
        s->last_rows = row->rows;
        s->recent_bytes += row_cost(row->rows);
    }
    return one->kind == THE_END ? TN_TOOK_END_OF_TASK : TN_TOOK_ITEM;
}

/* Asking for the process costs a system call, so that comes only before taking the lock. */
tn_taking tn_scheduler_take(tn_scheduler *scheduler, tn_progress *progress, tn_item *item,
                            const void **task, tfdsname_error **error)
{
    tn_scheduler *s = scheduler;
    g_clear_pointer(&s->last_rows, tn_rows_unref);
    bool frees_chunk = s->last && is_used_up(s->last);
    if ((frees_chunk || s->taken >= s->hand_out_at) && s->owner != getpid())
        return TN_WAS_FORKED;
    if (frees_chunk) {
        pthread_mutex_lock(&s->lock);
        catch_up(s, s->last);
        pthread_mutex_unlock(&s->lock);
    }
    if (s->taken >= s->hand_out_at)
        hand_out(s);
    if (s->taken == s->handed)
        return TN_TOOK_ALL;
    const slot *one = slot_of(s, s->taken);
    *task = one->task;
    if (!one->output) {
        *item = (tn_item){{.bytes = (const guchar *)""}};
        end_task(s);
        return TN_TOOK_ITEM;
    }
    tn_taking got = has_entry(one->output) ? TN_TOOK_ITEM
                    : s->owner != getpid() ? TN_WAS_FORKED
                                           : await_entry(s, one->output, progress, error);
    return got == TN_TOOK_ITEM ? take_entry(s, one->output, item) : got;
}

bool tn_scheduler_is_ready(const tn_scheduler *scheduler)
{
    const tn_scheduler *s = scheduler;
    if (s->taken == s->handed || s->taken >= s->hand_out_at || (s->last && is_used_up(s->last)))
        return false;
    tn_output *output = slot_of(s, s->taken)->output;
    return !output ||
           (has_entry(output) &&
            ((const entry *)(void *)(output->reading->entries + output->read))->kind != THE_END);
}
