#include "offsets/file.h"

#include "base/error.h"
#include "base/path.h"
#include "stream/blocks.h"

/* In a store a request costs far more than its bytes. */
enum { PAGE_ON_DISK = 4096, PAGE_IN_STORE = 256 * 1024, CACHED_OF_EACH = 8 << 20 };

struct tn_page {
    uint64_t number; /* or TFDSNAME_UNKNOWN */
    guchar bytes[];
};

bool tn_offsets_file_fail(const tn_offsets_file *file, const char *what, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_METADATA, "%s %s", file->path, what);
    return tn_hint(error, "restore it, or run {index update}");
}

static bool fail_damaged(const tn_offsets_file *file, tfdsname_error **error)
{
    return tn_offsets_file_fail(file, "is damaged", error);
}

static bool fail_cut(const tn_offsets_file *file, tfdsname_error **error)
{
    return tn_offsets_file_fail(file, "is cut short", error);
}

static const guchar *page_at(tn_offsets_file *file, uint64_t number, tfdsname_error **error)
{
    uint64_t start = number * file->page_bytes;
    bool has_rows = start < tn_row_place(&file->head, file->head.rows);
    struct tn_page **slot = &file->pages[(has_rows ? 0 : file->slots) + number % file->slots];
    if (*slot && (*slot)->number == number)
        return (*slot)->bytes;
    *slot = *slot ? *slot : g_malloc(sizeof **slot + file->page_bytes);
    (*slot)->number = TFDSNAME_UNKNOWN;
    size_t wanted = (size_t)MIN(file->page_bytes, file->reader.size - start);
    tn_reader_seek(&file->reader, start);
    int64_t got = tn_reader_read(&file->reader, (*slot)->bytes, wanted, error);
    /* That ends a store's request, which must not stay open across a pause or a fork. */
    tn_reader_seek(&file->reader, 0);
    if (got < 0 || ((size_t)got < wanted && !fail_cut(file, error)))
        return NULL;
    (*slot)->number = number;
    return (*slot)->bytes;
}

/* The bytes must lie within the size that the file was opened with. */
static bool fetch(tn_offsets_file *file, uint64_t at, guchar *to, size_t length,
                  tfdsname_error **error)
{
    for (size_t done = 0, step; done < length; done += step) {
        const guchar *page = page_at(file, (at + done) / file->page_bytes, error);
        if (!page)
            return false;
        size_t skipped = (size_t)((at + done) % file->page_bytes);
        step = MIN(length - done, file->page_bytes - skipped);
        memcpy(to + done, page + skipped, step);
    }
    return true;
}

static bool read_head(tn_offsets_file *file, tfdsname_error **error)
{
    guchar bytes[TN_HEAD_BYTES];
    if (file->reader.size < sizeof bytes)
        return fail_cut(file, error);
    if (!fetch(file, 0, bytes, sizeof bytes, error))
        return false;
    if (!tn_get_head(bytes, &file->head)) {
        if (file->head.version <= TN_OFFSETS_VERSION)
            return fail_damaged(file, error);
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "%s has the format version %" PRIu32 ", and this release reads up to version %d",
                file->path, file->head.version, TN_OFFSETS_VERSION);
        return tn_hint(error, "upgrade tfdsname, or run {index update}");
    }
    uint64_t size = tn_sum_place(&file->head, file->head.sums);
    if (file->reader.size < size)
        return fail_cut(file, error);
    return file->reader.size == size || fail_damaged(file, error);
}

bool tn_offsets_file_require_current(const tn_offsets_file *file, const tn_offsets_record *record,
                                     tfdsname_error **error)
{
    return (file->head.fingerprint == record->fingerprint &&
            file->reader.size == record->form.bytes) ||
           tn_offsets_file_fail(file, "is stale: it was written with another index", error);
}

bool tn_offsets_file_open(tn_offsets_file *file, tn_store *store, const tn_offsets_record *record,
                          tfdsname_error **error)
{
    size_t page_bytes = tn_scheme_length(record->form.path) ? PAGE_IN_STORE : PAGE_ON_DISK;
    *file = (tn_offsets_file){.path = g_strdup(record->form.path),
                              .reader.fd = -1,
                              .page_bytes = page_bytes,
                              .slots = CACHED_OF_EACH / page_bytes};
    file->pages = g_new0(struct tn_page *, 2 * file->slots);
    tn_entry entry;
    if (!tn_store_stat(store, file->path, &entry, error))
        return false;
    if (entry.kind == TN_ABSENT)
        return tn_offsets_file_fail(file, "is missing, though the index records it", error);
    if (entry.kind == TN_DIR)
        return tn_offsets_file_fail(file, "is a directory", error);
    return tn_reader_open(&file->reader, store, file->path, entry.size, error) &&
           read_head(file, error);
}

