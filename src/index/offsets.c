/* The offsets of an index's shards: from the check that reads them, or from the old offsets. */
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "index/indexing.h"
#include "offsets/writer.h"

/* What gets a row: a shard, a file that is read with one, or what a packed shard unpacks to. */
typedef struct {
    tn_file *file;                 /* or NULL if it is absent */
    bool is_unpacked;              /* the row is for the file's content */
    const tn_container *container; /* or NULL if its format or name rules out entries */
    const tn_record *record;       /* in the index that was asked about, or NULL */
    uint64_t examples;
    uint64_t key;              /* by that record */
    const tn_offsets_row *old; /* with that key and with checksums, in the old offsets; or NULL */
} source;

/* Collects the sources in the order of their rows. */
typedef struct {
    tn_indexing *self;
    GHashTable *records;
    GArray *shards, *extras;
} listing;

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

static source source_of(const listing *list, const char *relative, uint64_t examples,
                        bool is_unpacked)
{
    tn_indexing *self = list->self;
    g_autofree char *path = tn_path_join(self->dir, relative);
    source found = {.file = tn_job_file(self->job, path),
                    .is_unpacked = is_unpacked,
                    .record = g_hash_table_lookup(list->records, relative),
                    .examples = examples};
    if (!found.record)
        return found;
    const tn_form *form = &found.record->split->listed[found.record->index];
    found.key = is_unpacked ? tn_offsets_key_of_unpacked(form) : tn_offsets_key(form, examples);
    if (self->uses_old_offsets)
        found.old = g_hash_table_lookup(self->old_offsets.by_key, &found.key);
    if (found.old && found.old->sums == TN_NO_ENTRIES)
        found.old = NULL;
    return found;
}

static void add_extra(listing *list, const char *relative, bool is_unpacked)
{
    source extra = source_of(list, relative, TFDSNAME_UNKNOWN, is_unpacked);
    if (extra.file || extra.old)
        g_array_append_val(list->extras, extra);
}

static void add_unpacked(listing *list, const char *relative)
{
    g_autofree char *unpacked = tn_unpacked_name(relative);
    if (unpacked)
        add_extra(list, relative, true);
}

static void add_shard(listing *list, const char *relative, const char *file_format,
                      uint64_t examples)
{
    source shard = source_of(list, relative, examples, false);
    const tn_container *container = tn_container_named(file_format);
    tn_format named = tn_format_of_path(relative);
    if (container && container->takes_offsets && examples != TFDSNAME_UNKNOWN && !named.codec &&
        !named.is_opaque && shard.file && shard.file->size < TN_NO_ENTRIES)
        shard.container = container;
    g_array_append_val(list->shards, shard);
    /* A rename gives new keys only to the rows of shards. */
    if (list->self->owner)
        return;
    add_unpacked(list, relative);
    const tn_container *pair = tn_container_of_pair(relative);
    g_autofree char *companion = pair ? tn_companion_path(pair, relative) : NULL;
    if (companion)
        add_extra(list, companion, false);
}

static void add_shards(listing *list, const tfdsname_dataset *dataset)
{
    const char *file_format = format_of(list->self, dataset);
    g_auto(tn_namer) namer = {dataset, file_format, .relative = true};
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            tn_run run;
            tn_name_shards(&namer, split, k, 1, &run);
            g_autofree char *relative = tn_path_clean(run.path);
            add_shard(list, relative, split->file_format ? split->file_format : file_format,
                      tn_stated_examples(split, k));
        }
    }
}

/* Without splits, which files are shards is settled when the directory is opened. */
static void add_possible_shards(listing *list)
{
    const GPtrArray *others = list->self->others;
    for (guint i = 0; i < others->len; i++) {
        const char *relative = others->pdata[i];
        if (tn_is_shard_name(relative) || tn_container_of_pair(relative))
            add_shard(list, relative, TN_UNKNOWN_FORMAT, TFDSNAME_UNKNOWN);
    }
}

/* The splits are an index's own, or those of a dataset whose files it only lists. */
static GArray *sources_of(tn_indexing *self, const tfdsname_dataset *index, GHashTable *records)
{
    g_autoptr(GArray) extras = g_array_new(false, false, sizeof(source));
    listing list = {self, records, g_array_new(false, false, sizeof(source)), extras};
    if (self->owner || self->dataset)
        add_shards(&list, self->owner ? self->owner : index);
    else
        add_possible_shards(&list);
    return g_array_append_vals(list.shards, extras->data, extras->len);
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
    self->uses_old_offsets =
        tn_offsets_file_open(&self->old_offsets, self->job->store, record, error) &&
        tn_offsets_file_require_current(&self->old_offsets, record, error) &&
        require_old_checksum(self, &record->form, error) &&
        (self->old_offsets.head.sums ||
         tn_offsets_file_fail(&self->old_offsets, "has no checksums of blocks", error)) &&
        tn_offsets_file_load_rows(&self->old_offsets, error);
    return self->uses_old_offsets;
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
        if (shard->file && !shard->is_unpacked && !shard->old)
            shard->file->index.is_trusted = false;
    }
    return true;
}

