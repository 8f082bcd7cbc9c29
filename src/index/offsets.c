/* The offsets of an index's shards: from the check that reads them, or from the old offsets. */
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "index/indexing.h"
#include "offsets/writer.h"

/* A shard of the dataset that the offsets are for. */
typedef struct {
    tn_file *file;                 /* or NULL if it is absent */
    const tn_container *container; /* or NULL if its format or name rules out offsets */
    const tn_record *record;       /* in the index that was asked about, or NULL */
    uint64_t examples;
    uint64_t key;              /* by that record */
    const tn_offsets_row *old; /* with that key, in the offsets that are updated; or NULL */
} source;

/* Of the formats that a dataset is stored in, the first that takes offsets. */
static const char *format_of(const tn_indexing *self, const tfdsname_dataset *dataset)
{
    for (guint i = 0; self->owner && i < dataset->formats->len; i++) {
        const tn_container *container = tn_container_named(dataset->formats->pdata[i]);
        if (container && container->takes_offsets)
            return dataset->formats->pdata[i];
    }
    return dataset->file_format;
}

static source source_of(const tn_indexing *self, const char *relative, const char *file_format,
                        uint64_t examples, GHashTable *records)
{
    g_autofree char *path = tn_path_join(self->dir, relative);
    source shard = {.file = tn_job_file(self->job, path),
                    .record = g_hash_table_lookup(records, relative),
                    .examples = examples};
    const tn_container *container = tn_container_named(file_format);
    tn_format named = tn_format_of_path(relative);
    if (container && container->takes_offsets && examples != TFDSNAME_UNKNOWN && !named.codec &&
        !named.is_opaque && shard.file && shard.file->size < TN_NO_ENTRIES)
        shard.container = container;
    if (shard.record) {
        shard.key = tn_offsets_key(&shard.record->split->listed[shard.record->index], examples);
        shard.old = self->old_rows ? g_hash_table_lookup(self->old_rows, &shard.key) : NULL;
    }
    return shard;
}

/* The splits are an index's own, or those of a dataset whose files it only lists. */
static GArray *sources_of(const tn_indexing *self, const tfdsname_dataset *index,
                          GHashTable *records)
{
    const tfdsname_dataset *dataset = self->owner ? self->owner : index;
    const char *file_format = format_of(self, dataset);
    GArray *sources = g_array_new(false, false, sizeof(source));
    g_auto(tn_namer) namer = {dataset, file_format, .relative = true};
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            tn_run run;
            tn_name_shards(&namer, split, k, 1, &run);
            g_autofree char *relative = tn_path_clean(run.path);
            source shard = source_of(
                self, relative, split->file_format ? split->file_format : file_format,
                tn_has_stated_counts(split) ? tn_shard_length(split, k) : TFDSNAME_UNKNOWN,
                records);
            g_array_append_val(sources, shard);
        }
    }
    return sources;
}

static bool require_old_checksum(tn_indexing *self, const tn_form *form, tfdsname_error **error)
{
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, self->job->store, form->path, form->bytes, NULL);
    uint32_t crc = 0;
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(&stream, 1, &bytes)); tn_take(&stream, shown))
        crc = tn_crc32c(crc, bytes, shown);
    if (stream.error)
        return tn_pass(error, &stream.error);
    return crc == tn_indexed_crc(form) ||
           tn_offsets_file_fail(&self->old_offsets, "is damaged", error);
}

static bool load_old_rows(tn_indexing *self, tfdsname_error **error)
{
    const tn_offsets_record *record = &self->old->offsets;
    if (!tn_offsets_file_open(&self->old_offsets, self->job->store, record, error) ||
        !require_old_checksum(self, &record->form, error))
        return false;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (uint64_t i = 0; i < self->old_offsets.head.rows; i++) {
        g_autofree tn_offsets_row *row = g_new(tn_offsets_row, 1);
        if (!tn_offsets_file_row(&self->old_offsets, i, row, error))
            return false;
        uint64_t *key = &row->key;
        g_hash_table_replace(rows, key, g_steal_pointer(&row));
    }
    self->old_rows = g_steal_pointer(&rows);
    return true;
}

/* Old shards without offsets are read again, and the index holds each to its checksum. */
static bool reuse_old(tn_indexing *self, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    if (self->old->offsets.form.path && !load_old_rows(self, &cause)) {
        if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
            return tn_pass(error, &cause);
        tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
                "the old shards are read for their offsets, as %p", tn_message_of(cause));
    }
    g_autoptr(GHashTable) records = tn_records_of(self->old);
    g_autoptr(GArray) sources = sources_of(self, self->old, records);
    for (guint i = 0; i < sources->len; i++) {
        const source *shard = &g_array_index(sources, source, i);
        if (shard->container && !shard->old)
            shard->file->index.is_trusted = false;
    }
    return true;
}

