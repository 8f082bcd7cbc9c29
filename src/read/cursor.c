/* Finding an example in an open file: by stored offsets, by its table, or by a scan. */
#include "read/cursor.h"

#include "base/error.h"
#include "base/limits.h"
#include "read/documents.h"

static const char ends_before[] = "the file ends before it";
static const char goes_on[] = "the file goes on, though its manifest counts no such record";

bool tn_cursor_fail(const tn_cursor *cursor, tfdsname_code code, const char *what,
                    tfdsname_error **error)
{
    tn_fail(error, code, "can't read record %" PRIu64 " of %s: %s", cursor->record, cursor->path,
            what);
    if (code != TFDSNAME_ERROR_DAMAGED)
        return false;
    return tn_hint(error,
                   cursor->finds == TN_BY_OFFSETS || cursor->supply->dataset->offsets.form.path
                       ? TN_HINT_FOR_CHANGED
                       : "fetch the file again; {check} finds all the damage");
}

/* The cause names a file, but not the record. */
bool tn_cursor_fail_for(const tn_cursor *cursor, const tfdsname_error *cause,
                        tfdsname_error **error)
{
    tn_fail(error, tfdsname_error_code(cause), "%p (at record %" PRIu64 ")", tn_message_of(cause),
            cursor->record);
    return tn_copy_hint(error, cause);
}

/* What went wrong below the container comes first, as it explains what that saw. */
bool tn_cursor_fail_as(const tn_cursor *cursor, tn_verdict verdict, tfdsname_error **error)
{
    const tn_stream *stream = &cursor->stream;
    const tn_stream *index = tn_cursor_companion(cursor);
    if (stream->error || (index && index->error))
        return tn_cursor_fail_for(cursor, stream->error ? stream->error : index->error, error);
    if (stream->codec && stream->flow == TN_BEYOND_US)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_LIMIT, stream->codec->beyond_us, error);
    if (stream->codec && stream->flow == TN_GARBLED)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_DAMAGED, stream->codec->damaged, error);
    g_autofree char *placed =
        verdict.line ? g_strdup_printf("%s, on line %" PRIu64, verdict.what, verdict.line) : NULL;
    verdict.what = placed ? placed : verdict.what;
    if (verdict.remedy) {
        g_auto(tn_wording) remedy = verdict.remedy();
        tn_cursor_fail(cursor, tn_code_of(verdict), verdict.what, error);
        return tn_hint(error, "%p", &remedy);
    }
    if (verdict.is != TN_UNVERIFIED)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_DAMAGED, verdict.what, error);
    if (verdict.what)
        return tn_cursor_fail(cursor, TFDSNAME_ERROR_METADATA, verdict.what, error);
    return tn_cursor_fail(cursor, TFDSNAME_ERROR_LIMIT,
                          verdict.is_out_of_memory ? "it is over the limit of this process's memory"
                                                   : "it is over the limit of 2 GiB",
                          error);
}

static bool fail_as_damaged(const tn_cursor *cursor, const char *what, tfdsname_error **error)
{
    return tn_cursor_fail_as(cursor, tn_damage(TN_CORRUPT, 0, what), error);
}

/* A record vouches for itself. Nothing else is trusted once its compression is seen to be bad. */
static bool is_suspect(const tn_cursor *cursor)
{
    return cursor->stream.flow == TN_GARBLED && !(cursor->container && cursor->container->framing);
}

static bool judge(const tn_cursor *cursor, tn_verdict verdict, const tn_example *example,
                  tfdsname_error **error)
{
    verdict.is_out_of_memory |= example && example->is_out_of_memory;
    if (verdict.is != TN_WHOLE || is_suspect(cursor))
        return tn_cursor_fail_as(cursor, verdict, error);
    return verdict.examples || fail_as_damaged(cursor, ends_before, error);
}

static uint64_t mark_count(const tn_marks *marks)
{
    return marks->starts.length / sizeof(uint64_t);
}