bool tn_collect_offsets(tn_indexing *self, tfdsname_error **error)
{
    if (!self->wants_offsets)
        return true;
    if ((self->is_update && !reuse_old(self, error)) ||
        !(self->spool = tn_spool_new(self->job, self->offsets_path, error)))
        return false;
    /* Reading may be what shows a shard's format, so the shards are not yet told apart by that. */
    g_autoptr(GHashTable) none = tn_records_of(NULL);
    g_autoptr(GArray) sources = sources_of(self, self->dataset, none);
    for (guint i = 0; i < sources->len; i++) {
        const source *one = &g_array_index(sources, source, i);
        if (one->file && !one->file->index.is_trusted)
            tn_spool_want(self->spool, one->file, one->is_unpacked);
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

/* The size of what has checksums, or TFDSNAME_UNKNOWN. */
static uint64_t summed_size(const tn_indexing *self, const source *one)
{
    if (one->old)
        return one->old->size;
    if (!one->file || !one->record)
        return TFDSNAME_UNKNOWN;
    return one->file->size ? tn_spool_summed_size(self->spool, one->file, one->is_unpacked) : 0;
}

static bool add_sums(tn_indexing *self, const source *one, tn_offsets_writer *writer,
                     tfdsname_error **error)
{
    uint64_t blocks = tn_block_count(summed_size(self, one));
    if (!one->old && blocks &&
        !tn_spool_replay_sums(self->spool, one->file, one->is_unpacked, writer, error))
        return false;
    for (uint64_t first = 0; one->old && first < blocks; first += TN_SUMS_AT_ONCE) {
        uint32_t sums[TN_SUMS_AT_ONCE];
        size_t count = (size_t)MIN(blocks - first, TN_SUMS_AT_ONCE);
        if (!tn_offsets_file_sums(&self->old_offsets, one->old, first, count, sums, error) ||
            !tn_offsets_add_sums(writer, sums, count, error))
            return false;
    }
    return tn_offsets_seal_sums(writer, error);
}

static bool add_entries(tn_indexing *self, const source *shard, tn_offsets_writer *writer,
                        tfdsname_error **error)
{
    if (!shard->old)
        return !shard->examples ||
               tn_spool_replay(self->spool, shard->file, shard->examples, writer, error);
    for (uint64_t i = 0; i < shard->examples; i++) {
        tn_span span;
        if (!tn_offsets_file_span(&self->old_offsets, shard->old, i, &span, error) ||
            !tn_offsets_add(writer, span, error))
            return false;
    }
    return true;
}

/* Gives a source its place after those that the head has counted. */
static tn_offsets_row place_row(const tn_indexing *self, const source *one, tn_offsets_head *head)
{
    uint64_t size = summed_size(self, one);
    tn_offsets_row row = {.size = one->file ? MIN(one->file->size, TN_NO_ENTRIES) : 0,
                          .first = TN_NO_ENTRIES,
                          .key = one->key,
                          .sums = TN_NO_ENTRIES};
    if (has_entries(self, one)) {
        row.first = head->entries;
        head->entries = tn_add(head->entries, one->examples);
    }
    if (size < TN_NO_ENTRIES) {
        row.size = size;
        row.sums = head->sums;
        head->sums += tn_block_count(size) + 1;
    }
    return row;
}

/* The reading is done, but the caller may still cancel. */
static bool may_go_on(const tn_indexing *self, tfdsname_error **error)
{
    uint64_t read = self->job->report->tallies[TFDSNAME_TALLY_BYTES_READ];
    return tn_job_progress(self->job, read, read, error);
}

bool tn_write_offsets(tn_indexing *self, tfdsname_dataset *index, tn_draft *draft,
                      tfdsname_error **error)
{
    if (!self->spool)
        return true;
    g_autoptr(GHashTable) records = tn_records_of(index);
    g_autoptr(GArray) sources = sources_of(self, index, records);
    const source *all = (const source *)(void *)sources->data;
    const tfdsname_dataset *dataset = self->owner ? self->owner : index;
    tn_offsets_head head = {.shape = tn_offsets_shape(dataset, format_of(self, dataset)),
                            .rows = sources->len};
    g_autofree tn_offsets_row *rows = g_new(tn_offsets_row, head.rows);
    for (uint64_t i = 0; i < head.rows; i++)
        rows[i] = place_row(self, &all[i], &head);
    if (!head.sums)
        return true;
    if (head.entries >= TN_NO_ENTRIES)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "the examples are over the limit of 2^48 - 2 for offsets");
    g_autofree tn_offsets_writer *writer = g_new(tn_offsets_writer, 1);
    if (!tn_draft_open(draft, self->offsets_path, error) ||
        !tn_offsets_begin(writer, draft, head, rows, error))
        return false;
    for (uint64_t i = 0; i < head.rows; i++) {
        if (rows[i].first != TN_NO_ENTRIES &&
            !(may_go_on(self, error) && add_entries(self, &all[i], writer, error)))
            return false;
    }
    for (uint64_t i = 0; i < head.rows; i++) {
        if (rows[i].sums != TN_NO_ENTRIES &&
            !(may_go_on(self, error) && add_sums(self, &all[i], writer, error)))
            return false;
    }
    return tn_offsets_end(writer, index, error);
}
