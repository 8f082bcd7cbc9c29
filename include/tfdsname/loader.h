/* Your own way to load the rows of formats that a reader can't read, such as Parquet and Arrow. The
 * reader then plans, reads ahead and keeps to its memory as for any other format. Since 0.4. */
#ifndef TFDSNAME_LOADER_H
#define TFDSNAME_LOADER_H

#include <tfdsname/reader.h>

TFDSNAME_BEGIN_DECLS

/* Each callback gets the `data` of tfdsname_options_set_loader(). One that fails gives NULL, and
 * stores a tfdsname_error_new() in `error`, which is never NULL. The reader fails with that error,
 * once it gets to a row that needed the call.
 * Several threads call them at once, but each file stays on one. Any thread may free rows. */

/* Opens the file of a plan's `row`. In a mix, that is the plan of `source`; otherwise `source` is
 * 0. It may set three facts, which start as false and 0: whether any row can be loaded without
 * those before it, about how much memory the open file holds, and the size of a typical loaded row.
 * A mix keeps a file open for each lane, so hold no descriptor between calls if you can. */
typedef void *tfdsname_loader_open_fn(void *data, const char *path, size_t source, size_t row,
                                      bool *can_seek, uint64_t *file_bytes, uint64_t *row_bytes,
                                      tfdsname_error **error);

/* Loads from 1 to `*count` rows, from the file's row `first` on; about 1 MiB at most is best. Sets
 * `*count` to their number and `*bytes` to their memory, and gives your handle for them, which must
 * outlast the file. `first` may lie before the rows of the last call. */
typedef void *tfdsname_loader_load_fn(void *data, void *file, uint64_t first, uint64_t *count,
                                      uint64_t *bytes, tfdsname_error **error);

typedef void tfdsname_loader_free_fn(void *data, void *handle);

/* A reader that is made with these options keeps the loader, whose data must outlive it. */
void tfdsname_options_set_loader(tfdsname_options *options, tfdsname_loader_open_fn *open,
                                 tfdsname_loader_load_fn *load, tfdsname_loader_free_fn *close,
                                 tfdsname_loader_free_fn *free_rows, void *data);

/* If the example that was just read is a loader's, it has no bytes. This gives the handle of its
 * rows, which lasts as long as the example, and its `*index` in them. Otherwise it gives NULL. */
void *tfdsname_reader_rows(const tfdsname_reader *reader, uint64_t *index);

TFDSNAME_END_DECLS

#endif
