#include "index/spool.h"

#include "base/error.h"
#include "storage/draft.h"

enum { BUFFERED = 4096 };

/* Boundaries or checksums that follow each other in the spool's file. */
typedef struct {
    uint64_t place; /* in bytes */
    uint64_t first, count;
} extent;

/* One kind of item of one file. */
typedef struct {
    tn_spool *spool;
    GArray *extents; /* or NULL */
    uint64_t size;   /* of the bytes that checksums are for */
} track;

/* Only the thread that reads the shard writes to this, apart from the tracks' extents. */
typedef struct {
    const tn_container *container; /* that it was read as; NULL if unread or compressed */
    bool is_packed;
    uint64_t examples;
    track boundaries, stored, unpacked;
    tn_boundary *buffer; /* while it is read */
    size_t buffered;
} shard;

struct tn_spool {
    tn_draft file;
    GHashTable *shards; /* by their tn_file */
    GMutex lock;        /* for what follows, and all extents */
    uint64_t length;
    tfdsname_error *fault;
};

static void forget(shard *s)
{
    g_clear_pointer(&s->boundaries.extents, g_array_unref);
    g_clear_pointer(&s->stored.extents, g_array_unref);
    g_clear_pointer(&s->unpacked.extents, g_array_unref);
    s->examples = 0;
    s->stored.size = s->unpacked.size = TFDSNAME_UNKNOWN;
}

static void shard_free(void *data)
{
    forget(data);
    g_free(data);
}

static void store(track *t, uint64_t first, const void *items, size_t count, size_t item_size)
{
    tn_spool *spool = t->spool;
    g_mutex_lock(&spool->lock);
    extent added = {.place = spool->length, .first = first, .count = count};
    spool->length += count * item_size;
    t->extents = t->extents ? t->extents : g_array_new(false, false, sizeof added);
    g_array_append_val(t->extents, added);
    if (!spool->fault)
        tn_draft_write(&spool->file, added.place, items, count * item_size, &spool->fault);
    g_mutex_unlock(&spool->lock);
}

static void flush(shard *s)
{
    if (s->buffered)
        store(&s->boundaries, s->examples, s->buffer, s->buffered, sizeof *s->buffer);
    s->examples += s->buffered;
    s->buffered = 0;
}

static void take_boundaries(void *data, const tn_boundary *boundaries, size_t count)
{
    shard *s = data;
    for (size_t done = 0, step; done < count; done += step) {
        step = MIN(count - done, BUFFERED - s->buffered);
        memcpy(s->buffer + s->buffered, boundaries + done, step * sizeof *boundaries);
        if ((s->buffered += step) == BUFFERED)
            flush(s);
    }
}

static void take_sums(void *data, uint64_t first, const uint32_t *sums, size_t count)
{
    store(data, first, sums, count, sizeof *sums);
}

static tn_summer *begin_sums(track *t, uint64_t size)
{
    tn_summer *summer = g_new(tn_summer, 1);
    *summer = (tn_summer){.take = take_sums, .data = t, .size = size};
    return summer;
}

static int by_first(const void *a, const void *b)
{
    uint64_t left = ((const extent *)a)->first;
    uint64_t right = ((const extent *)b)->first;
    return (left > right) - (left < right);
}

/* Threads have summed the pieces of a large file in any order. */
static void end_sums(track *t, tn_summer *summer)
{
    if (!summer)
        return;
    tn_summer_flush(summer);
    if (t->extents)
        g_array_sort(t->extents, by_first);
    uint64_t next = 0;
    for (guint i = 0; t->extents && i < t->extents->len; i++) {
        extent at = g_array_index(t->extents, extent, i);
        next = at.first <= next ? MAX(next, at.first + at.count) : next;
    }
    t->size = next == tn_block_count(summer->size) ? summer->size : TFDSNAME_UNKNOWN;
    g_free(summer);
}

