/* Asking the caller's progress function whether to go on. */
#ifndef TN_BASE_PROGRESS_H
#define TN_BASE_PROGRESS_H

#include <stdatomic.h>

#include "base/options.h"

enum { TN_PROGRESS_MICROSECONDS = 100000 };

/* How other threads follow and stop the reading. */
typedef struct {
    atomic_uint_least64_t bytes_done;
    const atomic_bool *stop;
    void (*poll)(void *data); /* or NULL. The reading thread calls it before it looks at `stop` */
    void *data;
} tn_watch;

typedef struct {
    tfdsname_progress_fn *call; /* or NULL */
    void *data;
    int64_t last;
    atomic_bool is_cancelled;
} tn_progress;

static inline void tn_progress_init(tn_progress *progress, const tfdsname_options *options)
{
    options = tn_options(options);
    *progress = (tn_progress){.call = options->progress, .data = options->progress_data};
}

/* Calls the function if that is due. Only the caller's thread may do so. */
static inline void tn_progress_tell(tn_progress *progress, uint64_t done, uint64_t total)
{
    int64_t now = progress->call ? g_get_monotonic_time() : 0;
    if (!progress->call || progress->is_cancelled ||
        now - progress->last < TN_PROGRESS_MICROSECONDS)
        return;
    progress->is_cancelled = !progress->call(progress->data, done, total);
    progress->last = g_get_monotonic_time();
}

/* The same in work that has no total to show. */
static inline void tn_progress_poll(tn_progress *progress)
{
    tn_progress_tell(progress, 0, TFDSNAME_UNKNOWN);
}

#endif
