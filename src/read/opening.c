/* Opening a cursor: which file stands for the shard, whether it is the one that its manifest
 * describes, and how its examples will be found. */
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "plan/tokens.h"
#include "read/cursor.h"

bool tn_is_readable(const tfdsname_dataset *dataset, const tn_split *split)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    return split->is_of_tokens || (container && (container->next || container->read_table));
}

char *tn_row_path(const tfdsname_plan *plan, size_t row)
{
    tn_namer namer = {plan->dataset, plan->dataset->file_format};
    tn_run name;
    tn_name_shards(&namer, &plan->dataset->splits[plan->rows[row].split], plan->rows[row].index, 1,
                   &name);
    char *path = g_strdup(name.path);
    tn_namer_clear(&namer);
    return path;
}

static bool require_readable(const tfdsname_dataset *dataset, const tn_split *split,
                             tfdsname_error **error)
{
    if (tn_is_readable(dataset, split))
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "the files of %s are %s, which this reader can't read",
            dataset->dir, tn_split_format(dataset, split));
    return tn_hint(error, "give each row's path, skip and take to that format's own library");
}

bool tn_require_readable(const tfdsname_plan *plan, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = plan->dataset;
    /* A worker without rows gets the same answer as the others. */
    if (!plan->count && !dataset->tokens)
        return require_readable(dataset, &dataset->all, error);
    for (size_t i = 0; i < plan->count; i++) {
        if ((!i || plan->rows[i].split != plan->rows[i - 1].split) &&
            !require_readable(dataset, &dataset->splits[plan->rows[i].split], error))
            return false;
    }
    return true;
}

void tn_supply_clear(tn_supply *supply)
{
    g_clear_pointer(&supply->offsets, tn_offsets_free);
    tn_namer_clear(&supply->namer);
    g_free(supply->fetched.bytes);
}

size_t tn_cursor_buffers(const tn_cursor *cursor)
{
    const tn_table *table = &cursor->table;
    return (size_t)TN_WINDOW * (tn_cursor_companion(cursor) ? 2 : 1) +
           cursor->documents.bounds.room + cursor->documents.marks.room + table->bounds.room +
           table->columns.room + table->texts.room + cursor->stream.held;
}

void tn_cursor_free(tn_cursor *cursor)
{
    if (!cursor)
        return;
    if (cursor->stream.view.bytes)
        tn_stream_close(&cursor->stream);
    tn_digests_free(cursor->digests);
    tn_table_clear(&cursor->table);
    tn_table_clear(&cursor->documents);
    tn_heading_clear(&cursor->heading);
    g_free(cursor->path);
    g_free(cursor->companion);
    g_free(cursor);
}

static bool look_up(const tn_cursor *cursor, const char *path, tn_entry *entry,
                    tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    return tn_store_stat(cursor->supply->store, path, entry, &cause) ||
           tn_cursor_fail_for(cursor, cause, error);
}

static uint64_t expected_size(const tn_form *form, uint64_t size)
{
    return form->bytes == TFDSNAME_UNKNOWN || size == tn_add(form->bytes, form->header)
               ? size
               : form->bytes;
}

/* An uncompressed file is faster, but its library may still be writing it. */
static bool pick_form(tn_cursor *cursor, tn_form *form, tn_entry *entry, tfdsname_error **error)
{
    tn_shard shard = tn_shard_at(cursor->split, cursor->shard);
    *form = shard.form;
    if (!look_up(cursor, cursor->path, entry, error))
        return false;
    if (!shard.unpacked.path)
        return true;
    g_autofree char *path = tn_path_join(cursor->supply->dataset->dir, shard.unpacked.path);
    const tn_shard_file copy = {cursor->split, cursor->shard, TN_ITS_UNPACKED_COPY};
    tn_entry plain;
    if (!look_up(cursor, path, &plain, error))
        return false;
    if (plain.kind != TN_FILE)
        return true;
    tn_coverage indexed;
    if (!tn_cursor_cover(cursor, copy, &indexed, error))
        return false;
    uint64_t size = indexed.has_sums ? indexed.size : expected_size(&shard.unpacked, plain.size);
    if (entry->kind == TN_ABSENT || plain.size == size) {
        cursor->summed.file = copy;
        g_free(cursor->path);
        cursor->path = g_steal_pointer(&path);
        *form = shard.unpacked;
        *entry = plain;
    }
    return true;
}

