/* Reading the files that need it, on several threads. */
#include "base/error.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "check/content.h"

enum {
    MOST_FAILURES = 8, /* in a row, before a remote store counts as lost */
    /* Each look in a store costs a request, so there a
     * quick check reads only files of the sizes that Git LFS pointers without extensions have. */
    SHORTEST_POINTER = 126,
    LONGEST_POINTER = 145,
};

typedef struct {
    tn_loop loop;
    tn_watch watch;
    tn_job *job;
    GPtrArray *files;
    uint64_t bytes;
    unsigned threads_per_file;
    atomic_uint failures;
    _Atomic(const tn_file *) lost;
} queue;

static void read_file(void *data, size_t i)
{
    queue *q = data;
    tn_file *file = q->files->pdata[i];
    if (tn_read_content_of(q->job, file, &q->watch, q->threads_per_file) ||
        !tn_scheme_length(file->path)) {
        atomic_store(&q->failures, 0);
    } else if (atomic_fetch_add(&q->failures, 1) + 1 >= MOST_FAILURES) {
        atomic_store(&q->lost, file);
        atomic_store(&q->loop.stop, true);
    }
}

static void show_progress(void *data)
{
    queue *q = data;
    if (!tn_job_progress(q->job, atomic_load(&q->watch.bytes_done), q->bytes, NULL))
        atomic_store(&q->loop.stop, true);
}

static bool has_digest_to_verify(const tn_job *job, const tn_file *file)
{
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->digests && tn_verifies_digest(job, fact, fact->digests))
            return true;
    }
    return false;
}

static bool needs_reading(const tn_job *job, const tn_file *file, bool size_fits)
{
    if (file->finding || file->is_trusted)
        return false;
    if (file->companion.path && !tn_is_quick(job->options))
        return true;
    if (!file->size || file->role == TN_WITNESSED)
        return has_digest_to_verify(job, file) || (file->size && file->is_recorded);
    bool may_be_pointer = tn_scheme_length(file->path)
                              ? file->size >= SHORTEST_POINTER && file->size <= LONGEST_POINTER
                              : file->size <= TN_POINTER_MAX;
    return true || (may_be_pointer && !size_fits && file->size != tn_expected_size(file));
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
            file->is_trusted || file->role == TN_WITNESSED)
            continue;
        if (file->size) {
            file->format.container = shared;
            file->is_inferred = true;
            g_ptr_array_add(files, file);
        } else if (tn_names_total(file->path)) {
            file->format.container = shared;
        }
    }
}

static void read_each(queue *q, GPtrArray *files, unsigned threads_per_file)
{
    q->files = files;
    q->threads_per_file = threads_per_file;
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
    for (guint i = 0; i < files->len; i++) {
        tn_file *file = files->pdata[i];
        bool is_large = file->size / TN_SHORTEST_PIECE >= 2;
        g_ptr_array_add(is_large ? large : small, file);
        small_bytes += is_large ? 0 : file->size;
    }
    unsigned threads_per_file = large->len ? tn_loop_threads(&q->loop) / large->len : 0;
    if (threads_per_file < 2 || small_bytes > q->bytes / 8 || q->loop.is_remote) {
        read_each(q, files, 1);
        return;
    }
    read_each(q, large, threads_per_file);
    read_each(q, small, 1);
}

static bool read_files(tn_job *job, GPtrArray *files, tfdsname_error **error)
{
    bool deep = !tn_is_quick(job->options);
    queue q = {
        {files->len, deep ? job->options->jobs : 1, read_file, deep ? show_progress : NULL, &q},
        {.stop = &q.loop.stop},
        job,
        files};
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        tn_file *file = files->pdata[i];
        g_ptr_array_add(paths, file->path);
        q.bytes = tn_add(q.bytes, file->size);
        q.loop.is_remote |= tn_scheme_length(file->path) > 0;
    }
    if (!tn_store_prefetch(job->store, paths, error))
        return false;
    read_all(&q, files);
    const tn_file *lost = atomic_load(&q.lost);
    if (job->cancelled)
        return tn_job_progress(job, 0, 0, error);
    return !lost || tn_fail(error, TFDSNAME_ERROR_IO, "gave up after %d files in a row: %p",
                            MOST_FAILURES, &lost->finding->message);
}

bool tn_job_read(tn_job *job, tfdsname_error **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    tn_add_companions(job);
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        bool size_fits = tn_group_size_fits(group);
        for (guint k = 0; k < group->files->len; k++) {
            tn_file *file = group->files->pdata[k];
            if (g_hash_table_add(seen, file) && needs_reading(job, file, size_fits))
                g_ptr_array_add(files, file);
            file->is_read = !tn_is_quick(job->options) && !file->is_trusted;
        }
    }
    if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error) || !read_files(job, files, error))
        return false;
    g_ptr_array_set_size(files, 0);
    tn_find_half_pairs(job);
    for (guint i = 0; !tn_is_quick(job->options) && i < job->groups->len; i++)
        infer_formats(job->groups->pdata[i], files);
    return read_files(job, files, error);
}
