/* Threads that live within one call. A pool of them would hang in a forked child. */
#ifndef TN_BASE_THREADS_H
#define TN_BASE_THREADS_H

#include <pthread.h>
#include <stdbool.h>

/* Starts one with all signals blocked, as those are the caller's business. */
bool tn_thread_start(pthread_t *thread, void *(*work)(void *), void *data);

/* How many cores this process may use. */
unsigned tn_core_count(void);

#endif
