/* One open shard, of any format: go to example I, then read on. */
#ifndef TN_READ_CURSOR_H
#define TN_READ_CURSOR_H

#include "container/container.h"
#include "offsets/offsets.h"
#include "plan/plan.h"
#include "stream/digest.h"

/* What the cursors of one dataset share. */
typedef struct {
    const tfdsname_dataset *dataset;
    tn_store *store;
    tn_watch *watch;
    tn_namer namer;
    tn_offsets *offsets; /* NULL until they are needed */
    tn_growing fetched;  /* stored bytes that did not fit a window */
} tn_supply;

/* It borrows all three. `watch` may be NULL. */
static inline tn_supply tn_supply_of(const tfdsname_dataset *dataset, tn_store *store,
                                     tn_watch *watch)
{
    return (tn_supply){dataset, store, watch, {dataset, dataset->file_format}};
}

void tn_supply_clear(tn_supply *supply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_supply, tn_supply_clear)

/* What scans have learnt of a file: where each `stride`th example starts, after the first. */
typedef struct {
    uint64_t stride;   /* or 0, to learn nothing */
    uint64_t size;     /* of the file that was scanned */
    tn_growing starts; /* of uint64_t */
} tn_marks;

/* A file whose blocks' checksums are in a supply's offsets. */
typedef struct {
    tn_supply *supply;
    tn_shard_file file;
} tn_summed_file;

typedef struct {
    tn_supply *supply;
    const tn_split *split;
    uint64_t shard;
    tn_marks *marks;
    char *path, *companion;
    const tn_container *container; /* NULL for bare tokens */
    enum { TN_BY_SCAN, TN_BY_OFFSETS, TN_BY_TABLE } finds;
    tn_stream stream;
    tn_table table;
    tn_table documents; /* the file's own table, if it is read as tokens and that has the borders */
    tn_heading heading;
    uint64_t record;    /* the one that is being read, or the next */
    bool has_ended;     /* a scan has found the end of a file that is not counted */
    const char *digest; /* that the file must have, if it is being verified */
    tn_digests *digests;
    tn_summed_file summed, summed_companion;
    bool is_too_large; /* to be held in memory, as a try has shown */
} tn_cursor;

bool tn_is_readable(const tfdsname_dataset *dataset, const tn_split *split);

/* The path at which a plan's row is opened, whatever the plan shows. */
char *tn_row_path(const tfdsname_plan *plan, size_t row);

/* Fails with ARGUMENT unless cursors can read a plan's files. */
bool tn_require_readable(const tfdsname_plan *plan, tfdsname_error **error);

/* How much of a file the caller expects to read, which decides if its digest is worth verifying. */
typedef enum { TN_SOME_OF_IT, TN_TO_ITS_END, TN_ALL_OF_IT } tn_extent;

/* Every failure names the file and the record, and then the cursor can only be freed. */

/* `record` is the first that is wanted. */
tn_cursor *tn_cursor_open(tn_supply *supply, const tn_split *split, uint64_t shard, uint64_t record,
                          tn_extent extent, tn_marks *marks, tfdsname_error **error);
void tn_cursor_free(tn_cursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_cursor, tn_cursor_free)

/* The open companion of its file, or NULL. */
static inline const tn_stream *tn_cursor_companion(const tn_cursor *cursor)
{
    return cursor->table.index ? cursor->table.index : cursor->documents.index;
}

/* Its memory, apart from what a decoder or a store holds. */
size_t tn_cursor_buffers(const tn_cursor *cursor);

/* The example lasts until any cursor of the supply reads again, or this one is freed. In a split
 * that is not counted, reading the record after the last sets `has_ended`, and gives none. */
bool tn_cursor_read(tn_cursor *cursor, uint64_t record, tn_example *example,
                    tfdsname_error **error);

/* Verifies the file's count and checksums, once its last example has been read. */
bool tn_cursor_finish(tn_cursor *cursor, tfdsname_error **error);

/* Gives up on the digest, so that moving about need not read what lies between. */
void tn_cursor_drop_digest(tn_cursor *cursor);

/* If reading `record` next would start a compressed file over, tries to hold its content in `most`
 * bytes instead. Gives whether it now does. */
bool tn_cursor_hold(tn_cursor *cursor, uint64_t record, size_t most);

/* After a read, takes up to `most` more examples at once, if they are at hand and stored just as
 * they are written. Returns how many there are at `*bytes`. */
uint64_t tn_cursor_take_verbatim(tn_cursor *cursor, uint64_t most, const guchar **bytes,
                                 size_t *length);

/* The rest is for opening.c, which has tn_cursor_open(). */

/* What the dataset's offsets have for one of the shard's files. */
bool tn_cursor_cover(tn_cursor *cursor, tn_shard_file file, tn_coverage *coverage,
                     tfdsname_error **error);

/* Fails if such a file was indexed with another size. */
bool tn_cursor_require_size(tn_cursor *cursor, tn_coverage coverage, const char *path,
                            uint64_t size, tfdsname_error **error);

/* For a stream to verify such a file with. */
tn_sums tn_sums_of(tn_summed_file *summed);

/* These give false. A verdict that is unverified and has no `what` stands for too many bytes. */
bool tn_cursor_fail(const tn_cursor *cursor, tfdsname_code code, const char *what,
                    tfdsname_error **error);
bool tn_cursor_fail_for(const tn_cursor *cursor, const tfdsname_error *cause,
                        tfdsname_error **error);
bool tn_cursor_fail_as(const tn_cursor *cursor, tn_verdict verdict, tfdsname_error **error);

#endif
