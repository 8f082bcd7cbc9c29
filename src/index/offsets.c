/* The second pass of an index: where each example of its shards lies. */
#include "base/error.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/path.h"
#include "index/indexing.h"

typedef struct {
    tn_scanned file;           /* without a container if it gets no entries */
    const tn_offsets_row *old; /* of the same file in the offsets that are updated, or NULL */
} source;

typedef struct {
    const tn_indexing *self;
    tn_offsets_draft *draft;
    source *sources;
    tn_offsets_row *rows;
    size_t count;
    tn_offsets_file old;
    GHashTable *old_rows; /* by their keys */
    tn_loop loop;
    tn_watch watch;
    uint64_t bytes; /* to scan */
    _Atomic(tfdsname_error *) fault;
} pass;

static void pass_clear(pass *p)
{
    for (size_t i = 0; i < p->count; i++)
        g_free(p->sources[i].file.path);
    g_free(p->sources);
    g_free(p->rows);
    tn_offsets_file_close(&p->old);
    g_hash_table_unref(p->old_rows);
    tfdsname_error_free(p->fault);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pass, pass_clear)

static bool load_old_rows(pass *p, const tn_offsets_record *record, tfdsname_error **error)
{
    tn_store *store = p->self->job->store;
    uint32_t crc;
    if (!tn_offsets_file_open(&p->old, store, record, error) ||
        !tn_crc32c_of_file(store, record->form.path, record->form.bytes, &crc, error))
        return false;
    if (crc != tn_indexed_crc(&record->form))
        return tn_offsets_file_fail(&p->old, "is damaged", error);
    for (uint64_t i = 0; i < p->old.head.rows; i++) {
        g_autofree tn_offsets_row *row = g_new(tn_offsets_row, 1);
        if (!tn_offsets_file_row(&p->old, i, row, error))
            return false;
        uint64_t *key = &row->key;
        g_hash_table_replace(p->old_rows, key, g_steal_pointer(&row));
    }
    return true;
}

/* Lost offsets can be made again, as the index holds each shard to its checksum. */
static bool recall_old(pass *p, tfdsname_error **error)
{
    const tn_indexing *self = p->self;
    g_autoptr(tfdsname_error) cause = NULL;
    if (!self->is_update || !self->old->offsets.form.path ||
        load_old_rows(p, &self->old->offsets, &cause))
        return true;
    if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_pass(error, &cause);
    g_hash_table_remove_all(p->old_rows);
    tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
            "the old shards are read for their offsets, as %p", tn_message_of(cause));
    return true;
}

static void add_source(pass *p, const tn_form *form, uint64_t examples, const char *file_format)
{
    const tn_container *container = tn_container_named(file_format);
    tn_format named = tn_format_of_path(form->path);
    tn_offsets_row row = {.size = MIN(form->bytes, TN_NO_ENTRIES),
                          .key = tn_offsets_key(form, examples)};
    const tn_offsets_row *old = g_hash_table_lookup(p->old_rows, &row.key);
    bool gets_entries = container && container->takes_offsets && examples != TFDSNAME_UNKNOWN &&
                        !named.codec && !named.is_opaque && row.size < TN_NO_ENTRIES &&
                        !(old && old->first == TN_NO_ENTRIES);
    p->sources[p->count] = (source){.file = {.path = tn_path_join(p->self->dir, form->path),
                                             .container = gets_entries ? container : NULL,
                                             .examples = examples,
                                             .crc = tn_indexed_crc(form)},
                                    .old = old};
    p->rows[p->count++] = row;
}

/* The splits are the index's own, or those of a dataset whose files it only lists. */
static bool add_sources(pass *p, const tfdsname_dataset *index, const tfdsname_dataset *dataset,
                        const char *file_format, tfdsname_error **error)
{
    g_autoptr(GHashTable) records = tn_records_of(index);
    p->sources = g_new(source, g_hash_table_size(records));
    p->rows = g_new(tn_offsets_row, g_hash_table_size(records));
    g_auto(tn_namer) namer = {dataset, file_format, .relative = true};
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            tn_run run;
            tn_name_shards(&namer, split, k, 1, &run);
            g_autofree char *relative = tn_path_clean(run.path);
            const tn_record *record = g_hash_table_lookup(records, relative);
            if (!record)
                return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                               "%s can't have offsets, as it is two shards, or lies where no "
                               "index records files",
                               relative);
            add_source(p, &record->split->listed[record->index],
                       tn_has_stated_counts(split) ? tn_shard_length(split, k) : TFDSNAME_UNKNOWN,
                       split->file_format ? split->file_format : file_format);
            g_hash_table_remove(records, relative);
        }
    }
    return true;
}

static bool needs_scan(const source *shard)
{
    return shard->file.container && shard->file.examples && !shard->old;
}

static void give_up(pass *p, tfdsname_error *cause)
{
    tfdsname_error *none = NULL;
    if (!atomic_compare_exchange_strong(&p->fault, &none, cause))
        tfdsname_error_free(cause);
    p->loop.stop = true;
}