/* A file that is counted is opened only if it has examples. */
static bool may_be_empty(const tn_cursor *cursor)
{
    tn_format format = tn_format_of_path(cursor->path);
    format.container = cursor->container;
    return (cursor->container && cursor->container->pair.own) ||
           (!cursor->split->starts && tn_format_emptiness(&format) != TN_EMPTY_IS_DAMAGE);
}

static bool judge_entry(const tn_cursor *cursor, const tn_form *form, const tn_entry *entry,
                        tfdsname_error **error)
{
    if (entry->kind == TN_ABSENT)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_NOT_FOUND, "the file is missing", error);
    if (entry->kind != TN_FILE)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_IO, "it is not a regular file", error);
    const tn_container *container = cursor->container;
    uint64_t listed = expected_size(form, entry->size);
    const char *what = NULL;
    if (entry->size > listed)
        what = "the file is longer than its manifest says";
    /* Records that have checksums are good up to the cut. */
    else if (entry->size < listed && !(container && container->framing))
        what = "the file is shorter than its manifest says";
    else if (!entry->size && !may_be_empty(cursor))
        what = "the file is empty";
    return !what || tn_cursor_fail(cursor, TFDSNAME_ERROR_DAMAGED, what, error);
}

static bool take_companion(tn_cursor *cursor, uint64_t size, tfdsname_error **error)
{
    tn_summed_file *summed = &cursor->summed_companion;
    *summed = (tn_summed_file){cursor->supply, {cursor->split, cursor->shard, TN_ITS_COMPANION}};
    tn_coverage indexed;
    if (!tn_cursor_cover(cursor, summed->file, &indexed, error) ||
        !tn_cursor_require_size(cursor, indexed, cursor->companion, size, error))
        return false;
    cursor->stream.companion = (tn_companion){cursor->companion, size};
    if (indexed.has_sums)
        cursor->stream.companion.sums = tn_sums_of(summed);
    return true;
}

static bool find_companion(tn_cursor *cursor, tfdsname_error **error)
{
    tn_entry entry;
    if (!cursor->container ||
        !(cursor->companion = tn_companion_path(cursor->container, cursor->path)))
        return true;
    if (!look_up(cursor, cursor->companion, &entry, error))
        return false;
    if (entry.kind != TN_ABSENT)
        return take_companion(cursor, entry.size, error);
    /* Bare tokens have a name like that of a pair's data. */
    if (cursor->container !=
        tn_container_named(tn_split_format(cursor->supply->dataset, cursor->split)))
        return true;
    g_autofree char *what = g_strdup_printf("%s is missing", tn_path_name(cursor->companion));
    return tn_cursor_fail(cursor, TFDSNAME_ERROR_NOT_FOUND, what, error);
}

/* Offsets have checksums of their own. Otherwise, what comes before the first example is read for
 * the digest's sake only if it must be scanned and has no checksums of its own. */
static bool begin_digest(tn_cursor *cursor, const char *digest, tn_extent extent,
                         tfdsname_error **error)
{
    bool reads_start = cursor->finds == TN_BY_SCAN && !cursor->container->framing;
    if (!digest || cursor->finds == TN_BY_OFFSETS || cursor->stream.blocks ||
        extent < (reads_start ? TN_TO_ITS_END : TN_ALL_OF_IT))
        return true;
    cursor->digest = digest;
    cursor->digests = tn_digests_begin(&cursor->stream);
    return tn_digests_add(cursor->digests, digest, error);
}

