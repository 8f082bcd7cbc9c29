#include "base/threads.h"

#include <sched.h>
#include <signal.h>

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

unsigned tn_core_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : CPU_SETSIZE;
}
