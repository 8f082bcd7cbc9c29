/*
 * Reading a walk ahead, on threads. The caller's thread draws a round of positions, and each thread
 * fetches those of its own lanes or files. While the caller takes one round's examples in the order
 * of their positions, the threads fill the next. So timing decides nothing, not even which failure
 * comes first.
 */
#include <pthread.h>
#include <unistd.h>

#include "base/cores.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "mix/needs.h"
#include "read/reader.h"

enum { MOST_DRAWS = 4096, LOCAL_THREADS = 4, REMOTE_THREADS = 16, WAIT_NANOSECONDS = 50000000 };
#define ROUND_BYTES (2 * TN_MIB)
#define USUAL_BUDGET (1024 * TN_MIB)

/* One thread's part of a round. */
typedef struct {
    tn_growing examples;     /* packed */
    size_t taken;            /* bytes of those, by the caller */
    tfdsname_error *failure; /* of the draw after them */
} harvest;

typedef struct {
    size_t count;
    tn_draw draws[MOST_DRAWS];
    unsigned threads[MOST_DRAWS]; /* of each draw, or G_MAXUINT if the caller reads its source */
    harvest harvests[];
} tn_round;

typedef struct crew crew;

typedef struct {
    crew *crew;
    unsigned number;
    pthread_t thread;
} member;

struct crew {
    tn_fetching *fetching;
    pid_t owner;
    tn_round *taking; /* by the caller */
    tn_round *filling;
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    uint64_t rounds; /* that were handed out */
    unsigned busy;
    unsigned started;
    member members[];
};

typedef struct {
    tfdsname_walk *walk;
    tfdsname_walk shown; /* it stands at the example that was just read, and owns nothing */
    tn_fetching fetching;
    crew *crew;  /* NULL until the first example */
    size_t next; /* in the round that is being taken */
    size_t round_size;
    uint64_t resume; /* the first position after that round */
} ahead;

static void fill(tn_fetcher *fetcher, const member *self, tn_round *r)
{
    harvest *own = &r->harvests[self->number];
    for (size_t i = 0; i < r->count && !own->failure && !self->crew->fetching->stop; i++) {
        size_t before = own->examples.length;
        if (r->threads[i] == self->number &&
            !tn_fetch(fetcher, &r->draws[i], &own->examples, &own->failure))
            own->examples.length = before;
    }
}

/* A store's stream stays on one thread, so each frees its own fetcher. */
static void *work(void *data)
{
    const member *self = data;
    crew *c = self->crew;
    tn_fetcher *fetcher = tn_fetcher_new(c->fetching);
    pthread_mutex_lock(&c->lock);
    for (uint64_t done = 0; !c->fetching->stop;) {
        if (done == c->rounds) {
            pthread_cond_wait(&c->has_work, &c->lock);
            continue;
        }
        done = c->rounds;
        pthread_mutex_unlock(&c->lock);
        fill(fetcher, self, c->filling);
        pthread_mutex_lock(&c->lock);
        if (--c->busy == 0)
            pthread_cond_signal(&c->is_done);
    }
    pthread_mutex_unlock(&c->lock);
    tn_fetcher_free(fetcher);
    return NULL;
}

static void round_free(tn_round *r, unsigned threads)
{
    for (unsigned i = 0; i < threads; i++) {
        g_free(r->harvests[i].examples.bytes);
        tfdsname_error_free(r->harvests[i].failure);
    }
    g_free(r);
}

/* The child of a fork has none of the threads, and must not touch what they were using. */
static void crew_free(crew *c)
{
    if (!c || c->owner != getpid())
        return;
    pthread_mutex_lock(&c->lock);
    c->fetching->stop = true;
    pthread_cond_broadcast(&c->has_work);
    pthread_mutex_unlock(&c->lock);
    for (unsigned i = 0; i < c->started; i++)
        pthread_join(c->members[i].thread, NULL);
    round_free(c->taking, c->fetching->threads);
    round_free(c->filling, c->fetching->threads);
    pthread_mutex_destroy(&c->lock);
    pthread_cond_destroy(&c->has_work);
    pthread_cond_destroy(&c->is_done);
    g_free(c);
}

static void hand_out(ahead *a)
{
    crew *c = a->crew;
    tn_round *r = c->filling;
    unsigned threads = a->fetching.threads;
    a->resume = a->walk->next;
    for (r->count = 0; r->count < a->round_size && tfdsname_walk_next(a->walk); r->count++) {
        const tn_draw *draw = &a->walk->draw;
        r->draws[r->count] = *draw;
        r->threads[r->count] = tn_walk_leaves(a->walk, draw->source) ? G_MAXUINT
                               : threads <= 1                        ? 0
                                              : (unsigned)tn_fetcher_key(a->walk, draw) % threads;
    }
    for (unsigned i = 0; i < threads; i++)
        r->harvests[i].examples.length = r->harvests[i].taken = 0;
    pthread_mutex_lock(&c->lock);
    c->rounds++;
    c->busy = threads;
    pthread_cond_broadcast(&c->has_work);
    pthread_mutex_unlock(&c->lock);
}

