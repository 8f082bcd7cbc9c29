#include "offsets/reseal.h"

#include "base/error.h"
#include "storage/change.h"

/* Each write is synced, so a batch is large. */
enum { ENTRIES_IN_BATCH = 1 << 20 };

typedef struct {
    const char *path;
    tn_reader reader;
    tn_offsets_head old_head;
    tn_offsets_head new_head;
    int fd;
    uint32_t crc; /* of the output so far */
} resealer;

static bool fail_damaged(const char *path, tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is damaged", path);
}

static bool read_exactly(resealer *r, guchar *to, size_t length, tfdsname_error **error)
{
    int64_t got = tn_reader_read(&r->reader, to, length, error);
    return got >= 0 && ((size_t)got == length || fail_damaged(r->path, error));
}

static bool output(resealer *r, const guchar *bytes, size_t length, tfdsname_error **error)
{
    g_autoptr(GBytes) batch = g_bytes_new_static(bytes, length);
    r->crc = tn_crc32c(r->crc, bytes, length);
    return r->fd < 0 || tn_write(r->fd, r->path, batch, error);
}

static bool read_head(resealer *r, tn_store *store, tfdsname_error **error)
{
    tn_entry entry;
    guchar bytes[TN_HEAD_BYTES];
    if (!tn_store_stat(store, r->path, &entry, error))
        return false;
    if (entry.kind != TN_FILE)
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is missing", r->path);
    if (!tn_reader_open(&r->reader, store, r->path, entry.size, error) ||
        !read_exactly(r, bytes, sizeof bytes, error))
        return false;
    if (!tn_get_head(bytes, &r->old_head) ||
        entry.size != tn_sum_place(&r->old_head, r->old_head.sums))
        return fail_damaged(r->path, error);
    tn_reader_seek(&r->reader, tn_row_place(&r->old_head, 0));
    return true;
}

static bool reseal_head_and_rows(resealer *r, const tn_offsets_names *names, tfdsname_error **error)
{
    guint count = names->keys->len;
    if (r->old_head.rows != count)
        return fail_damaged(r->path, error);
    const tn_offsets_head *old = &r->old_head;
    g_autofree guchar *bytes = g_malloc(tn_row_place(old, count));
    g_autofree tn_offsets_row *rows = g_new(tn_offsets_row, count);
    if (!read_exactly(r, bytes + tn_row_place(old, 0), count * tn_row_bytes(old), error))
        return false;
    for (guint i = 0; i < count; i++) {
        if (!tn_get_row(bytes + tn_row_place(old, i), old, i, &rows[i]))
            return fail_damaged(r->path, error);
        rows[i].key = g_array_index(names->keys, uint64_t, i);
    }
    r->new_head = *old;
    r->new_head.shape = names->shape;
    r->new_head.fingerprint = tn_offsets_fingerprint(&r->new_head, rows);
    tn_put_head(bytes, &r->new_head);
    for (guint i = 0; i < count; i++)
        tn_put_row(bytes + tn_row_place(old, i), &r->new_head, i, rows[i]);
    return output(r, bytes, tn_row_place(old, count), error);
}

static bool reseal_entries(resealer *r, tfdsname_error **error)
{
    uint64_t total = r->old_head.entries;
    g_autofree guchar *bytes = g_malloc_n(MIN(total, ENTRIES_IN_BATCH), TN_ENTRY_BYTES);
    for (uint64_t first = 0; first < total; first += ENTRIES_IN_BATCH) {
        size_t count = (size_t)MIN(total - first, ENTRIES_IN_BATCH);
        if (!read_exactly(r, bytes, count * TN_ENTRY_BYTES, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            guchar *entry = bytes + i * TN_ENTRY_BYTES;
            tn_span span = {0};
            if (!tn_get_entry(entry, r->old_head.fingerprint, first + i, &span))
                return fail_damaged(r->path, error);
            tn_put_entry(entry, r->new_head.fingerprint, first + i, span);
        }
        if (!output(r, bytes, count * TN_ENTRY_BYTES, error))
            return false;
    }
    return true;
}

/* They owe nothing to names, and keep their own seals. */
static bool copy_sums(resealer *r, tfdsname_error **error)
{
    uint64_t left = r->old_head.sums;
    g_autofree guchar *bytes = g_malloc_n(MIN(left, ENTRIES_IN_BATCH), TN_SUM_BYTES);
    for (size_t count; (count = (size_t)MIN(left, ENTRIES_IN_BATCH)); left -= count) {
        if (!read_exactly(r, bytes, count * TN_SUM_BYTES, error) ||
            !output(r, bytes, count * TN_SUM_BYTES, error))
            return false;
    }
    return true;
}

bool tn_read_offsets_head(tn_store *store, const char *path, tn_offsets_head *head,
                          tfdsname_error **error)
{
    resealer r = {.path = path, .reader.fd = -1};
    bool is_read = read_head(&r, store, error);
    tn_reader_close(&r.reader);
    *head = r.old_head;
    return is_read;
}

bool tn_reseal_offsets(tn_store *store, const char *path, const tn_offsets_names *names, int fd,
                       tn_resealed *result, tfdsname_error **error)
{
    resealer r = {.path = path, .reader.fd = -1, .fd = fd};
    bool is_done = read_head(&r, store, error) && reseal_head_and_rows(&r, names, error) &&
                   reseal_entries(&r, error) && copy_sums(&r, error);
    tn_reader_close(&r.reader);
    *result = (tn_resealed){.fingerprint = r.new_head.fingerprint, .crc = r.crc};
    return is_done;
}
