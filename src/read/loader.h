/* Files and rows that come from the caller's loader. */
#ifndef TN_READ_LOADER_H
#define TN_READ_LOADER_H

#include <stdatomic.h>

#include "plan/plan.h"

/* Consecutive rows of one file. They are reference counted, as they pass among threads. */
typedef struct {
    const tn_loader *loader;
    void *handle;
    uint64_t first, count;
    uint64_t bytes;
    atomic_uint_least64_t *held; /* a total that has those bytes until they are freed, or NULL */
    atomic_uint references;      /* not GLib's count, which ThreadSanitizer can't see */
} tn_rows;

static inline tn_rows *tn_rows_ref(tn_rows *rows)
{
    atomic_fetch_add_explicit(&rows->references, 1, memory_order_relaxed);
    return rows;
}

void tn_rows_unref(void *rows); /* which may be NULL */

/* All zeros is closed. */
typedef struct {
    const tn_loader *loader;
    void *handle;
    bool can_seek;
    uint64_t file_bytes, row_bytes;
    tn_rows *rows; /* the latest, or NULL */
} tn_loaded_file;

/* Whether a plan's row is one for the loader. */
bool tn_is_for_loader(const tn_loader *loader, const tfdsname_plan *plan, size_t row);

/* Fails with ARGUMENT unless cursors or the loader can read a plan's files. */
bool tn_require_reading(const tn_loader *loader, const tfdsname_plan *plan, tfdsname_error **error);

/* The loader must outlive the file and its rows. */
bool tn_loaded_open(tn_loaded_file *file, const tn_loader *loader, const tfdsname_plan *plan,
                    size_t source, size_t row, tfdsname_error **error);
void tn_loaded_close(tn_loaded_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_loaded_file, tn_loaded_close)

/* Makes the file's `rows` have the one of that number. It loads none from `end` on. */
bool tn_loaded_reach(tn_loaded_file *file, uint64_t number, uint64_t end, tfdsname_error **error);

#endif