static bool start_crew(ahead *a, tfdsname_error **error)
{
    unsigned threads = a->fetching.threads;
    size_t round_bytes = sizeof(tn_round) + threads * sizeof(harvest);
    crew *c = a->crew = g_malloc0(sizeof *c + threads * sizeof *c->members);
    *c = (crew){&a->fetching,
                getpid(),
                g_malloc0(round_bytes),
                g_malloc0(round_bytes),
                PTHREAD_MUTEX_INITIALIZER,
                PTHREAD_COND_INITIALIZER,
                PTHREAD_COND_INITIALIZER};
    a->fetching.held = 0;
    a->next = 0;
    a->round_size = threads;
    tfdsname_walk_seek(a->walk, a->resume);
    for (; c->started < threads; c->started++) {
        member *one = &c->members[c->started];
        *one = (member){c, c->started};
        if (!tn_start_thread(&one->thread, work, one))
            return tn_fail(error, TFDSNAME_ERROR_LIMIT, "can't start a thread to read the mix");
    }
    hand_out(a);
    return true;
}

/* Gives false if the caller cancels. */
static bool await_round(crew *c, tn_progress *progress)
{
    for (bool is_done = false; !progress->is_cancelled; tn_progress_poll(progress)) {
        int64_t until = g_get_real_time() * 1000 + WAIT_NANOSECONDS;
        pthread_mutex_lock(&c->lock);
        if (c->busy)
            pthread_cond_timedwait(&c->is_done, &c->lock,
                                   &(struct timespec){until / 1000000000, until % 1000000000});
        is_done = !c->busy;
        pthread_mutex_unlock(&c->lock);
        if (is_done)
            return true;
    }
    return false;
}

/* Rounds start small, so that the first example comes soon and large ones can't crowd memory. */
static void swap_rounds(ahead *a)
{
    crew *c = a->crew;
    tn_round *full = c->filling;
    c->filling = c->taking;
    c->taking = full;
    a->next = 0;
    size_t bytes = 1;
    for (unsigned i = 0; i < a->fetching.threads; i++) {
        bytes += full->harvests[i].examples.length;
        if (full->harvests[i].failure)
            return;
    }
    uint64_t fitting = full->count * MIN(ROUND_BYTES, a->fetching.budget / 16) / bytes;
    a->round_size = CLAMP(MIN(fitting, 2 * full->count), a->fetching.threads, MOST_DRAWS);
    hand_out(a);
}

static bool next_round(ahead *a, tfdsname_reader *reader)
{
    bool needs_crew = !a->crew || a->crew->owner != getpid();
    if ((needs_crew && !start_crew(a, &reader->failure)) ||
        !await_round(a->crew, &reader->progress))
        return false;
    if (!a->crew->filling->count)
        return false;
    swap_rounds(a);
    return true;
}

static bool advance(void *state, tfdsname_reader *reader)
{
    ahead *a = state;
    if ((!a->crew || a->next == a->crew->taking->count) && !next_round(a, reader))
        return false;
    tn_round *r = a->crew->taking;
    const tn_draw *draw = &r->draws[a->next];
    unsigned thread = r->threads[a->next++];
    a->shown.draw = *draw;
    a->shown.next = tn_add(draw->position, a->shown.worker.count);
    reader->example = (tn_example){.bytes = (const guchar *)""};
    if (thread == G_MAXUINT)
        return true;
    harvest *from = &r->harvests[thread];
    if (from->taken == from->examples.length) {
        reader->failure = g_steal_pointer(&from->failure);
        return tn_reword(&reader->failure, tfdsname_error_code(reader->failure),
                         "position %" PRIu64 ", example %" PRIu64 " of its file: %p",
                         draw->position, draw->example, tn_message_of(reader->failure));
    }
    const tn_packed *head = tn_packed_at(&from->examples, from->taken);
    from->taken += tn_packed_size(head);
    reader->example = tn_unpack(head);
    return true;
}

static void ahead_free(void *state)
{
    ahead *a = state;
    crew_free(a->crew);
    tfdsname_walk_free(a->walk);
    g_free(a);
}

static unsigned thread_count(const tfdsname_walk *walk, const tfdsname_options *options)
{
    const tfdsname_mix *mix = walk->mix;
    bool is_remote = false;
    uint64_t tasks = 0;
    for (size_t i = 0; i < mix->source_count; i++) {
        const tfdsname_plan *plan = mix->sources[i].plan;
        if (tn_walk_leaves(walk, i))
            continue;
        is_remote |= tn_scheme_length(plan->dataset->dir) > 0;
        tasks += tn_mix_is_scattered(mix) ? plan->count : tn_walk_lane_count(walk);
    }
    unsigned wanted = options->jobs ? options->jobs
                      : is_remote   ? REMOTE_THREADS
                                    : MIN(tn_core_count(), LOCAL_THREADS);
    return tn_threads_allowed((unsigned)MIN(wanted, tasks));
}

tfdsname_reader *tfdsname_walk_reader_new(const tfdsname_walk *walk,
                                          const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    ahead *a = g_new0(ahead, 1);
    a->walk = tn_walk_copy(walk);
    a->shown = *a->walk;
    a->resume = walk->next;
    a->fetching = (tn_fetching){a->walk,
                                {.storage = options->storage},
                                thread_count(walk, options),
                                options->memory ? options->memory : USUAL_BUDGET};
    if (tn_require_room(&a->fetching, error))
        return tn_reader_of_feed((tn_feed){advance, ahead_free, a});
    ahead_free(a);
    return NULL;
}

size_t tfdsname_reader_ready(const tfdsname_reader *reader)
{
    const ahead *a = reader->feed.state;
    return a && a->crew && !reader->failure ? a->crew->taking->count - a->next : 0;
}

const tfdsname_walk *tfdsname_reader_walk(const tfdsname_reader *reader)
{
    return reader->feed.state ? &((const ahead *)reader->feed.state)->shown : NULL;
}