/* Text has no framing that would show a cut, and no count or index vouches for this file. */
static bool is_malformed(const tn_cursor *cursor, const tn_example *example)
{
    if (cursor->split->starts || !example || cursor->stream.heading ||
        !cursor->container->writing.is_text)
        return false;
    tn_stream excerpt = tn_excerpt(example->bytes, example->length, cursor->stream.offset);
    return cursor->container->verify(&excerpt).is > TN_WHOLE;
}

static bool scan_one(tn_cursor *cursor, tn_example *example, tfdsname_error **error)
{
    tn_verdict verdict = cursor->container->next(&cursor->stream, example);
    cursor->has_ended =
        !cursor->split->starts && example && verdict.is == TN_WHOLE && !verdict.examples;
    if (cursor->has_ended)
        return true;
    if (!judge(cursor, verdict, example, error))
        return false;
    if (is_malformed(cursor, example))
        return fail_as_damaged(cursor, "it is cut or malformed", error);
    tn_marks *marks = cursor->marks;
    /* A mark that there is no memory for only costs time. */
    if (++cursor->record == (mark_count(marks) + 1) * marks->stride)
        tn_append(&marks->starts, &cursor->stream.offset, sizeof(uint64_t));
    return true;
}

static bool read_by_scan(tn_cursor *cursor, uint64_t record, tn_example *example,
                         tfdsname_error **error)
{
    const tn_marks *marks = cursor->marks;
    uint64_t mark = marks->stride ? MIN(record / marks->stride, mark_count(marks)) : 0;
    if (record < cursor->record || mark * marks->stride > cursor->record) {
        uint64_t start = mark ? ((const uint64_t *)(void *)marks->starts.bytes)[mark - 1] : 0;
        cursor->record = mark * marks->stride;
        if (!tn_seek(&cursor->stream, start))
            return fail_as_damaged(cursor, ends_before, error);
    }
    while (cursor->record < record) {
        if (!scan_one(cursor, NULL, error))
            return false;
    }
    return scan_one(cursor, example, error);
}

static const guchar *fetch(tn_cursor *cursor, uint64_t start, uint64_t end, tfdsname_error **error)
{
    tn_stream *stream = &cursor->stream;
    tn_verdict verdict = tn_damage(TN_TRUNCATED, 0, "the file ends before it does");
    bool may_be_there = stream->codec || end <= stream->reader.size;
    const guchar *bytes = NULL;
    if (may_be_there && end - start > TN_MAX_EXAMPLE)
        verdict = tn_damage(TN_UNVERIFIED, 0, NULL);
    else if (may_be_there)
        bytes = tn_read_at(stream, start, (size_t)(end - start), &cursor->supply->fetched,
                           &verdict.is_out_of_memory);
    if (bytes && !is_suspect(cursor))
        return bytes;
    if (verdict.is_out_of_memory)
        verdict = tn_no_memory();
    tn_cursor_fail_as(cursor, verdict, error);
    return NULL;
}

static bool open_offsets(tn_supply *supply, tfdsname_error **error)
{
    return supply->offsets ||
           (supply->offsets = tn_offsets_open(supply->store, supply->dataset, error)) != NULL;
}

/* The next try opens them again, as they may have been mended by then. */
static bool fail_in_offsets(tn_cursor *cursor, const tfdsname_error *cause, tfdsname_error **error)
{
    g_clear_pointer(&cursor->supply->offsets, tn_offsets_free);
    tn_fail(error, tfdsname_error_code(cause), "can't read record %" PRIu64 " of %s: %p",
            cursor->record, cursor->path, tn_message_of(cause));
    return tn_copy_hint(error, cause);
}

bool tn_cursor_cover(tn_cursor *cursor, tn_shard_file file, tn_coverage *coverage,
                     tfdsname_error **error)
{
    tn_supply *supply = cursor->supply;
    g_autoptr(tfdsname_error) cause = NULL;
    *coverage = (tn_coverage){0};
    return !tn_has_offsets(supply->dataset) ||
           (open_offsets(supply, &cause) &&
            tn_offsets_cover(supply->offsets, file, coverage, &cause)) ||
           fail_in_offsets(cursor, cause, error);
}

