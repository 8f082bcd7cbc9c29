/* One thread's open file of a mix's source, whether a cursor or the caller's loader reads it. */
#ifndef TN_MIX_SOURCE_FILE_H
#define TN_MIX_SOURCE_FILE_H

#include "mix/needs.h"
#include "read/cursor.h"
#include "read/scheduler.h"

/* What the threads of one reader share. */
typedef struct {
    tfdsname_walk *walk; /* they use only what its steps don't change */
    const tn_loader *loader;
    tn_allotment allotted;
    atomic_uint_least64_t held; /* bytes of pieces */
} tn_fetching;

/* What one thread's files of one source share. */
typedef struct {
    tn_fetching *all;
    size_t number;
    const tfdsname_plan *plan;
    tn_output *output;
    tn_supply supply;
    GHashTable *marks;  /* by row */
    tn_example example; /* the one that a cursor has just read */
} tn_source_reader;

tn_source_reader tn_source_reader_of(tn_fetching *all, size_t source, tn_output *output,
                                     tn_store *store, tn_watch *watch);
void tn_source_reader_clear(tn_source_reader *source);

/* Frees the buffers that a large example has left behind. */
void tn_source_reader_trim(tn_source_reader *source);

/* All zeros is closed. */
typedef struct {
    uint32_t row;
    uint64_t next;     /* the example after those that were read last */
    tn_cursor *cursor; /* or NULL */
    tn_loaded_file loaded;
} tn_source_file;

static inline bool tn_source_file_is_open(const tn_source_file *file)
{
    return file->cursor || file->loaded.handle;
}

static inline bool tn_source_file_can_seek(const tn_source_file *file)
{
    return file->cursor ? !file->cursor->stream.codec : file->loaded.can_seek;
}

void tn_source_file_close(tn_source_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_source_file, tn_source_file_close)

/* After a failure of any of these, the file is closed. */

/* Makes it a file from which the draw's example can be read, unless it is one. */
bool tn_source_file_open(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                         tfdsname_error **error);

/* Reads the draw's example into the source's own, or into the loaded rows. Those may go on to the
 * end of the draw's piece. */
bool tn_source_file_read(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                         tfdsname_error **error);

/* Closes it after its row's last example, and verifies it after its own. */
bool tn_source_file_leave(const tn_source_reader *source, tn_source_file *file,
                          tfdsname_error **error);

/* Reads the draw's example, puts it out, and leaves. */
bool tn_source_file_put(tn_source_reader *source, tn_source_file *file, const tn_draw *draw,
                        tfdsname_error **error);

/* The mean size of an open file's examples, as far as that is known without reading them. */
uint64_t tn_source_file_mean(const tn_source_file *file);

#endif
