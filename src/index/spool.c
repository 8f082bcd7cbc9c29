#include "index/spool.h"

#include "base/error.h"
#include "storage/draft.h"

enum { BUFFERED = 4096 };

/* Boundaries that follow each other in the spool's file. */
typedef struct {
    uint64_t first, count;
} extent;

/* Only the thread that reads the shard writes to this. */
typedef struct {
    tn_spool *spool;
    const tn_container *container; /* that it was read as; NULL if unread or compressed */
    uint64_t examples;
    GArray *extents;
    tn_boundary *buffer; /* while it is read */
    size_t buffered;
    tfdsname_error *fault;
} shard;

struct tn_spool {
    tn_draft file;
    atomic_uint_least64_t length; /* in boundaries */
    GHashTable *shards;           /* by their tn_file */
};

static void shard_free(void *data)
{
    shard *s = data;
    g_array_unref(s->extents);
    tfdsname_error_free(s->fault);
    g_free(s);
}

static void flush(shard *s)
{
    if (s->buffered && !s->fault) {
        extent added = {atomic_fetch_add(&s->spool->length, s->buffered), s->buffered};
        g_array_append_val(s->extents, added);
        tn_draft_write(&s->spool->file, added.first * sizeof *s->buffer, s->buffer,
                       added.count * sizeof *s->buffer, &s->fault);
    }
    s->buffered = 0;
}

static void take_boundaries(void *data, const tn_boundary *boundaries, size_t count)
{
    shard *s = data;
    s->examples += count;
    for (size_t done = 0, step; done < count; done += step) {
        step = MIN(count - done, BUFFERED - s->buffered);
        memcpy(s->buffer + s->buffered, boundaries + done, step * sizeof *boundaries);
        if ((s->buffered += step) == BUFFERED)
            flush(s);
    }
}

/* A file can be read twice, and then the second reading counts. */
static void begin(void *data, const tn_file *file, tn_stream *stream)
{
    shard *s = g_hash_table_lookup(((tn_spool *)data)->shards, file);
    if (!s)
        return;
    s->examples = 0;
    g_array_set_size(s->extents, 0);
    s->buffer = g_new(tn_boundary, BUFFERED);
    stream->on_examples = take_boundaries;
    stream->example_data = s;
}

static void end(void *data, const tn_file *file, tn_stream *stream)
{
    shard *s = g_hash_table_lookup(((tn_spool *)data)->shards, file);
    if (!s)
        return;
    flush(s);
    g_clear_pointer(&s->buffer, g_free);
    s->container = stream->codec ? NULL : file->format.container;
}

tn_spool *tn_spool_new(tn_job *job, const char *destination, tfdsname_error **error)
{
    tn_spool *spool = g_new0(tn_spool, 1);
    spool->shards = g_hash_table_new_full(NULL, NULL, NULL, shard_free);
    if (!tn_draft_open(&spool->file, destination, error))
        return tn_spool_free(spool), NULL;
    job->index.observer = (tn_observer){.begin = begin, .end = end, .data = spool};
    return spool;
}

void tn_spool_free(tn_spool *spool)
{
    if (!spool)
        return;
    tn_draft_clear(&spool->file);
    g_hash_table_unref(spool->shards);
    g_free(spool);
}

void tn_spool_want(tn_spool *spool, const tn_file *file)
{
    shard *s = g_new(shard, 1);
    *s = (shard){.spool = spool, .extents = g_array_new(false, false, sizeof(extent))};
    g_hash_table_insert(spool->shards, (tn_file *)file, s);
}

bool tn_spool_has(const tn_spool *spool, const tn_file *file, const tn_container *container)
{
    const shard *s = g_hash_table_lookup(spool->shards, file);
    return s && s->container == container;
}

bool tn_spool_replay(const tn_spool *spool, const tn_file *file, uint64_t examples,
                     tn_boundaries_fn *take, void *data, tfdsname_error **error)
{
    shard *s = g_hash_table_lookup(spool->shards, file);
    if (s->fault)
        return tn_pass(error, &s->fault);
    if (s->examples != examples)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "%s should have %" PRIu64 " examples, but reading it gives %" PRIu64,
                       file->path, examples, s->examples);
    g_autofree tn_boundary *buffer = g_new(tn_boundary, BUFFERED);
    for (guint i = 0; i < s->extents->len; i++) {
        extent at = g_array_index(s->extents, extent, i);
        if (!tn_draft_read(&spool->file, at.first * sizeof *buffer, buffer,
                           at.count * sizeof *buffer, error) ||
            !take(data, buffer, at.count, error))
            return false;
    }
    return true;
}
