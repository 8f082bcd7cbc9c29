/* Reading the files that need it, on several threads. */
#include "base/error.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "check/job.h"
#include "container/digest.h"

enum {
    MOST_FAILURES = 8, /* in a row, before a remote store counts as lost */
    /* Git LFS allows pointers of up to 1 KiB. Each look in a store costs a request, so there a
     * quick check reads only files of the sizes that pointers without extensions have. */
    POINTER_MAX = 1024,
    SHORTEST_POINTER = 126,
    LONGEST_POINTER = 145,
};

typedef struct {
    tn_loop loop;
    tn_watch watch;
    tn_job *job;
    GPtrArray *files;
    uint64_t bytes;
    atomic_uint failures;
    _Atomic(const tn_file *) lost;
} queue;

static bool is_bare_shard(const char *path)
{
    tn_numbering at;
    return tn_find_total(path, strlen(path), &at) && !strchr(path + at.name, '.');
}

/* A file that does not follow its set's format may be of another, as an old checkpoint among new
 * ones is. Zeros are of no other, and one writer made all of x-00000-of-00004. */
static tn_verdict verify(tn_stream *stream, tn_file *file)
{
    bool is_guessed = file->is_inferred && !is_bare_shard(file->path) && !tn_starts_blank(stream);
    tn_verdict verdict = tn_verify(stream, &file->format);
    if (!is_guessed || verdict.is == TN_WHOLE)
        return verdict;
    file->format.container = NULL;
    return tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_finding *judge_content(tn_stream *stream, tn_file *file, bool deep)
{
    const guchar *start;
    size_t length = file->size <= POINTER_MAX ? tn_peek(stream, POINTER_MAX, &start) : 0;
    if (length && tn_is_lfs_pointer((const char *)start, length))
        return tn_finding_new(TN_ERROR, "lfs-pointer", file->path,
                              "it is a Git LFS pointer, not the data; run git lfs pull");
    if (!deep)
        return NULL;
    /* An extension that we don't know may be that of web pages, but x-00001-of-00004 has none. */
    file->format.is_data |= is_bare_shard(file->path);
    tn_verdict verdict = verify(stream, file);
    file->doubt = verdict.doubt;
    /* Whole compressed chunks are data, though we can't follow what comes after them. */
    file->incidental &= !stream->has_trailer;
    file->is_verified = verdict.is != TN_UNVERIFIED;
    file->examples = verdict.examples;
    if (verdict.is <= TN_WHOLE)
        return NULL;
    g_autofree char *record = tn_by_checksums(file) && verdict.examples != TFDSNAME_UNKNOWN
                                  ? g_strdup_printf(": record %" PRIu64, verdict.examples)
                                  : g_strdup("");
    return tn_finding_new(TN_ERROR, verdict.is == TN_CORRUPT ? "corrupt" : "truncated", file->path,
                          "%s%s, at byte %" PRIu64 "%s; fetch it again", verdict.what, record,
                          verdict.offset, stream->codec ? " of the inflated data" : "");
}

static const char *digest_of(const tn_file *file)
{
    return file->facts ? file->facts->digests : NULL;
}

static void judge_digest(tn_stream *stream, tn_file *file, tn_digests *digests)
{
    tn_digests_end(digests, stream);
    const char *digest = digest_of(file);
    bool agrees =
        !digest || !g_ascii_strcasecmp(strchr(digest, ':') + 1, tn_digests_hex(digests, digest));
    file->crc = (uint32_t)g_ascii_strtoull(tn_digests_hex(digests, "crc32c:"), NULL, 16);
    file->is_verified |= digest != NULL;
    uint64_t bytes = tn_expected_size(file);
    if (!agrees && !file->finding && (bytes == TFDSNAME_UNKNOWN || bytes == file->size))
        file->finding =
            tn_finding_new(TN_ERROR, "corrupt", file->path,
                           "its checksum is not the manifest's, %s; fetch it again", digest);
}

static void read_file(void *data, size_t i)
{
    queue *q = data;
    tn_file *file = q->files->pdata[i];
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, q->job->store, file->path, file->size, &q->watch);
    bool deep = q->job->options->deep;
    bool is_summed = deep && (digest_of(file) || q->job->is_indexing) && !stream.error;
    g_autoptr(tn_digests) digests = is_summed ? tn_digests_begin(&stream) : NULL;
    is_summed = is_summed && tn_digests_add(digests, "crc32c:", &stream.error) &&
                (!digest_of(file) || tn_digests_add(digests, digest_of(file), &stream.error));
    if (!stream.error)
        file->finding = judge_content(&stream, file, deep);
    if (is_summed)
        judge_digest(&stream, file, digests);
    if (!stream.error || !tn_scheme_length(file->path)) {
        atomic_store(&q->failures, 0);
    } else if (atomic_fetch_add(&q->failures, 1) + 1 >= MOST_FAILURES) {
        atomic_store(&q->lost, file);
        atomic_store(&q->loop.stop, true);
    }
    if (stream.error) {
        tn_finding_free(file->finding);
        file->finding = tn_finding_unreadable(file->path, g_steal_pointer(&stream.error));
        file->is_verified = false;
    }
}

static void show_progress(void *data)
{
    queue *q = data;
    if (!tn_job_progress(q->job, atomic_load(&q->watch.bytes_done), q->bytes, NULL))
        atomic_store(&q->loop.stop, true);
}

static bool needs_reading(const tn_job *job, const tn_file *file, bool size_fits)
{
    if (file->finding || !file->size)
        return false;
    bool may_be_pointer = tn_scheme_length(file->path)
                              ? file->size >= SHORTEST_POINTER && file->size <= LONGEST_POINTER
                              : file->size <= POINTER_MAX;
    return job->options->deep ||
           (may_be_pointer && !size_fits && file->size != tn_expected_size(file));
}

/* A file whose name and first bytes show no format has that of its set's other files. Without a
 * total in their names, the files may be a set by chance, so then half of them must agree. */
static void infer_formats(const tn_group *group, GPtrArray *files)
{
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
        if (!is_set || file->format.container || file->format.is_opaque || file->finding)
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

static bool read_files(tn_job *job, GPtrArray *files, tfdsname_error **error)
{
    bool deep = job->options->deep;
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
    tn_run_loop(&q.loop);
    const tn_file *lost = atomic_load(&q.lost);
    if (job->cancelled)
        return tn_job_progress(job, 0, 0, error);
    return !lost || tn_fail(error, TFDSNAME_ERROR_IO, "gave up after %d files in a row: %s",
                            MOST_FAILURES, lost->finding->message);
}

bool tn_job_read(tn_job *job, tfdsname_error **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        bool size_fits = tn_group_size_fits(group);
        for (guint k = 0; k < group->files->len; k++) {
            if (needs_reading(job, group->files->pdata[k], size_fits))
                g_ptr_array_add(files, group->files->pdata[k]);
        }
    }
    if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error) || !read_files(job, files, error))
        return false;
    g_ptr_array_set_size(files, 0);
    for (guint i = 0; job->options->deep && i < job->groups->len; i++)
        infer_formats(job->groups->pdata[i], files);
    return read_files(job, files, error);
}
