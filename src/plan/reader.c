/* Reading a plan's rows, one example at a time. */
#include <tfdsname/reader.h>

#include "base/error.h"
#include "base/progress.h"
#include "container/container.h"
#include "plan/plan.h"
#include "stream/digest.h"

struct tfdsname_reader {
    tfdsname_plan *plan;
    tn_store *store;
    tn_namer namer;
    size_t row;     /* the one that is open, or the next */
    uint64_t given; /* of its examples */
    bool is_open;
    tn_run name;
    const tn_container *container;
    tn_stream stream;
    const char *digest; /* that the open file must have, or NULL */
    tn_digests *digests;
    uint64_t record; /* the next one in the file */
    tn_example example;
    tn_progress progress;
    tn_watch watch;
    tfdsname_error *failure;
};

static void poll_progress(void *progress)
{
    tn_progress_poll(progress);
}

tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error)
{
    const tfdsname_dataset *dataset = plan->dataset;
    const tn_container *container = tn_container_named(dataset->file_format);
    if (!container || !container->next) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                "only tfrecord and jsonl files can be read, and those of %s are %s", dataset->dir,
                dataset->file_format);
        tn_hint(error, "give each row's path, skip and take to that format's own library");
        return NULL;
    }
    tfdsname_reader *reader = g_new0(tfdsname_reader, 1);
    reader->plan = g_atomic_rc_box_acquire((tfdsname_plan *)plan);
    reader->store = tn_store_new(options);
    reader->namer = (tn_namer){dataset, dataset->file_format};
    reader->container = container;
    tn_progress_init(&reader->progress, options);
    reader->watch = (tn_watch){
        .stop = &reader->progress.is_cancelled, .poll = poll_progress, .data = &reader->progress};
    return reader;
}

static void close_row(tfdsname_reader *reader)
{
    if (reader->is_open)
        tn_stream_close(&reader->stream);
    g_clear_pointer(&reader->digests, tn_digests_free);
    reader->is_open = false;
}

void tfdsname_reader_free(tfdsname_reader *reader)
{
    if (!reader)
        return;
    close_row(reader);
    tn_namer_clear(&reader->namer);
    tn_store_free(reader->store);
    tfdsname_plan_free(reader->plan);
    tn_example_clear(&reader->example);
    tfdsname_error_free(reader->failure);
    g_free(reader);
}

/* A store's message names the file, but not the record. */
static bool fail_in_store(tfdsname_reader *reader, const tfdsname_error *cause)
{
    tn_fail(&reader->failure, tfdsname_error_code(cause), "%s (at record %" PRIu64 ")",
            tfdsname_error_message(cause), reader->record);
    return tfdsname_error_hint(cause) &&
           tn_hint(&reader->failure, "%s", tfdsname_error_hint(cause));
}

static bool fail_with(tfdsname_reader *reader, tfdsname_code code, const char *what)
{
    tn_fail(&reader->failure, code, "can't read record %" PRIu64 " of %s: %s", reader->record,
            reader->name.path, what);
    return code == TFDSNAME_ERROR_DAMAGED &&
           tn_hint(&reader->failure,
                   "fetch the file again; tfdsname check --deep finds all the damage");
}

/* What went wrong below the container comes first, as it explains what that saw. `what` is NULL for
 * an example that is too long. */
static bool fail_at_record(tfdsname_reader *reader, const char *what)
{
    const tn_stream *stream = &reader->stream;
    if (stream->error)
        return fail_in_store(reader, stream->error);
    if (stream->flow == TN_BEYOND_US)
        return fail_with(reader, TFDSNAME_ERROR_LIMIT, stream->codec->beyond_us);
    if (stream->flow == TN_GARBLED)
        return fail_with(reader, TFDSNAME_ERROR_DAMAGED, stream->codec->damaged);
    if (reader->example.is_out_of_memory)
        return fail_with(reader, TFDSNAME_ERROR_LIMIT,
                         "it is over the limit of this process's memory");
    return what ? fail_with(reader, TFDSNAME_ERROR_DAMAGED, what)
                : fail_with(reader, TFDSNAME_ERROR_LIMIT, "it is over the limit of 2 GiB");
}

/* A record vouches for itself. A line does not, so no line of a file that has changed is trusted.
 */
static bool has_checksums(const tfdsname_reader *reader)
{
    return reader->container->framing > 0;
}

static bool read_record(tfdsname_reader *reader, tn_example *example)
{
    tn_verdict verdict = reader->container->next(&reader->stream, example);
    bool is_suspect = reader->stream.flow == TN_GARBLED && !has_checksums(reader);
    if (verdict.is != TN_WHOLE || is_suspect)
        return fail_at_record(reader, verdict.what);
    if (!verdict.examples)
        return fail_at_record(reader, "the file ends before it");
    reader->record++;
    return true;
}

static bool open_file(tfdsname_reader *reader, uint64_t bytes)
{
    g_autoptr(tfdsname_error) error = NULL;
    tn_entry entry;
    if (!tn_store_stat(reader->store, reader->name.path, &entry, &error))
        return fail_in_store(reader, error);
    if (entry.kind == TN_ABSENT)
        return fail_with(reader, TFDSNAME_ERROR_NOT_FOUND, "the file is missing");
    if (entry.kind != TN_FILE)
        return fail_with(reader, TFDSNAME_ERROR_IO, "it is not a regular file");
    uint64_t listed = bytes != TFDSNAME_UNKNOWN ? bytes : entry.size;
    if (entry.size > listed)
        return fail_with(reader, TFDSNAME_ERROR_DAMAGED,
                         "the file is longer than its manifest says");
    if (entry.size < listed && !has_checksums(reader))
        return fail_with(reader, TFDSNAME_ERROR_DAMAGED,
                         "the file is shorter than its manifest says");
    if (!entry.size)
        return fail_with(reader, TFDSNAME_ERROR_DAMAGED, "the file is empty");
    tn_stream_open(&reader->stream, reader->store, reader->name.path, entry.size, &reader->watch);
    reader->is_open = true;
    return true;
}

