#include "base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/limits.h"

bool tn_thread_start(pthread_t *thread, void *(*work)(void *), void *data)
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
    bool started = pthread_create(thread, &attributes, work, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static unsigned core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : CPU_SETSIZE;
}

unsigned tn_thread_count(unsigned wanted)
{
    /* glibc maps 128 MiB to set up each thread's malloc arena. Unchecked, the arenas fill a cap to
     * the brim and some small allocation fails, so they get half of it at most. */
    const rlim_t room_per_thread = 256 * TN_MIB;
    unsigned count = wanted ? wanted : core_count();
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY)
        count = (unsigned)MIN(count, cap.rlim_cur / room_per_thread);
    return MAX(count, 1);
}