static bool unwrap(tn_cursor *cursor, tfdsname_error **error)
{
    tn_stream *stream = &cursor->stream;
    tn_format format = tn_format_of_path(cursor->path);
    format.container = cursor->container;
    if (format.is_opaque && tn_sniff(stream) != cursor->container)
        return tn_cursor_fail_as(
            cursor, tn_damage(TN_UNVERIFIED, 0, "its compression is not one that can be read"),
            error);
    /* The data of a pair is bare, and may start like a compression. */
    if (!cursor->container->pair.own && !tn_unwrap(stream, &format))
        return tn_cursor_fail_as(
            cursor, tn_damage(TN_CORRUPT, 0, "the file is not compressed, though its name says so"),
            error);
    const tn_container *other =
        cursor->container->shared.is_shown ? NULL : tn_identify(stream, &format);
    if (!other)
        return true;
    tn_cursor_fail(cursor, TFDSNAME_ERROR_METADATA, other->shared.mistaken, error);
    return tn_hint(error,
                   "give {file_format %s}; if the files have an index, write it again with "
                   "that and {index force}",
                   other->name);
}

/* Offsets may have been written for a file of another format that passed for one example. */
static bool may_be_mistaken(const tn_cursor *cursor)
{
    if (cursor->finds != TN_BY_OFFSETS || tn_shard_length(cursor->split, cursor->shard) != 1)
        return false;
    tn_format format = tn_format_of_path(cursor->path);
    return tn_may_identify(&format);
}

static bool can_hold(const tn_dtype *dtype, uint64_t token)
{
    unsigned bits = 8 * dtype->size - (*dtype->code == 'i');
    return strchr("iu", *dtype->code) && (bits == 64 || !(token >> bits));
}

static bool open_documents(tn_cursor *cursor, const tn_tokens *tokens, tfdsname_error **error)
{
    const tn_documents *documents = &cursor->supply->dataset->documents;
    if (documents->are == TN_MARKED_IN_INDEX) {
        tn_verdict verdict = cursor->container->read_table(&cursor->stream, &cursor->documents);
        return verdict.is == TN_WHOLE || tn_cursor_fail_as(cursor, verdict, error);
    }
    if (documents->are == TN_NO_DOCUMENTS || can_hold(tokens->dtype, documents->end_token))
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "'documents' is %" PRIu64 ", which the %s tokens of %s can't be", documents->end_token,
            tokens->dtype->name, cursor->path);
    return tn_hint(error, "give the number of the token that ends a document");
}

static bool read_table_of_tokens(tn_cursor *cursor, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = cursor->supply->dataset;
    g_autoptr(tfdsname_error) cause = NULL;
    tn_tokens tokens;
    if (!tn_find_tokens(&cursor->stream, dataset, cursor->split, cursor->shard, &tokens, &cause))
        return tn_cursor_fail_for(cursor, cause, error);
    cursor->table = (tn_table){.count = tokens.count / dataset->tokens,
                               .end = TFDSNAME_UNKNOWN,
                               .start = tokens.start,
                               .stride = tn_multiply(dataset->tokens, tokens.dtype->size)};
    tn_array_of_tokens(&cursor->table.array, tokens.dtype, tokens.is_big_endian);
    return open_documents(cursor, &tokens, error);
}

static bool read_stored_table(tn_cursor *cursor, tfdsname_error **error)
{
    if (!unwrap(cursor, error))
        return false;
    tn_verdict verdict = cursor->container->read_table(&cursor->stream, &cursor->table);
    return verdict.is == TN_WHOLE || tn_cursor_fail_as(cursor, verdict, error);
}

static bool read_table(tn_cursor *cursor, tfdsname_error **error)
{
    if (!(cursor->split->is_of_tokens ? read_table_of_tokens : read_stored_table)(cursor, error))
        return false;
    uint64_t listed = tn_shard_length(cursor->split, cursor->shard);
    if (cursor->table.count == listed)
        return true;
    g_autofree char *what =
        g_strdup_printf("the file has %" PRIu64 " examples, but the dataset counts %" PRIu64,
                        cursor->table.count, listed);
    return tn_cursor_fail(cursor, TFDSNAME_ERROR_DAMAGED, what, error);
}