bool tn_cursor_require_size(tn_cursor *cursor, tn_coverage coverage, const char *path,
                            uint64_t size, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    return tn_offsets_require_size(cursor->supply->offsets, coverage, path, size, &cause) ||
           fail_in_offsets(cursor, cause, error);
}

static bool get_sums(void *data, uint64_t first, size_t count, uint32_t *sums,
                     tfdsname_error **error)
{
    const tn_summed_file *summed = data;
    tn_supply *supply = summed->supply;
    if (open_offsets(supply, error) &&
        tn_offsets_sums(supply->offsets, summed->file, first, count, sums, error))
        return true;
    g_clear_pointer(&supply->offsets, tn_offsets_free);
    return false;
}

static bool require_sound_sums(void *data, tfdsname_error **error)
{
    const tn_summed_file *summed = data;
    if (tn_offsets_require_sound_sums(summed->supply->offsets, summed->file, error))
        return true;
    g_clear_pointer(&summed->supply->offsets, tn_offsets_free);
    return false;
}

tn_sums tn_sums_of(tn_summed_file *summed)
{
    return (tn_sums){.get = get_sums, .require_sound = require_sound_sums, .data = summed};
}

static bool find_span(tn_cursor *cursor, tn_span *span, tfdsname_error **error)
{
    tn_supply *supply = cursor->supply;
    g_autoptr(tfdsname_error) cause = NULL;
    return (open_offsets(supply, &cause) &&
            tn_offsets_find(supply->offsets, cursor->split, cursor->shard, cursor->record, span,
                            &cause)) ||
           fail_in_offsets(cursor, cause, error);
}

static bool read_by_offsets(tn_cursor *cursor, tn_example *example, tfdsname_error **error)
{
    tn_span span = {0};
    const guchar *bytes =
        find_span(cursor, &span, error) ? fetch(cursor, span.start, span.end, error) : NULL;
    if (!bytes)
        return false;
    size_t length = (size_t)(span.end - span.start);
    if (tn_crc32c(0, bytes, length) != span.crc)
        return fail_as_damaged(cursor, "its checksum is not the one in the dataset's offsets",
                               error);
    tn_stream excerpt = tn_excerpt(bytes, length, span.start);
    excerpt.heading = cursor->stream.heading;
    if (!judge(cursor, cursor->container->next(&excerpt, example), example, error))
        return false;
    return excerpt.offset == span.end ||
           fail_as_damaged(cursor, "it does not end where the dataset's offsets say", error);
}

static bool read_by_table(tn_cursor *cursor, tn_example *example, tfdsname_error **error)
{
    tn_table *table = &cursor->table;
    const tn_container *container = cursor->split->is_of_tokens ? NULL : cursor->container;
    uint64_t start = table->start + cursor->record * table->stride;
    uint64_t end = start + table->stride;
    if (container && container->locate &&
        !judge(cursor, container->locate(table, cursor->record, &start, &end), NULL, error))
        return false;
    if (!(example->bytes = fetch(cursor, start, end, error)))
        return false;
    example->length = (size_t)(end - start);
    if (table->array.item_size)
        table->array.lengths[0] = example->length / table->array.item_size;
    example->array = *table->array.dtype ? &table->array : NULL;
    const tn_documents *documents = &cursor->supply->dataset->documents;
    if (documents->are != TN_NO_DOCUMENTS)
        return judge(cursor,
                     tn_documents_add_parts(documents, cursor->container, &cursor->documents,
                                            cursor->record, example),
                     example, error);
    return !container || !container->name_parts ||
           judge(cursor, container->name_parts(table, example), example, error);
}

/* Reading on through verified blocks is faster than going by offsets. After a jump or at a changed
 * block the offsets take over, as they tell which examples are still sound. */
