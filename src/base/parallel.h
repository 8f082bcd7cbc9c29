/* Threads that live within one call. A pool of them would hang in a forked child. */
#ifndef TN_BASE_PARALLEL_H
#define TN_BASE_PARALLEL_H

#include <pthread.h>
#include <stdbool.h>

/* Starts one with all signals blocked, as those are the caller's business. */
bool tn_thread_start(pthread_t *thread, void *(*work)(void *), void *data);

/* How many threads to work on, at least 1: `wanted`, or one for each core if that is 0, but no
 * more than a cap on address space has room for. */
unsigned tn_thread_count(unsigned wanted);

#endif