bool tn_collect_offsets(tn_indexing *self, tfdsname_error **error)
{
    if (!self->wants_offsets || (!self->dataset && !self->owner))
        return true;
    if ((self->is_update && !reuse_old(self, error)) ||
        !(self->spool = tn_spool_new(self->job, self->offsets_path, error)))
        return false;
    /* Reading may be what shows a shard's format, so the shards are not yet told apart by that. */
    const tfdsname_dataset *dataset = self->owner ? self->owner : self->dataset;
    g_autoptr(GHashTable) none = tn_records_of(NULL);
    g_autoptr(GArray) sources = sources_of(self, dataset, none);
    for (guint i = 0; i < sources->len; i++) {
        const tn_file *file = g_array_index(sources, source, i).file;
        if (file && !file->index.is_trusted)
            tn_spool_want(self->spool, file);
    }
    return true;
}

static bool has_entries(const tn_indexing *self, const source *shard)
{
    if (!shard->container || !shard->record)
        return false;
    return shard->old
               ? shard->old->first != TN_NO_ENTRIES
               : !shard->file->size || tn_spool_has(self->spool, shard->file, shard->container);
}

static bool add_boundaries(void *writer, const tn_boundary *boundaries, size_t count,
                           tfdsname_error **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!tn_offsets_add(writer, (tn_span){.end = boundaries[i].end, .crc = boundaries[i].crc},
                            error))
            return false;
    }
    return true;
}

static bool add_entries(tn_indexing *self, const source *shard, tn_offsets_writer *writer,
                        tfdsname_error **error)
{
    if (!shard->old)
        return !shard->examples || tn_spool_replay(self->spool, shard->file, shard->examples,
                                                   add_boundaries, writer, error);
    for (uint64_t i = 0; i < shard->examples; i++) {
        tn_span span;
        if (!tn_offsets_file_span(&self->old_offsets, shard->old, i, &span, error) ||
            !tn_offsets_add(writer, span, error))
            return false;
    }
    return true;
}

bool tn_write_offsets(tn_indexing *self, tfdsname_dataset *index, tn_draft *draft,
                      tfdsname_error **error)
{
    if (!self->spool)
        return true;
    g_autoptr(GHashTable) records = tn_records_of(index);
    g_autoptr(GArray) sources = sources_of(self, index, records);
    g_autofree tn_offsets_row *rows = g_new(tn_offsets_row, sources->len);
    uint64_t entries = 0;
    guint without = 0;
    for (guint i = 0; i < sources->len; i++) {
        const source *shard = &g_array_index(sources, source, i);
        bool is_covered = has_entries(self, shard);
        rows[i] = (tn_offsets_row){.size = shard->file ? MIN(shard->file->size, TN_NO_ENTRIES) : 0,
                                   .first = is_covered ? entries : TN_NO_ENTRIES,
                                   .key = shard->key};
        entries = tn_add(entries, is_covered ? shard->examples : 0);
        without += !is_covered;
    }
    if (without == sources->len)
        return true;
    if (entries >= TN_NO_ENTRIES)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "the examples are over the limit of 2^48 - 2 for offsets");
    if (without)
        tn_warn(
            tn_job_warnings(self->job), TFDSNAME_WARNING_LEFT_OUT,
            "no offsets for %u of %u shards: only uncompressed TFRecord, JSON lines, CSV and tar "
            "with counts get them",
            without, sources->len);
    const tfdsname_dataset *dataset = self->owner ? self->owner : index;
    g_autofree tn_offsets_writer *writer = g_new(tn_offsets_writer, 1);
    if (!tn_draft_open(draft, self->offsets_path, error) ||
        !tn_offsets_begin(writer, draft, tn_offsets_shape(dataset, format_of(self, dataset)), rows,
                          sources->len, entries, error))
        return false;
    for (guint i = 0; i < sources->len; i++) {
        /* The reading is done, but the caller may still cancel. */
        if (rows[i].first != TN_NO_ENTRIES &&
            !(tn_job_progress(self->job, self->job->report->tallies[TFDSNAME_TALLY_BYTES_READ],
                              self->job->report->tallies[TFDSNAME_TALLY_BYTES_READ], error) &&
              add_entries(self, &g_array_index(sources, source, i), writer, error)))
            return false;
    }
    return tn_offsets_end(writer, index, error);
}