/* A file can be read twice, and then the second reading counts. */
static void begin(void *data, const tn_file *file, tn_stream *stream)
{
    shard *s = g_hash_table_lookup(((tn_spool *)data)->shards, file);
    if (!s)
        return;
    forget(s);
    s->buffer = g_new(tn_boundary, BUFFERED);
    stream->on_examples = take_boundaries;
    stream->example_data = s;
    stream->stored_summer = begin_sums(&s->stored, file->size);
    stream->content_summer = s->is_packed ? begin_sums(&s->unpacked, TFDSNAME_UNKNOWN) : NULL;
}

static void end(void *data, const tn_file *file, tn_stream *stream)
{
    shard *s = g_hash_table_lookup(((tn_spool *)data)->shards, file);
    if (!s)
        return;
    flush(s);
    g_clear_pointer(&s->buffer, g_free);
    s->container = stream->codec ? NULL : file->format.container;
    end_sums(&s->stored, g_steal_pointer(&stream->stored_summer));
    end_sums(&s->unpacked, g_steal_pointer(&stream->content_summer));
}

tn_spool *tn_spool_new(tn_job *job, const char *destination, tfdsname_error **error)
{
    tn_spool *spool = g_new0(tn_spool, 1);
    g_mutex_init(&spool->lock);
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
    g_mutex_clear(&spool->lock);
    tfdsname_error_free(spool->fault);
    g_free(spool);
}

void tn_spool_want(tn_spool *spool, const tn_file *file, bool is_packed)
{
    const track empty = {.spool = spool, .size = TFDSNAME_UNKNOWN};
    shard *s = g_new(shard, 1);
    *s = (shard){.is_packed = is_packed, .boundaries = empty, .stored = empty, .unpacked = empty};
    g_hash_table_insert(spool->shards, (tn_file *)file, s);
}

bool tn_spool_has(const tn_spool *spool, const tn_file *file, const tn_container *container)
{
    const shard *s = g_hash_table_lookup(spool->shards, file);
    return s && s->container == container;
}

static bool load(const tn_spool *spool, extent at, void *items, size_t item_size,
                 tfdsname_error **error)
{
    if (!spool->fault)
        return tn_draft_read(&spool->file, at.place, items, at.count * item_size, error);
    if (error)
        *error = tn_error_repeat(spool->fault);
    return false;
}

bool tn_spool_replay(const tn_spool *spool, const tn_file *file, uint64_t examples,
                     tn_offsets_writer *writer, tfdsname_error **error)
{
    const shard *s = g_hash_table_lookup(spool->shards, file);
    if (s->examples != examples)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "%s should have %" PRIu64 " examples, but reading it gives %" PRIu64,
                       file->path, examples, s->examples);
    g_autofree tn_boundary *buffer = g_new(tn_boundary, BUFFERED);
    for (guint i = 0; examples && i < s->boundaries.extents->len; i++) {
        extent at = g_array_index(s->boundaries.extents, extent, i);
        if (!load(spool, at, buffer, sizeof *buffer, error))
            return false;
        for (const tn_boundary *one = buffer; one < buffer + at.count; one++) {
            if (!tn_offsets_add(writer, (tn_span){.end = one->end, .crc = one->crc}, error))
                return false;
        }
    }
    return true;
}

uint64_t tn_spool_summed_size(const tn_spool *spool, const tn_file *file, bool is_unpacked)
{
    const shard *s = g_hash_table_lookup(spool->shards, file);
    return !s ? TFDSNAME_UNKNOWN : is_unpacked ? s->unpacked.size : s->stored.size;
}

bool tn_spool_replay_sums(const tn_spool *spool, const tn_file *file, bool is_unpacked,
                          tn_offsets_writer *writer, tfdsname_error **error)
{
    const shard *s = g_hash_table_lookup(spool->shards, file);
    const GArray *extents = is_unpacked ? s->unpacked.extents : s->stored.extents;
    uint64_t next = 0;
    for (guint i = 0; extents && i < extents->len; i++) {
        extent at = g_array_index(extents, extent, i);
        uint32_t sums[TN_SUMS_AT_ONCE];
        uint64_t repeated = MIN(next - at.first, at.count);
        if (!load(spool, at, sums, sizeof *sums, error) ||
            !tn_offsets_add_sums(writer, sums + repeated, at.count - repeated, error))
            return false;
        next += at.count - repeated;
    }
    return true;
}