static bool open_row(tfdsname_reader *reader, const tn_plan_row *row, const tn_split *split)
{
    tn_name_shards(&reader->namer, split, row->index, 1, &reader->name);
    tn_form form = tn_shard_at(split, row->index).form;
    reader->record = row->skip + reader->given;
    if (!open_file(reader, form.bytes))
        return false;
    /* Lines are read from the start anyway. Skipped records are not, and need not be. */
    bool reads_all = row->skip + row->take == tn_shard_length(split, row->index) &&
                     !(row->skip && has_checksums(reader));
    reader->digest = reads_all ? form.digests : NULL;
    if (reader->digest) {
        reader->digests = tn_digests_begin(&reader->stream);
        if (!tn_digests_add(reader->digests, reader->digest, &reader->failure))
            return false;
    }
    tn_format format = tn_format_of_path(reader->name.path);
    format.container = reader->container;
    if (!tn_unwrap(&reader->stream, &format))
        return fail_at_record(reader, "the file is not compressed, though its name says so");
    if (format.candidate && format.candidate->shared.is_other &&
        format.candidate->shared.is_other(&reader->stream)) {
        fail_with(reader, TFDSNAME_ERROR_METADATA, format.candidate->shared.other);
        return tn_hint(&reader->failure, "%s", format.candidate->shared.remedy);
    }
    for (reader->record = 0; reader->record < row->skip + reader->given;) {
        if (!read_record(reader, NULL))
            return false;
    }
    return true;
}

/* A file's count and checksums can be verified once its last example has been read. */
static bool finish_file(tfdsname_reader *reader)
{
    tn_stream *stream = &reader->stream;
    tn_verdict rest = reader->container->next(stream, NULL);
    if (rest.is != TN_WHOLE || rest.examples)
        return fail_at_record(reader,
                              "the file goes on, though its manifest counts no such record");
    reader->record--;
    if (stream->flow > TN_ENDED)
        return fail_at_record(reader, "the file ends too soon after it");
    if (!reader->digest)
        return true;
    tn_digests_end(reader->digests, stream);
    if (stream->error || g_ascii_strcasecmp(strchr(reader->digest, ':') + 1,
                                            tn_digests_hex(reader->digests, reader->digest)))
        return fail_at_record(
            reader,
            "it or an earlier one has changed, as the file's checksum is not its manifest's");
    return true;
}

/* Gives false at the end too. */
static bool advance(tfdsname_reader *reader)
{
    for (; reader->row < reader->plan->count; reader->row++) {
        const tn_plan_row *row = &reader->plan->rows[reader->row];
        const tn_split *split = &reader->plan->dataset->splits[row->split];
        if (!reader->is_open && !open_row(reader, row, split))
            return false;
        if (reader->record < row->skip + row->take)
            return read_record(reader, &reader->example);
        if (reader->record == tn_shard_length(split, row->index) && !finish_file(reader))
            return false;
        close_row(reader);
        reader->given = 0;
    }
    return false;
}

/* A stream that was stopped can't go on, so the next call opens the row again. */
static int cancel(tfdsname_reader *reader, tfdsname_error **error)
{
    close_row(reader);
    g_clear_pointer(&reader->failure, tfdsname_error_free);
    reader->progress.is_cancelled = false;
    tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the reading was cancelled");
    return -1;
}

bool tfdsname_reader_seek(tfdsname_reader *reader, uint64_t example, tfdsname_error **error)
{
    size_t row = 0;
    while (row < reader->plan->count && example >= reader->plan->rows[row].take)
        example -= reader->plan->rows[row++].take;
    if (row == reader->plan->count)
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "the plan has no such example");
    close_row(reader);
    g_clear_pointer(&reader->failure, tfdsname_error_free);
    reader->row = row;
    reader->given = example;
    return true;
}

size_t tfdsname_reader_part_count(const tfdsname_reader *reader)
{
    return tn_part_count(&reader->example);
}

const char *tfdsname_reader_part(const tfdsname_reader *reader, size_t i, const void **bytes,
                                 size_t *length, const char **type)
{
    const tn_example *example = &reader->example;
    if (i >= tn_part_count(example))
        return NULL;
    const tn_named_part *part = tn_part_at(example, i);
    const char *texts = example->texts.bytes;
    *bytes = (part->is_key ? texts : (const char *)example->bytes) + part->at;
    *length = part->length;
    *type = part->has_type ? texts + part->type : NULL;
    return texts + part->name;
}

const char *tfdsname_reader_dtype(G_GNUC_UNUSED const tfdsname_reader *reader)
{
    return NULL;
}

size_t tfdsname_reader_shape(G_GNUC_UNUSED const tfdsname_reader *reader, const uint64_t **lengths)
{
    *lengths = NULL;
    return 0;
}

int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error)
{
    bool has_one = !reader->failure && advance(reader);
    bool is_cancelled = reader->progress.is_cancelled;
    has_one = has_one && !is_cancelled;
    reader->given += has_one;
    *bytes = has_one ? reader->example.bytes : NULL;
    *length = has_one ? reader->example.length : 0;
    if (is_cancelled)
        return cancel(reader, error);
    if (reader->failure && error)
        *error = tfdsname_error_new(tfdsname_error_code(reader->failure),
                                    tfdsname_error_message(reader->failure),
                                    tfdsname_error_hint(reader->failure));
    return reader->failure ? -1 : has_one;
}
