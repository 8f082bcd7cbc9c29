/* Reading ahead on threads, for plans and mixes alike. */
#ifndef TN_READ_SCHEDULER_H
#define TN_READ_SCHEDULER_H

#include "base/progress.h"
#include "read/loader.h"
#include "read/packed.h"
#include "storage/store.h"

typedef struct tn_scheduler tn_scheduler;

/* Where one thread puts the examples of its tasks. */
typedef struct tn_output tn_output;

/* The key of a task that needs no thread, and gives one empty example. */
#define TN_NO_KEY UINT64_MAX

typedef struct {
    /* On the caller's thread: describes the next task, or gives false after the last. Tasks with
     * one key run on one thread, in order. */
    bool (*next_task)(void *data, void *task, uint64_t *key);
    /* On each thread: makes its state, runs its tasks until one fails, and frees the state. */
    void *(*begin)(void *data, tn_output *output, tn_store *store, tn_watch *watch);
    bool (*run)(void *state, const void *task, tfdsname_error **error);
    void (*end)(void *state);
    void *data;
    size_t task_size;
    bool is_one_example; /* each task puts just one, and its end is not reported */
    bool is_remote;
    unsigned threads;
    unsigned first_tasks;   /* that begin before any has been taken */
    uint64_t bytes;         /* of the examples that wait to be taken */
    uint64_t request_bytes; /* the longest request to a store */
    const tfdsname_options *options;
} tn_work;

/* The options' memory, or the default; and the part of that which examples may wait in. */
uint64_t tn_memory_budget(const tfdsname_options *options);
uint64_t tn_ahead_budget(uint64_t budget);

/* The longest request at which so many open files keep to a quarter of the budget. */
uint64_t tn_request_budget(uint64_t budget, uint64_t files);

/* How many threads suit the options' jobs, for so many different keys. */
unsigned tn_reading_threads(const tfdsname_options *options, bool is_remote, uint64_t keys);

/* A thread starts with its first task. */
tn_scheduler *tn_scheduler_new(const tn_work *work);

/* In the child of a fork it frees nothing, as the parent's threads may have been using it. */
void tn_scheduler_free(tn_scheduler *scheduler);

/* An example that borrows its memory, or a row of the loader's. */
typedef struct {
    tn_example example;
    tn_rows *rows; /* or NULL */
    uint64_t index;
} tn_item;

typedef enum {
    TN_TOOK_ITEM,
    TN_TOOK_END_OF_TASK,
    TN_TOOK_ALL,
    TN_TASK_FAILED, /* with `error`; the scheduler can then only be freed */
    TN_WAIT_CANCELLED,
    TN_WAS_FORKED, /* the threads are the parent's, so go on with a new scheduler */
} tn_taking;

/* The item and its `*task` last until the next call. */
tn_taking tn_scheduler_take(tn_scheduler *scheduler, tn_progress *progress, tn_item *item,
                            const void **task, tfdsname_error **error);

/* Whether that would give an item without waiting. */
bool tn_scheduler_is_ready(const tn_scheduler *scheduler);

/* The rest is for `run`. What it puts can be taken once it is published, or the task has succeeded.
 * Putting waits for room, and fails with LIMIT, or with CANCELLED if the scheduler is being freed.
 */

bool tn_put_example(tn_output *output, const tn_example *example, tfdsname_error **error);
bool tn_put_loaded(tn_output *output, tn_rows *rows, uint64_t number, tfdsname_error **error);
void tn_publish_output(tn_output *output);

/* Waits until all earlier tasks have been taken, and so hold no memory. */
void tn_await_turn(tn_output *output);

#endif
