#include "read/loader.h"

#include "base/error.h"
#include "read/cursor.h"

/* What the library itself takes for a handle of rows. */
enum { ROWS_COST = 96 };

static void rows_clear(const tn_rows *rows)
{
    rows->loader->free_rows(rows->loader->data, rows->handle);
    if (rows->held)
        *rows->held -= rows->bytes;
}

void tn_rows_unref(void *rows)
{
    if (!rows || --((tn_rows *)rows)->references)
        return;
    rows_clear(rows);
    g_free(rows);
}

bool tn_is_for_loader(const tn_loader *loader, const tfdsname_plan *plan, size_t row)
{
    return loader->open &&
           !tn_is_readable(plan->dataset, &plan->dataset->splits[plan->rows[row].split]);
}

bool tn_require_reading(const tn_loader *loader, const tfdsname_plan *plan, tfdsname_error **error)
{
    return loader->open || tn_require_readable(plan, error);
}

static bool fail_as(tfdsname_error **cause, tfdsname_error **error)
{
    return *cause ? tn_pass(error, cause)
                  : tn_fail(error, TFDSNAME_ERROR_IO, "the loader failed, and gave no reason");
}

bool tn_loaded_open(tn_loaded_file *file, const tn_loader *loader, const tfdsname_plan *plan,
                    size_t source, size_t row, tfdsname_error **error)
{
    g_autofree char *path = tn_row_path(plan, row);
    g_autoptr(tfdsname_error) cause = NULL;
    *file = (tn_loaded_file){loader};
    file->handle = loader->open(loader->data, path, source, row, &file->can_seek, &file->file_bytes,
                                &file->row_bytes, &cause);
    return file->handle || fail_as(&cause, error);
}

void tn_loaded_close(tn_loaded_file *file)
{
    tn_rows_unref(file->rows);
    if (file->handle)
        file->loader->close(file->loader->data, file->handle);
    *file = (tn_loaded_file){0};
}

bool tn_loaded_reach(tn_loaded_file *file, uint64_t number, uint64_t end, tfdsname_error **error)
{
    if (file->rows && number >= file->rows->first && number - file->rows->first < file->rows->count)
        return true;
    g_clear_pointer(&file->rows, tn_rows_unref);
    g_autoptr(tfdsname_error) cause = NULL;
    tn_rows rows = {file->loader, .first = number, .count = end - number, .references = 1};
    rows.handle = file->loader->load(file->loader->data, file->handle, number, &rows.count,
                                     &rows.bytes, &cause);
    if (!rows.handle)
        return fail_as(&cause, error);
    if (!rows.count || rows.count > end - number) {
        rows_clear(&rows);
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "the loader gave %" PRIu64 " rows, but was asked for 1 to %" PRIu64,
                       rows.count, end - number);
    }
    rows.bytes += ROWS_COST;
    file->rows = g_new(tn_rows, 1);
    *file->rows = rows;
    return true;
}
