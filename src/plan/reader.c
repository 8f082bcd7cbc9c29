/* Reading a plan's rows, one example at a time. */
#include <tfdsname/reader.h>

#include "base/error.h"
#include "container/container.h"
#include "container/digest.h"
#include "plan/plan.h"

struct tfdsname_reader {
    tfdsname_plan *plan;
    tn_store *store;
    tn_namer namer;
    size_t row; /* the one that is open, or the next */
    bool is_open;
    tn_run name;
    const tn_container *container;
    tn_stream stream;
    tn_digest digest;
    uint64_t record; /* the next one in the file */
    tn_example example;
    tfdsname_error *failure;
};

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
    reader->example.spill = g_string_new(NULL);
    return reader;
}

static void close_row(tfdsname_reader *reader)
{
    if (reader->is_open)
        tn_stream_close(&reader->stream);
    tn_digest_clear(&reader->digest);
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
    g_string_free(reader->example.spill, TRUE);
    tfdsname_error_free(reader->failure);
    g_free(reader);
}

/* What went wrong below the container comes first, as it explains what that saw. */
static bool fail_at_record(tfdsname_reader *reader, const char *what)
{
    tn_stream *stream = &reader->stream;
    if (stream->error)
        return tn_pass(&reader->failure, &stream->error);
    bool is_limit = stream->flow == TN_BEYOND_US || !what;
    tn_fail(&reader->failure, is_limit ? TFDSNAME_ERROR_LIMIT : TFDSNAME_ERROR_DAMAGED,
            "can't read record %" PRIu64 " of %s: %s", reader->record, reader->name.path,
            stream->flow == TN_BEYOND_US
                ? "its zstd window is over the limit of 128 MiB, or it needs a dictionary"
            : !what                      ? "it is over the limit of 2 GiB"
            : stream->flow == TN_GARBLED ? stream->codec->damaged
                                         : what);
    return is_limit ? false
                    : tn_hint(&reader->failure,
                              "fetch the file again; tfdsname check --deep finds all the damage");
}

static bool read_record(tfdsname_reader *reader, tn_example *example)
{
    tn_verdict verdict = reader->container->next(&reader->stream, example);
    if (verdict.is != TN_WHOLE)
        return fail_at_record(reader, verdict.what);
    if (!verdict.examples)
        return fail_at_record(reader, "the file ends before it");
    reader->record++;
    return true;
}

static bool open_row(tfdsname_reader *reader, const tn_plan_row *row, const tn_split *split)
{
    tn_name_shards(&reader->namer, split, row->index, 1, &reader->name);
    const tn_shard *shard = split->listed ? &split->listed[row->index] : NULL;
    tn_entry entry;
    if (!tn_store_stat(reader->store, reader->name.path, &entry, &reader->failure))
        return false;
    if (entry.kind == TN_ABSENT)
        return tn_fail(&reader->failure, TFDSNAME_ERROR_NOT_FOUND,
                       "can't read record %" PRIu64 " of %s: the file is missing", row->skip,
                       reader->name.path);
    tn_stream_open(&reader->stream, reader->store, reader->name.path, entry.size, NULL);
    reader->is_open = true;
    reader->record = row->skip;
    /* A line has no checksum, so in a file that has changed none can be trusted. */
    if (shard && shard->bytes != TFDSNAME_UNKNOWN && shard->bytes != entry.size &&
        !reader->container->framing)
        return fail_at_record(reader, entry.size < shard->bytes
                                          ? "the file is shorter than its manifest says"
                                          : "the file is longer than its manifest says");
    if (shard && shard->digest && !reader->container->framing &&
        row->skip + row->take == tn_shard_length(split, row->index))
        tn_digest_begin(&reader->digest, shard->digest, &reader->stream);
    tn_format format = tn_format_of_path(reader->name.path);
    format.container = reader->container;
    if (!tn_unwrap(&reader->stream, &format))
        return fail_at_record(reader, "the file is not compressed, as its name says it is");
    for (reader->record = 0; reader->record < row->skip;) {
        if (!read_record(reader, NULL))
            return false;
    }
    return true;
}

/* The checksums of a whole file can be verified once its last example has been read. */
static bool finish_file(tfdsname_reader *reader)
{
    tn_stream *stream = &reader->stream;
    reader->record--;
    if (stream->codec)
        tn_stream_length(stream);
    if (stream->flow > TN_ENDED)
        return fail_at_record(reader, "the file ends too soon after it");
    if (reader->digest.wanted && !tn_digest_end(&reader->digest, stream))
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
    }
    return false;
}

int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error)
{
    bool has_one = !reader->failure && advance(reader);
    *bytes = has_one ? reader->example.bytes : NULL;
    *length = has_one ? reader->example.length : 0;
    if (reader->failure && error)
        *error = tfdsname_error_new(tfdsname_error_code(reader->failure),
                                    tfdsname_error_message(reader->failure),
                                    tfdsname_error_hint(reader->failure));
    return reader->failure ? -1 : has_one;
}
