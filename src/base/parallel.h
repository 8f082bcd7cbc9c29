/* Threads. Those of the parallel loop live within the call, as a pool would hang after a fork. */
#ifndef TN_BASE_PARALLEL_H
#define TN_BASE_PARALLEL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* How many requests to a store overlap by default. They wait, so they need no core each. */
enum { TN_REQUESTS = 32 };

typedef struct {
    size_t count;
    unsigned threads; /* at most; 0 is one for each core */
    void (*work)(void *data, size_t i);
    void (*wait)(void *data); /* if set, the caller calls this often instead of working */
    void *data;
    bool is_remote;   /* the work reads from a store, so 0 threads means TN_REQUESTS */
    atomic_bool stop; /* set it to leave the rest undone */
    atomic_size_t next;
} tn_loop;

/* Calls `work` for each i below `count`. */
void tn_run_loop(tn_loop *loop);

/* How many threads the loop would use if it had enough work. */
unsigned tn_loop_threads(const tn_loop *loop);

/* As many of `count` threads as fit this process's limits, and at least one. */
unsigned tn_threads_allowed(unsigned count);

/* It starts with all signals blocked, as those are the caller's business. */
bool tn_start_thread(pthread_t *thread, void *(*run)(void *), void *data);

#endif
