#include "check/reading.h"

#include "base/text.h"

bool tn_read_more(tn_reading *scan, size_t keep)
{
    memmove(scan->buffer, scan->buffer + scan->filled - keep, keep);
    scan->filled = keep;
    if (scan->error || atomic_load(&scan->shared->stop))
        return false;
    /* Where only the start matters, as it does for most formats, little is read at first. */
    size_t room = scan->total || scan->file->format == TN_TFRECORD ? TN_READ_BUFFER - keep : 4096;
    int64_t got = tn_reader_read(&scan->reader, scan->buffer + keep, room, &scan->error);
    if (got <= 0)
        return false;
    scan->filled += (size_t)got;
    scan->total += (uint64_t)got;
    atomic_fetch_add(&scan->shared->bytes_done, (uint64_t)got);
    return true;
}

static tn_finding *examine(tn_reading *scan)
{
    const tn_file *file = scan->file;
    if (file->size <= TN_LFS_POINTER_MAX &&
        tn_is_lfs_pointer((const char *)scan->buffer, scan->filled))
        return tn_finding_new(TN_ERROR, "lfs-pointer", file->path,
                              "it is a Git LFS pointer, not the data; run git lfs pull");
    if (!scan->shared->deep)
        return NULL;
    return file->format == TN_TFRECORD || file->format == TN_UNKNOWN_FORMAT ? tn_read_tfrecord(scan)
                                                                            : tn_read_marks(scan);
}

void tn_read_file(tn_readers *shared, tn_file *file, unsigned char *buffer)
{
    tn_reading scan = {.shared = shared, .file = file, .buffer = buffer};
    if (tn_reader_open(&scan.reader, shared->store, file->path, file->size, 0, &scan.error)) {
        tn_read_more(&scan, 0);
        file->finding = examine(&scan);
        tn_reader_close(&scan.reader);
    }
    if (scan.error) {
        tn_finding_free(file->finding);
        file->finding = tn_finding_unreadable(file->path, scan.error);
        file->depth = TN_BY_SIZE;
    }
    atomic_fetch_add(&shared->bytes_done, file->size - MIN(scan.total, file->size));
}
