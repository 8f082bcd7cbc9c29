/* Reading the files that need it, on several threads. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "check/read.h"

enum { MOST_FAILURES = 8 }; /* in a row, before a remote store counts as lost */

typedef struct {
    tn_loop loop;
    tn_round round;
    GPtrArray *files;
    uint64_t bytes;
    atomic_uint failures;
    _Atomic(const tn_file *) lost;
} queue;

static void read_file(void *data, size_t i)
{
    queue *q = data;
    tn_file *file = q->files->pdata[i];
    if (tn_read_file(&q->round, file) || !tn_scheme_length(file->path)) {
        atomic_store(&q->failures, 0);
    } else if (atomic_fetch_add(&q->failures, 1) + 1 >= MOST_FAILURES) {
        atomic_store(&q->lost, file);
        atomic_store(&q->loop.stop, true);
    }
}

static void show_progress(void *data)
{
    queue *q = data;
    if (!tn_job_progress(q->round.job, atomic_load(&q->round.watch.bytes_done), q->bytes, NULL))
        atomic_store(&q->loop.stop, true);
}

static bool needs_reading(const tn_job *job, const tn_file *file)
{
    if (file->finding || file->index.is_trusted)
        return false;
    if (file->companion.path || tn_fact_with_verifier(file) ||
        (file->size && file->role != TN_WITNESSED))
        return true;
    return (tn_has_digest(file) && !tn_is_quick(job->options)) ||
           (file->size && file->index.is_recorded);
}

static bool is_read_through(const tn_file *file)
{
    const tn_container *container = file->format.container;
    return tn_has_digest(file) || file->format.codec ||
           (container ? !container->has_opaque_data : tn_names_total(file->path));
}

/* A store bills each byte, so a large check must be asked for. */
static bool require_affordable(const tn_job *job, const GPtrArray *files, tfdsname_error **error)
{
    const uint64_t gib = 1024 * (uint64_t)TN_MIB;
    const uint64_t most = 10 * gib;
    uint64_t bytes = 0;
    if (tn_is_unbounded(job->options) || tn_is_quick(job->options))
        return true;
    for (guint i = 0; i < files->len; i++) {
        const tn_file *file = files->pdata[i];
        if (tn_scheme_length(file->path) && is_read_through(file))
            bytes = tn_add(bytes, file->size);
    }
    if (bytes <= most)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
            "this check would fetch %" PRIu64 " GiB from a store, and stops at 10 unless told",
            (bytes - 1) / gib + 1);
    return tn_hint(error, "{deep} reads it all, and {quick} only the ends of each file");
}

/* The user's word gives a format to the files whose names leave it open. */
static void apply_file_format(const tn_job *job)
{
    const char *name = job->options->file_format;
    const tn_container *asked = name ? tn_container_named(name) : NULL;
    bool is_shown =
        false; /* by the names of some files, so lone ones of other names are no shards */
    for (guint i = 0; asked && i < job->files->len; i++)
        is_shown |= ((const tn_file *)job->files->pdata[i])->format.container == asked;
    for (guint i = 0; asked && i < job->files->len; i++) {
        tn_file *file = job->files->pdata[i];
        const char *dot = strrchr(tn_path_name(file->path), '.');
        bool may_be = dot ? file->format.candidate == asked ||
                                tn_has_possible_extension(asked, file->path) ||
                                tn_container_of_pair(file->path) == asked ||
                                (asked->shared.extension &&
                                 !g_ascii_strcasecmp(dot + 1, asked->shared.extension))
                          : file->role == TN_NAMED;
        if (!may_be || file->format.container || file->format.is_opaque ||
            file->role < (is_shown ? TN_NAMED : TN_INCIDENTAL) || tn_is_manifest(file->path))
            continue;
        file->format.container = asked;
        file->role = TN_NAMED;
    }
}

/* A file whose name and first bytes show no format has that of its set's other files. Without a
 * total in their names, the files may be a set by chance, so then half of them must agree. */
