/* Reading files on several threads, which are all joined before the call returns. */
#include <time.h>

#include "base/error.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "check/reading.h"

enum {
    MOST_THREADS = 96, /* with their buffers, this stays under 64 MiB */
    MOST_FAILURES = 8, /* in a row, before a remote store counts as lost */
    WAIT_NANOSECONDS = 50000000,
    /* The sizes of plain pointers. Elsewhere a look is too costly to try others. */
    SHORTEST_POINTER = 126,
    LONGEST_POINTER = 145,
};

typedef struct {
    tn_readers shared;
    GPtrArray *files;
    atomic_uint next;
    atomic_uint failures;
    _Atomic(const tn_file *) lost;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    unsigned running;
} pool;

static void read_files(pool *p)
{
    g_autofree unsigned char *buffer = g_malloc(TN_READ_BUFFER);
    for (unsigned i;
         !atomic_load(&p->shared.stop) && (i = atomic_fetch_add(&p->next, 1)) < p->files->len;) {
        tn_file *file = p->files->pdata[i];
        tn_read_file(&p->shared, file, buffer);
        if (!file->finding || !tn_equal(file->finding->kind, "unreadable") ||
            !tn_scheme_length(file->path)) {
            atomic_store(&p->failures, 0);
        } else if (atomic_fetch_add(&p->failures, 1) + 1 >= MOST_FAILURES) {
            atomic_store(&p->lost, file);
            atomic_store(&p->shared.stop, true);
        }
    }
}

static void *work(void *data)
{
    pool *p = data;
    read_files(p);
    pthread_mutex_lock(&p->lock);
    p->running--;
    pthread_cond_signal(&p->finished);
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

/* Waits a moment, and says whether any thread is still at work. */
static bool wait_briefly(pool *p)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&p->lock);
    if (p->running)
        pthread_cond_timedwait(&p->finished, &p->lock, &until);
    bool running = p->running;
    pthread_mutex_unlock(&p->lock);
    return running;
}

static unsigned start_threads(pool *p, pthread_t *threads, unsigned wanted)
{

    pthread_mutex_lock(&p->lock);
    while (p->running < wanted && tn_thread_start(&threads[p->running], work, p))
        p->running++;
    unsigned started = p->running;
    pthread_mutex_unlock(&p->lock);
    return started;
}

static bool needs_reading(const tn_job *job, const tn_file *file, bool size_fits)
{
    if (file->finding || !file->size)
        return false;
    if (job->options->deep)
        return true;
    if (tn_scheme_length(file->path))
        return !size_fits && file->size >= SHORTEST_POINTER && file->size <= LONGEST_POINTER;
    return !size_fits && file->size <= TN_LFS_POINTER_MAX;
}

static uint64_t choose_files(const tn_job *job, GPtrArray *files)
{
    uint64_t total = 0;
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        bool size_fits = tn_group_size_fits(group);
        for (guint k = 0; k < group->files->len; k++) {
            tn_file *file = group->files->pdata[k];
            if (needs_reading(job, file, size_fits)) {
                g_ptr_array_add(files, file);
                total = tn_add(total, file->size);
            }
        }
    }
    return total;
}

bool tn_job_read(tn_job *job, tfdsname_error **error)
{
    if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error))
        return false;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    uint64_t total = choose_files(job, files);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(paths, ((tn_file *)files->pdata[i])->path);
    if (!tn_store_prefetch(job->store, paths, error))
        return false;
    pool p = {.shared = {.store = job->store, .deep = job->options->deep},
              .files = files,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .finished = PTHREAD_COND_INITIALIZER};
    unsigned wanted = job->options->deep ? tn_thread_count(job->options->jobs) : 0;
    pthread_t threads[MOST_THREADS] = {0};
    unsigned started = start_threads(&p, threads, MIN(MIN(wanted, files->len), MOST_THREADS));
    if (!started)
        read_files(&p);
    bool going = true;
    while (going && wait_briefly(&p))
        going = tn_job_progress(job, MIN(atomic_load(&p.shared.bytes_done), total), total, error);
    atomic_store(&p.shared.stop, true);
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&p.finished);
    pthread_mutex_destroy(&p.lock);
    const tn_file *lost = atomic_load(&p.lost);
    return going &&
           (!lost || tn_fail(error, TFDSNAME_ERROR_IO, "gave up after %d files in a row: %s",
                             MOST_FAILURES, lost->finding->message));
}