/* A file can be compressed without its name saying so. */
static void sniff(void *data, size_t i)
{
    pass *p = data;
    tn_scanned *file = &p->sources[i].file;
    if (!needs_scan(&p->sources[i]))
        return;
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, p->self->job->store, file->path, p->rows[i].size, NULL);
    tn_unwrap(&stream, &(tn_format){.container = file->container});
    if (stream.error)
        give_up(p, g_steal_pointer(&stream.error));
    else if (stream.codec)
        file->container = NULL;
}

static void scan(void *data, size_t i)
{
    pass *p = data;
    tfdsname_error *cause = NULL;
    if (needs_scan(&p->sources[i]) && !tn_draft_scan(p->draft, &p->rows[i], &p->sources[i].file,
                                                     p->self->job->store, &p->watch, &cause))
        give_up(p, cause);
}

static bool show_progress(pass *p, tfdsname_error **error)
{
    tn_job *job = p->self->job;
    return tn_job_progress(job, tn_add(job->bytes_read, p->watch.bytes_done),
                           tn_add(job->bytes_read, p->bytes), error);
}

static void wait_for_threads(void *data)
{
    pass *p = data;
    if (!show_progress(p, NULL))
        p->loop.stop = true;
}

static bool run(pass *p, void (*work)(void *data, size_t i), tfdsname_error **error)
{
    p->loop = (tn_loop){.count = p->count,
                        .threads = p->self->job->options->jobs,
                        .work = work,
                        .wait = wait_for_threads,
                        .data = p,
                        .is_remote = tn_scheme_length(p->self->dir) > 0};
    p->watch.stop = &p->loop.stop;
    tn_run_loop(&p->loop);
    g_autoptr(tfdsname_error) cause = atomic_exchange(&p->fault, NULL);
    return show_progress(p, error) && (!cause || tn_pass(error, &cause));
}

/* Gives the number of entries, and notice of the shards that have none. */
static uint64_t place_entries(pass *p)
{
    uint64_t entries = 0;
    size_t without = 0;
    for (size_t i = 0; i < p->count; i++) {
        const source *shard = &p->sources[i];
        p->rows[i].first = shard->file.container ? entries : TN_NO_ENTRIES;
        entries = tn_add(entries, shard->file.container ? shard->file.examples : 0);
        without += !shard->file.container;
        p->bytes = tn_add(p->bytes, needs_scan(shard) ? p->rows[i].size : 0);
    }
    static const char why[] = "only uncompressed TFRecord, JSON lines and tar with counts get them";
    if (without == p->count)
        tn_warn(tn_job_warnings(p->self->job), TFDSNAME_WARNING_LEFT_OUT,
                "no shard has offsets: %s", why);
    else if (without)
        tn_warn(tn_job_warnings(p->self->job), TFDSNAME_WARNING_LEFT_OUT,
                "no offsets for %zu of %zu shards: %s", without, p->count, why);
    return entries;
}

static bool copy_old(pass *p, tfdsname_error **error)
{
    for (size_t i = 0; i < p->count; i++) {
        const source *shard = &p->sources[i];
        if (shard->old && shard->file.container &&
            !(show_progress(p, error) && tn_draft_copy(p->draft, &p->rows[i], shard->file.examples,
                                                       &p->old, shard->old, error)))
            return false;
    }
    return true;
}

/* Of the formats that a dataset is stored in, the first that takes offsets. */
static const char *choose_format(const tfdsname_dataset *dataset)
{
    for (guint i = 0; i < dataset->formats->len; i++) {
        const tn_container *container = tn_container_named(dataset->formats->pdata[i]);
        if (container && container->takes_offsets)
            return dataset->formats->pdata[i];
    }
    return dataset->file_format;
}

static bool record_draft(const pass *p, tfdsname_dataset *index, tfdsname_error **error)
{
    const tn_offsets_draft *draft = p->draft;
    uint64_t size = tn_entry_place(&draft->head, draft->head.entries);
    uint32_t crc;
    if (!tn_crc32c_of_file(p->self->job->store, draft->path, size, &crc, error))
        return false;
    g_autofree char *digests = g_strdup_printf("crc32c:%08x%c", crc, '\0');
    index->offsets =
        (tn_offsets_record){.form = {.path = draft->destination,
                                     .bytes = size,
                                     .digests = tn_keep_words(index->strings, digests)},
                            .fingerprint = draft->head.fingerprint};
    return true;
}

bool tn_draft_offsets(const tn_indexing *self, tfdsname_dataset *index, tn_offsets_draft *draft,
                      tfdsname_error **error)
{
    const tfdsname_dataset *dataset = self->owner ? self->owner : index;
    const char *file_format = self->owner ? choose_format(dataset) : index->file_format;
    g_auto(pass) p = {.self = self,
                      .draft = draft,
                      .old_rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    if (!recall_old(&p, error) || !add_sources(&p, index, dataset, file_format, error) ||
        !run(&p, sniff, error))
        return false;
    uint64_t entries = place_entries(&p);
    if (entries >= TN_NO_ENTRIES)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "the examples are over the limit of 2^48 - 2 for offsets");
    return tn_draft_begin(draft, self->offsets_path, tn_offsets_shape(dataset, file_format), p.rows,
                          p.count, entries, error) &&
           copy_old(&p, error) && run(&p, scan, error) && tn_draft_finish(draft, error) &&
           record_draft(&p, index, error);
}