static void infer_formats(const tn_group *group, GPtrArray *files)
{
    if (group->is_miscellany)
        return;
    const tn_container *shared = NULL;
    guint agreeing = 0;
    for (guint i = 0; i < group->files->len; i++) {
        const tn_container *own = ((const tn_file *)group->files->pdata[i])->format.container;
        if (own && shared && own != shared)
            return;
        shared = own ? own : shared;
        agreeing += own != NULL;
    }
    for (guint i = 0; shared && i < group->files->len; i++) {
        tn_file *file = group->files->pdata[i];
        bool is_set =
            tn_names_total(file->path) || 2 * agreeing + file->format.is_data > group->files->len;
        if (!is_set || file->format.container || file->format.is_opaque || file->finding ||
            file->index.is_trusted || file->role == TN_WITNESSED)
            continue;
        if (file->size) {
            file->format.container = shared;
            g_ptr_array_add(files, file);
        } else if (tn_names_total(file->path) ||
                   (shared->shared.is_shown && tn_may_identify(&file->format))) {
            file->format.container = shared;
        }
    }
}

static void read_each(queue *q, GPtrArray *files, unsigned threads_per_file)
{
    q->files = files;
    q->round.threads_per_file = threads_per_file;
    q->loop.count = files->len;
    atomic_store(&q->loop.next, 0);
    tn_run_loop(&q->loop);
}

/* Where a few large files hold nearly all bytes, they share the threads, and the rest come after.
 */
static void read_all(queue *q, GPtrArray *files)
{
    g_autoptr(GPtrArray) large = g_ptr_array_new();
    g_autoptr(GPtrArray) small = g_ptr_array_new();
    uint64_t small_bytes = 0;
    unsigned threads = MAX(tn_loop_threads(&q->loop), 1);
    for (guint i = 0; i < files->len; i++) {
        tn_file *file = files->pdata[i];
        /* The offsets of a large shard must not take a share of the threads from it. */
        bool is_large =
            file->size / TN_SHORTEST_PIECE >= 2 && file->size >= q->bytes / 16 / threads;
        g_ptr_array_add(is_large ? large : small, file);
        small_bytes += is_large ? 0 : file->size;
    }
    unsigned threads_per_file = large->len ? threads / large->len : 0;
    if (threads_per_file < 2 || small_bytes > q->bytes / 8 || q->loop.is_remote) {
        read_each(q, files, 1);
        return;
    }
    read_each(q, large, threads_per_file);
    read_each(q, small, 1);
}

static bool read_files(tn_job *job, GPtrArray *files, bool is_guess, tfdsname_error **error)
{
    queue q = {.loop = {.threads = job->options->jobs,
                        .work = read_file,
                        .wait = show_progress,
                        .data = &q},
               .round = {.job = job, .watch.stop = &q.loop.stop, .is_guess = is_guess}};
    for (guint i = 0; i < files->len; i++) {
        const tn_file *file = files->pdata[i];
        q.bytes = tn_add(q.bytes, file->size);
        q.loop.is_remote |= tn_scheme_length(file->path) > 0;
    }
    g_mutex_init(&q.round.lock);
    read_all(&q, files);
    g_mutex_clear(&q.round.lock);
    const tn_file *lost = atomic_load(&q.lost);
    if (job->progress->is_cancelled)
        return tn_job_progress(job, 0, 0, error);
    return !lost || tn_fail(error, TFDSNAME_ERROR_IO, "gave up after %d files in a row: %p",
                            MOST_FAILURES, &lost->finding->message);
}

bool tn_job_read(tn_job *job, tfdsname_error **error)
{
    apply_file_format(job);
    tn_add_companions(job);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < job->files->len; i++) {
        if (needs_reading(job, job->files->pdata[i]))
            g_ptr_array_add(files, job->files->pdata[i]);
    }
    if (!require_affordable(job, files, error) ||
        !tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error) || !read_files(job, files, false, error))
        return false;
    tn_find_half_pairs(job);
    g_ptr_array_set_size(files, 0);
    for (guint i = 0; i < job->groups->len; i++)
        infer_formats(job->groups->pdata[i], files);
    return read_files(job, files, true, error);
}