static bool read_on(tn_cursor *cursor, uint64_t record, tn_example *example)
{
    tn_stream *stream = &cursor->stream;
    if (record == cursor->record) {
        tn_verdict verdict = cursor->container->next(stream, example);
        if (verdict.is == TN_WHOLE && verdict.examples && stream->flow <= TN_ENDED &&
            !example->is_out_of_memory)
            return true;
        tn_example_reset(example);
    }
    tn_stream_stop_verifying(stream);
    return false;
}

bool tn_cursor_read(tn_cursor *cursor, uint64_t record, tn_example *example, tfdsname_error **error)
{
    tn_example_reset(example);
    if (cursor->finds == TN_BY_SCAN)
        return read_by_scan(cursor, record, example, error);
    if (cursor->finds == TN_BY_OFFSETS && cursor->stream.blocks &&
        read_on(cursor, record, example)) {
        cursor->record++;
        return true;
    }
    cursor->record = record;
    bool is_read =
        (cursor->finds == TN_BY_OFFSETS ? read_by_offsets : read_by_table)(cursor, example, error);
    cursor->record++;
    return is_read;
}

bool tn_cursor_finish(tn_cursor *cursor, tfdsname_error **error)
{
    tn_stream *stream = &cursor->stream;
    if (cursor->finds == TN_BY_SCAN && !cursor->has_ended) {
        tn_verdict rest = cursor->container->next(stream, NULL);
        /* The ending of a format that has one can be damaged itself. */
        if (rest.is > TN_WHOLE && cursor->container->writing.closing_zeros)
            return tn_cursor_fail_as(cursor, rest, error);
        if (rest.is != TN_WHOLE || rest.examples)
            return fail_as_damaged(cursor, goes_on, error);
    }
    uint64_t end = cursor->finds == TN_BY_TABLE ? tn_stream_length(stream) : 0;
    if (cursor->finds == TN_BY_TABLE && end > cursor->table.end)
        return fail_as_damaged(cursor, goes_on, error);
    cursor->record -= cursor->record != 0;
    if (stream->flow > TN_ENDED)
        return fail_as_damaged(cursor, "the file ends too soon after it", error);
    if (!cursor->digests)
        return true;
    tn_digests_end(cursor->digests, stream);
    if (stream->error || g_ascii_strcasecmp(strchr(cursor->digest, ':') + 1,
                                            tn_digests_hex(cursor->digests, cursor->digest)))
        return fail_as_damaged(
            cursor,
            "it or an earlier one has changed, as the file's checksum is not its manifest's",
            error);
    return true;
}

bool tn_cursor_hold(tn_cursor *cursor, uint64_t record, size_t most)
{
    tn_stream *stream = &cursor->stream;
    if (!stream->codec || record >= cursor->record || stream->held || stream->tap ||
        cursor->is_too_large || stream->reader.size > most || stream->flow > TN_ENDED)
        return false;
    cursor->record = 0;
    cursor->is_too_large = !tn_stream_hold(stream, most);
    return stream->held;
}

uint64_t tn_cursor_take_verbatim(tn_cursor *cursor, uint64_t most, const guchar **bytes,
                                 size_t *length)
{
    tn_stream *stream = &cursor->stream;
    /* The examples of a file that is not counted are judged one by one. */
    bool reads_on = cursor->finds == TN_BY_SCAN ? cursor->split->starts && !cursor->marks->stride
                                                : stream->blocks != NULL;
    *length = 0;
    if (!reads_on || !cursor->container->writing.count_verbatim || is_suspect(cursor))
        return 0;
    *length = tn_peek(stream, 0, bytes);
    uint64_t count = cursor->container->writing.count_verbatim(*bytes, length, most);
    tn_take(stream, *length);
    cursor->record += count;
    return count;
}

void tn_cursor_drop_digest(tn_cursor *cursor)
{
    cursor->stream.tap = NULL;
    g_clear_pointer(&cursor->digests, tn_digests_free);
}
