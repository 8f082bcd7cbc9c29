/* From the files that a check has read to the records of an index. */
#include "base/error.h"
#include "base/path.h"
#include "index/indexing.h"

static void add_records(GHashTable *records, const tn_split *split)
{
    for (uint64_t i = 0; i < split->shards; i++) {
        tn_record *record = g_new(tn_record, 1);
        *record = (tn_record){split, i};
        g_hash_table_insert(records, (char *)split->listed[i].path, record);
    }
}

GHashTable *tn_records_of(const tfdsname_dataset *index)
{
    GHashTable *records = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t i = 0; index && i <= index->split_count; i++)
        add_records(records, i < index->split_count ? &index->splits[i] : &index->others);
    return records;
}

typedef struct {
    const tn_indexing *self;
    tn_loading *index;
    GHashTable *kept;           /* the records that an update keeps */
    GHashTable *added;          /* the files in the index so far */
    const tn_container *format; /* that reading showed for the shards */
    bool has_other_format;
} gatherer;

static const tn_file *file_of(const gatherer *g, const char *relative)
{
    g_autofree char *path = relative ? tn_path_join(g->self->dir, relative) : NULL;
    return path ? tn_job_file(g->self->job, path) : NULL;
}

static bool add_file(gatherer *g, const char *relative, uint64_t examples, bool is_shard,
                     tfdsname_error **error)
{
    const tn_file *file = file_of(g, relative);
    g_hash_table_add(g->added, (tn_file *)file);
    /* An old shard may be there only as its unpacked copy. */
    const tn_record *kept =
        !file || file->index.is_trusted ? g_hash_table_lookup(g->kept, relative) : NULL;
    if (kept) {
        tn_shard shard = tn_shard_at(kept->split, kept->index);
        g_hash_table_add(g->added, (tn_file *)file_of(g, shard.unpacked.path));
        return tn_list_shard(g->index, "", shard, error);
    }
    if (!file)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing", relative);
    g_autofree char *digests = g_strdup_printf("crc32c:%08x%c", file->index.crc, '\0');
    g_autofree char *unpacked =
        is_shard ? tn_unpacked_name(relative) : NULL; /* as its reader will */
    tn_shard shard = {.form = {relative, file->size, .digests = digests},
                      .unpacked.path = unpacked,
                      .examples = !file->size                               ? 0
                                  : file->read.examples != TFDSNAME_UNKNOWN ? file->read.examples
                                                                            : examples};
    if (is_shard && file->size) {
        g->has_other_format |=
            !file->format.container || (g->format && g->format != file->format.container);
        g->format = file->format.container;
    }
    return tn_list_shard(g->index, "", shard, error);
}

/* After an update, the old files keep their places, so that no slice of them changes. */
static bool add_split(gatherer *g, const tn_split *old, const tn_split *split,
                      tfdsname_error **error)
{
    size_t first = tn_listed(g->index);
    for (uint64_t i = 0; old && i < old->shards; i++) {
        if (!add_file(g, old->listed[i].path, tn_shard_length(old, i), true, error))
            return false;
    }
    for (uint64_t i = 0; i < split->shards; i++) {
        tn_shard shard = tn_shard_at(split, i);
        const tn_record *kept = g_hash_table_lookup(g->kept, shard.form.path);
        const tn_record *unpacked =
            shard.unpacked.path ? g_hash_table_lookup(g->kept, shard.unpacked.path) : NULL;
        const char *path = file_of(g, shard.form.path) ? shard.form.path : shard.unpacked.path;
        bool is_old = old && ((kept && kept->split == old) || (unpacked && unpacked->split == old));
        if (!is_old && file_of(g, path) && !add_file(g, path, shard.examples, true, error))
            return false;
    }
    if (!tn_list_split(g->index, split->name, split->file_format, first,
                       tn_listed(g->index) - first, error))
        return false;
    tn_last_split(g->index)->pattern = tn_keep_text(g->index, split->pattern);
    return true;
}

static bool add_splits(gatherer *g, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = g->self->dataset;
    const tfdsname_dataset *old = g->self->is_update ? g->self->old : NULL;
    for (size_t i = 0; old && i < old->split_count; i++) {
        const tn_split *split = tn_dataset_split(dataset, old->splits[i].name, error);
        if (!split || !add_split(g, &old->splits[i], split, error))
            return false;
    }
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        /* An alternative that was not fetched has no files to record. */
        bool is_absent = split->shards && dataset->layout->has_alternatives &&
                         !file_of(g, split->listed[0].path);
        bool is_added = g_hash_table_contains(g->index->dataset->by_name, split->name);
        if (!is_absent && !is_added && !add_split(g, NULL, split, error))
            return false;
    }
    return true;
}

/* The record of a packed MDS or LitData shard stands for its unpacked copy too, which the library
 * makes and deletes as it reads. */
static void pass_over_unpacked(gatherer *g)
{
    for (guint i = 0; i < g->self->others->len; i++) {
        const char *path = g->self->others->pdata[i];
        g_autofree char *unpacked = tn_unpacked_name(path);
        const tn_file *copy = file_of(g, unpacked);
        /* If the copy is a shard already, its record stands for both. */
        if (copy && !g_hash_table_add(g->added, (tn_file *)copy))
            g_hash_table_add(g->added, (tn_file *)file_of(g, path));
    }
}

static bool add_others(gatherer *g, tfdsname_error **error)
{
    pass_over_unpacked(g);
    size_t first = tn_listed(g->index);
    for (guint i = 0; i < g->self->others->len; i++) {
        const char *path = g->self->others->pdata[i];
        const tn_file *file = file_of(g, path);
        if (file && !g_hash_table_contains(g->added, file) &&
            !add_file(g, path, TFDSNAME_UNKNOWN, false, error))
            return false;
    }
    size_t count = tn_listed(g->index) - first;
    return (!count && g->self->dataset) || tn_list_others(g->index, first, count, error);
}

/* Checks will hold every shard to the format, so one that reading showed must be that of all. */
static const char *format_of(const gatherer *g)
{
    const tfdsname_dataset *dataset = g->self->is_update ? g->self->old : g->self->dataset;
    if (g->self->dataset &&
        (g->self->is_update || !tn_equal(dataset->file_format, TN_UNKNOWN_FORMAT)))
        return dataset->file_format;
    return g->format && !g->has_other_format ? g->format->name : TN_UNKNOWN_FORMAT;
}

tfdsname_dataset *tn_gather_index(const tn_indexing *self, tfdsname_error **error)
{
    g_auto(tn_loading) index = {self->job->store, self->dir};
    tn_index_begin(&index);
    g_autoptr(GHashTable) kept = tn_records_of(self->is_update ? self->old : NULL);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    gatherer g = {self, &index, kept, added};
    if ((self->dataset && !add_splits(&g, error)) || !add_others(&g, error))
        return NULL;
    if (self->dataset)
        index.dataset->parts[TFDSNAME_PART_CONFIG] =
            tn_keep_text(&index, self->dataset->parts[TFDSNAME_PART_CONFIG]);
    tn_list_done(&index, format_of(&g), NULL);
    return g_steal_pointer(&index.dataset);
}
