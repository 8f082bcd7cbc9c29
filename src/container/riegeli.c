/* The marks at the two ends of Parquet, Riegeli and ArrayRecord files. */
#include "base/number.h"
#include "check/reading.h"

enum { PARQUET_MARK = 4, PARQUET_TAIL = 8, ARRAY_RECORD_BLOCK = 64 * 1024 };

static const char riegeli_start[] = "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f";
static const char array_record_end[] = "\xde\xc0\xeb\xfe\x84\xce\xc3\xc9\x71";

static tn_finding *damage(const tn_reading *scan, const char *kind, uint64_t offset,
                          const char *what)
{
    return tn_finding_new(TN_ERROR, kind, scan->file->path,
                          "%s, at byte %" PRIu64 "; fetch it again", what, offset);
}

static bool starts_with(const tn_reading *scan, const char *mark)
{
    return memcmp(scan->buffer, mark, MIN(scan->filled, strlen(mark))) == 0;
}

/* Puts the last `size` bytes of the file in the buffer. */
static bool read_tail(tn_reading *scan, size_t size)
{
    const tn_file *file = scan->file;
    tn_reader_close(&scan->reader);
    return file->size >= size && !scan->error &&
           tn_reader_open(&scan->reader, scan->shared->store, file->path, file->size,
                          file->size - size, &scan->error) &&
           tn_reader_read(&scan->reader, scan->buffer, size, &scan->error) == (int64_t)size;
}

static tn_finding *read_parquet(tn_reading *scan)
{
    uint64_t size = scan->file->size;
    const char *mark = starts_with(scan, "PARE") ? "PARE" : "PAR1"; /* the first is encrypted */
    if (!starts_with(scan, mark))
        return damage(scan, "corrupt", 0, "it does not start with Parquet's mark");
    if (size < PARQUET_MARK + PARQUET_TAIL || !read_tail(scan, PARQUET_TAIL) ||
        memcmp(scan->buffer + PARQUET_MARK, mark, PARQUET_MARK) != 0)
        return damage(scan, "truncated", size, "it ends without Parquet's closing mark");
    uint32_t footer;
    memcpy(&footer, scan->buffer, sizeof footer);
    if (GUINT32_FROM_LE(footer) > size - PARQUET_MARK - PARQUET_TAIL)
        return damage(scan, "corrupt", size - PARQUET_TAIL,
                      "the length of its footer does not fit the file");
    return NULL;
}

tn_finding *tn_read_marks(tn_reading *scan)
{
    uint64_t size = scan->file->size;
    scan->file->depth = TN_BY_MARKS;
    if (scan->file->format == TN_PARQUET)
        return read_parquet(scan);
    if (!starts_with(scan, riegeli_start))
        return damage(scan, "corrupt", 0,
                      "it does not start with the mark of Riegeli and ArrayRecord");
    if (scan->filled < strlen(riegeli_start))
        return damage(scan, "truncated", size, "it ends inside its opening mark");
    if (scan->file->format == TN_RIEGELI)
        return NULL;
    if (size % ARRAY_RECORD_BLOCK)
        return damage(scan, "truncated", size, "it ends inside a block of 64 KiB");
    if (!read_tail(scan, ARRAY_RECORD_BLOCK) ||
        !memmem(scan->buffer, ARRAY_RECORD_BLOCK, array_record_end, strlen(array_record_end)))
        return damage(scan, "truncated", size, "it ends without ArrayRecord's closing mark");
    return NULL;
}