static bool read_heading(tn_cursor *cursor, tfdsname_error **error)
{
    tn_stream *stream = &cursor->stream;
    if (cursor->finds == TN_BY_TABLE || !cursor->container->read_heading)
        return true;
    stream->dialect = cursor->supply->dataset->dialect;
    stream->heading = &cursor->heading;
    const char *impostor = tn_name_impostor(stream);
    tn_verdict verdict = impostor ? tn_damage(TN_CORRUPT, 0, impostor)
                                  : cursor->container->read_heading(stream, &cursor->heading);
    return (verdict.is == TN_WHOLE && tn_seek(stream, 0)) ||
           tn_cursor_fail_as(cursor, verdict.is == TN_WHOLE ? tn_no_memory() : verdict, error);
}

static tn_cursor *cursor_new(tn_supply *supply, const tn_split *split, uint64_t shard)
{
    const tfdsname_dataset *dataset = supply->dataset;
    tn_run name;
    tn_name_shards(&supply->namer, split, shard, 1, &name);
    tn_cursor *cursor = g_new(tn_cursor, 1);
    *cursor = (tn_cursor){supply, split, shard, .path = g_strdup(name.path)};
    cursor->container = split->is_of_tokens ? tn_container_of_tokens(dataset, split, name.path)
                                            : tn_container_named(tn_split_format(dataset, split));
    if (split->is_of_tokens || !cursor->container->next)
        cursor->finds = TN_BY_TABLE;
    cursor->summed = (tn_summed_file){supply, {split, shard, TN_THE_SHARD}};
    return cursor;
}

tn_cursor *tn_cursor_open(tn_supply *supply, const tn_split *split, uint64_t shard, uint64_t record,
                          tn_extent extent, tn_marks *marks, tfdsname_error **error)
{
    g_autoptr(tn_cursor) cursor = cursor_new(supply, split, shard);
    cursor->record = record;
    cursor->marks = marks;
    tn_form form;
    tn_entry entry;
    tn_coverage indexed;
    if (!pick_form(cursor, &form, &entry, error) || !judge_entry(cursor, &form, &entry, error) ||
        !tn_cursor_cover(cursor, cursor->summed.file, &indexed, error) ||
        !tn_cursor_require_size(cursor, indexed, cursor->path, entry.size, error))
        return NULL;
    if (indexed.has_entries && cursor->finds == TN_BY_SCAN)
        cursor->finds = TN_BY_OFFSETS;
    if (marks->size != entry.size)
        marks->starts.length = 0;
    marks->size = entry.size;
    tn_stream_open(&cursor->stream, supply->store, cursor->path, entry.size, supply->watch);
    if (cursor->stream.error) {
        tn_cursor_fail_for(cursor, cursor->stream.error, error);
        return NULL;
    }
    /* An example that is found by offsets has its own checksum, but a heading has none. */
    bool needs_blocks = cursor->finds != TN_BY_OFFSETS || extent == TN_ALL_OF_IT;
    if (indexed.has_sums && (needs_blocks || cursor->container->read_heading))
        tn_stream_verify(&cursor->stream, tn_sums_of(&cursor->summed));
    if (!find_companion(cursor, error) || !begin_digest(cursor, form.digests, extent, error) ||
        (cursor->finds == TN_BY_TABLE && !read_table(cursor, error)) ||
        ((cursor->finds == TN_BY_SCAN || may_be_mistaken(cursor)) && !unwrap(cursor, error)) ||
        !read_heading(cursor, error))
        return NULL;
    if (cursor->stream.blocks && !needs_blocks)
        tn_stream_stop_verifying(&cursor->stream);
    cursor->record = 0;
    return g_steal_pointer(&cursor);
}
