#include "offsets/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "storage/change.h"

/* Bytes on their way to one stretch of the draft. */
typedef struct {
    const tn_offsets_draft *draft;
    uint64_t place;
    size_t length;
    guchar bytes[1024 * TN_ROW_BYTES];
} batch;

static bool flush(batch *b, tfdsname_error **error)
{
    for (size_t done = 0; done < b->length;) {
        ssize_t wrote =
            pwrite(b->draft->fd, b->bytes + done, b->length - done, (off_t)(b->place + done));
        if (wrote < 0 && errno != EINTR)
            return tn_fail_errno(error, "write", b->draft->destination);
        done += (size_t)MAX(wrote, 0);
    }
    b->place += b->length;
    b->length = 0;
    return true;
}

static guchar *room_for(batch *b, size_t length, tfdsname_error **error)
{
    if (b->length + length > sizeof b->bytes && !flush(b, error))
        return NULL;
    b->length += length;
    return b->bytes + b->length - length;
}

static bool add_entry(batch *b, uint64_t number, tn_span span, tfdsname_error **error)
{
    guchar *to = room_for(b, TN_ENTRY_BYTES, error);
    if (to)
        tn_put_entry(to, b->draft->head.fingerprint, number, span);
    return to != NULL;
}

bool tn_draft_begin(tn_offsets_draft *draft, const char *destination, uint64_t shape,
                    const tn_offsets_row *rows, uint64_t count, uint64_t entries,
                    tfdsname_error **error)
{
    *draft = (tn_offsets_draft){.destination = destination,
                                .head = {.version = TN_OFFSETS_VERSION,
                                         .fingerprint = shape,
                                         .shape = shape,
                                         .rows = count,
                                         .entries = entries}};
    for (uint64_t i = 0; i < count; i++)
        draft->head.fingerprint = tn_offsets_fingerprint(draft->head.fingerprint, rows[i]);
    g_autofree char *dir = tn_path_parent(destination);
    g_autofree char *path = tn_path_join(dir, TN_DRAFT_PREFIX "XXXXXX");
    if ((draft->fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666)) < 0)
        return tn_fail_errno(error, "write", destination);
    draft->path = g_steal_pointer(&path);
    batch b = {.draft = draft, .length = TN_HEAD_BYTES};
    tn_put_head(b.bytes, &draft->head);
    for (uint64_t i = 0; i < count; i++) {
        guchar *to = room_for(&b, TN_ROW_BYTES, error);
        if (!to)
            return false;
        tn_put_row(to, draft->head.fingerprint, i, rows[i]);
    }
    return flush(&b, error);
}

void tn_draft_clear(tn_offsets_draft *draft)
{
    if (draft->path && draft->fd >= 0)
        close(draft->fd);
    if (draft->path)
        tn_remove_file(draft->path, NULL);
    g_clear_pointer(&draft->path, g_free);
}

/* Adds the bytes up to `end` to one checksum, or to two. */
static bool sum_up_to(tn_stream *stream, uint64_t end, uint32_t *whole, uint32_t *part)
{
    const guchar *bytes;
    for (size_t shown; stream->offset < end && (shown = tn_peek(stream, 1, &bytes));) {
        shown = (size_t)MIN(shown, end - stream->offset);
        *whole = tn_crc32c(*whole, bytes, shown);
        if (part)
            *part = tn_crc32c(*part, bytes, shown);
        tn_take(stream, shown);
    }
    return stream->offset == end;
}

static bool fail_changed(const char *path, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_IO, "%s has changed since its checksum was taken", path);
    return tn_hint(error, "restore it, or let its writer finish and run {index offsets, in short}");
}

/* A container looks past an example to find its end, and may go back. So a second stream follows
 * it, and sums each byte once. */
bool tn_draft_scan(const tn_offsets_draft *draft, const tn_offsets_row *row,
                   const tn_scanned *shard, const tn_store *store, tn_watch *watch,
                   tfdsname_error **error)
{
    g_auto(tn_stream) leader;
    g_auto(tn_stream) follower;
    tn_watch uncounted = {.stop = watch->stop};
    tn_stream_open(&leader, store, shard->path, row->size, &uncounted);
    tn_stream_open(&follower, store, shard->path, row->size, watch);
    batch b = {.draft = draft, .place = tn_entry_place(&draft->head, row->first)};
    uint32_t crc = 0;
    uint64_t found = 0;
    for (; found <= shard->examples; found++) {
        tn_verdict verdict = shard->container->next(&leader, NULL);
        tn_span span = {.end = leader.offset};
        if (verdict.is != TN_WHOLE || !verdict.examples ||
            !sum_up_to(&follower, span.end, &crc, &span.crc))
            break;
        if (found < shard->examples && !add_entry(&b, row->first + found, span, error))
            return false;
    }
    bool is_same = sum_up_to(&follower, row->size, &crc, NULL) && crc == shard->crc;
    if (leader.error || follower.error)
        return tn_pass(error, leader.error ? &leader.error : &follower.error);
    if (!is_same)
        return fail_changed(shard->path, error);
    if (found != shard->examples)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "%s should have %" PRIu64 " examples, but reading it gives %s", shard->path,
                       shard->examples, found < shard->examples ? "fewer" : "more");
    return flush(&b, error);
}

bool tn_draft_copy(const tn_offsets_draft *draft, const tn_offsets_row *row, uint64_t examples,
                   tn_offsets_file *old, const tn_offsets_row *old_row, tfdsname_error **error)
{
    batch b = {.draft = draft, .place = tn_entry_place(&draft->head, row->first)};
    for (uint64_t i = 0; i < examples; i++) {
        tn_span span;
        if (!tn_offsets_file_span(old, old_row, i, &span, error) ||
            !add_entry(&b, row->first + i, span, error))
            return false;
    }
    return flush(&b, error);
}

bool tn_draft_finish(tn_offsets_draft *draft, tfdsname_error **error)
{
    if (fsync(draft->fd) != 0)
        return tn_fail_errno(error, "write", draft->destination);
    int fd = draft->fd;
    draft->fd = -1;
    return close(fd) == 0 || tn_fail_errno(error, "write", draft->destination);
}

bool tn_draft_publish(tn_offsets_draft *draft, tfdsname_error **error)
{
    if (!tn_replace(draft->path, draft->destination, error))
        return false;
    g_clear_pointer(&draft->path, g_free);
    g_autofree char *dir = tn_path_parent(draft->destination);
    return tn_sync_dir(dir, error);
}

bool tn_crc32c_of_file(const tn_store *store, const char *path, uint64_t size, uint32_t *crc,
                       tfdsname_error **error)
{
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, size, NULL);
    *crc = 0;
    return sum_up_to(&stream, size, crc, NULL) ||
           (stream.error ? tn_pass(error, &stream.error)
                         : tn_fail(error, TFDSNAME_ERROR_IO, "can't read %s: it shrank", path));
}
