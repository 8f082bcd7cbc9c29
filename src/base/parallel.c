#include "base/parallel.h"

#include <glib.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/cores.h"
#include "base/limits.h"

/* With their buffers, this many stay under 64 MiB. */
enum { MOST_THREADS = 96, WAIT_MICROSECONDS = 50000 };

static void *work(void *data)
{
    tn_loop *loop = data;
    for (size_t i;
         !atomic_load(&loop->stop) && (i = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->work(loop->data, i);
    return NULL;
}

bool tn_start_thread(pthread_t *thread, void *(*run)(void *), void *data)
{
    sigset_t all;
    sigset_t before;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    /* The usual 8 MiB each would add up under a cap on address space. */
    pthread_attr_setstacksize(&attributes, TN_MIB);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, &attributes, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

unsigned tn_threads_allowed(unsigned count)
{
    /* glibc maps 128 MiB to set up each thread's malloc arena. Unchecked, the arenas fill a cap to
     * the brim and some small allocation fails, so they get half of it at most. */
    const rlim_t room_per_thread = 256 * TN_MIB;
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        count = (unsigned)MIN(count, cap.rlim_cur / room_per_thread);
    return CLAMP(count, 1, MOST_THREADS);
}

unsigned tn_loop_threads(const tn_loop *loop)
{
    if (loop->threads)
        return tn_threads_allowed(loop->threads);
    return tn_threads_allowed(loop->is_remote ? TN_REQUESTS : tn_core_count());
}

static bool join_soon(pthread_t thread)
{
    int64_t until = g_get_real_time() + WAIT_MICROSECONDS;
    return pthread_timedjoin_np(
               thread, NULL,
               &(struct timespec){until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000}) == 0;
}

void tn_run_loop(tn_loop *loop)
{
    pthread_t threads[MOST_THREADS];
    size_t wanted = loop->count > 1 ? MIN(tn_loop_threads(loop), loop->count) : loop->count;
    size_t started = 0;
    while (started + !loop->wait < wanted && tn_start_thread(&threads[started], work, loop))
        started++;
    if (!loop->wait || !started)
        work(loop);
    while (started) {
        if (join_soon(threads[started - 1]))
            started--;
        else if (loop->wait)
            loop->wait(loop->data);
    }
}
