/* Reading a remote file: ranges that grow, each held to the file's size and version. */
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "storage/attempts.h"
#include "storage/backends.h"

/* A footer costs one small request, and a long read few large ones. */
enum { FIRST_RANGE = 64 * 1024, GROWTH = 4, LONGEST_RANGE = 32 * TN_MIB };

void tn_end_request(tn_reader *reader)
{
    if (reader->stream)
        reader->callbacks->close(reader->callbacks->data, g_steal_pointer(&reader->stream));
}

static bool start_request(tn_reader *reader, size_t wanted, tfdsname_error **cause)
{
    const tn_callbacks *storage = reader->callbacks;
    reader->request_end = UINT64_MAX;
    if (!storage->open_range) {
        reader->stream = storage->open(storage->data, reader->path, reader->offset, cause);
        return reader->stream;
    }
    uint64_t length = MAX(reader->next_length ? reader->next_length : FIRST_RANGE, wanted);
    uint64_t left = reader->size - reader->offset;
    /* One more byte shows whether the file goes on. */
    length = length < left ? length : left + 1;
    const char *version = tn_store_version(reader->store, reader->path);
    reader->stream =
        storage->open_range(storage->data, reader->path, reader->offset, length, &version, cause);
    if (!reader->stream)
        return false;
    reader->request_end = reader->offset + length;
    uint64_t longest =
        reader->store->longest_request ? reader->store->longest_request : LONGEST_RANGE;
    reader->next_length = CLAMP(MIN(length, longest) * GROWTH, FIRST_RANGE, longest);
    if (!version || !*version ||
        tn_equal(version, tn_store_keep_version(reader->store, reader->path, version)))
        return true;
    tn_fail(cause, TFDSNAME_ERROR_IO, "it changed while it was being read");
    return tn_hint(cause, "start again once nothing writes to it");
}

static int64_t read_once(tn_reader *reader, void *buffer, size_t size, tfdsname_error **cause)
{
    const tn_callbacks *storage = reader->callbacks;
    if (reader->offset == reader->request_end)
        tn_end_request(reader);
    /* Stores refuse a range that starts at the end. */
    if (!reader->stream && storage->open_range && reader->size && reader->offset >= reader->size)
        return 0;
    if (!reader->stream && !start_request(reader, size, cause))
        return -1;
    size = (size_t)MIN(size, reader->request_end - reader->offset);
    int64_t got = storage->read(storage->data, reader->stream, buffer, size, cause);
    uint64_t left = reader->size - reader->offset;
    /* A lost connection or a deleted object must not pass for a damaged file. */
    if (got >= 0 && (got ? (uint64_t)got > left : left > 0)) {
        tn_fail(cause, TFDSNAME_ERROR_IO, "it is %s than its listing says; did it just change?",
                got ? "longer" : "shorter");
        return -1;
    }
    return got;
}

int64_t tn_remote_request(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error)
{
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, reader->store, reader->watch);
    do {
        uint64_t planned = reader->next_length;
        int64_t got = read_once(reader, buffer, size, &attempts.cause);
        if (got >= 0)
            return got;
        tn_end_request(reader);
        reader->next_length = planned;
    } while (tn_attempts_wait(&attempts));
    tn_attempts_fail(&attempts, "read", reader->path, error);
    return -1;
}