void tn_offsets_file_close(tn_offsets_file *file)
{
    if (!file->path)
        return;
    tn_reader_close(&file->reader);
    for (size_t i = 0; i < 2 * file->slots; i++)
        g_free(file->pages[i]);
    g_free(file->pages);
    g_clear_pointer(&file->by_key, g_hash_table_unref);
    g_free(file->path);
    *file = (tn_offsets_file){0};
}

bool tn_offsets_file_row(tn_offsets_file *file, uint64_t number, tn_offsets_row *row,
                         tfdsname_error **error)
{
    guchar bytes[TN_ROW_BYTES];
    if (number >= file->head.rows)
        return fail_damaged(file, error);
    return fetch(file, tn_row_place(&file->head, number), bytes, tn_row_bytes(&file->head),
                 error) &&
           (tn_get_row(bytes, &file->head, number, row) || fail_damaged(file, error));
}

bool tn_offsets_file_load_rows(tn_offsets_file *file, tfdsname_error **error)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (uint64_t i = 0; i < file->head.rows; i++) {
        g_autofree tn_offsets_row *row = g_new(tn_offsets_row, 1);
        if (!tn_offsets_file_row(file, i, row, error))
            return false;
        uint64_t *key = &row->key;
        g_hash_table_replace(rows, key, g_steal_pointer(&row));
    }
    file->by_key = g_steal_pointer(&rows);
    return true;
}

bool tn_offsets_file_search(tn_offsets_file *file, uint64_t key, const tn_offsets_row **row,
                            tfdsname_error **error)
{
    if (!file->by_key && !tn_offsets_file_load_rows(file, error))
        return false;
    *row = g_hash_table_lookup(file->by_key, &key);
    return true;
}

bool tn_offsets_file_sums(tn_offsets_file *file, const tn_offsets_row *row, uint64_t first,
                          size_t count, uint32_t *sums, tfdsname_error **error)
{
    if (row->sums + first + count > file->head.sums)
        return fail_damaged(file, error);
    if (!fetch(file, tn_sum_place(&file->head, row->sums + first), (guchar *)sums,
               count * TN_SUM_BYTES, error))
        return false;
    for (size_t i = 0; i < count; i++)
        sums[i] = GUINT32_FROM_LE(sums[i]);
    return true;
}

bool tn_offsets_file_require_sound_sums(tn_offsets_file *file, const tn_offsets_row *row,
                                        tfdsname_error **error)
{
    uint64_t blocks = tn_block_count(row->size);
    uint32_t seal = 0;
    if (!tn_offsets_file_sums(file, row, blocks, 1, &seal, error))
        return false;
    uint32_t crc = 0;
    guchar bytes[PAGE_ON_DISK];
    for (uint64_t done = 0, step; done < blocks * TN_SUM_BYTES; done += step) {
        step = MIN(blocks * TN_SUM_BYTES - done, sizeof bytes);
        if (!fetch(file, tn_sum_place(&file->head, row->sums) + done, bytes, (size_t)step, error))
            return false;
        crc = tn_crc32c(crc, bytes, (size_t)step);
    }
    return crc == seal || fail_damaged(file, error);
}

static bool read_entry(tn_offsets_file *file, uint64_t number, tn_span *span,
                       tfdsname_error **error)
{
    guchar bytes[TN_ENTRY_BYTES];
    return fetch(file, tn_entry_place(&file->head, number), bytes, sizeof bytes, error) &&
           (tn_get_entry(bytes, file->head.fingerprint, number, span) || fail_damaged(file, error));
}

bool tn_offsets_file_span(tn_offsets_file *file, const tn_offsets_row *row, uint64_t example,
                          tn_span *span, tfdsname_error **error)
{
    if (row->first >= file->head.entries || example >= file->head.entries - row->first)
        return fail_damaged(file, error);
    tn_span before = {0};
    if ((example && !read_entry(file, row->first + example - 1, &before, error)) ||
        !read_entry(file, row->first + example, span, error))
        return false;
    span->start = before.end;
    return (span->start < span->end && span->end <= row->size) || fail_damaged(file, error);
}
