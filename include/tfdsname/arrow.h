/* Where the batches and rows of an Arrow IPC file or stream lie. An Arrow library decodes them.
 * Since 0.4. */
#ifndef TFDSNAME_ARROW_H
#define TFDSNAME_ARROW_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_arrow tfdsname_arrow;
typedef struct tfdsname_arrow_rows tfdsname_arrow_rows;

/* Reads the content, as tfdsname_file_read() does. `error` may be NULL, and is passed on. */
typedef int64_t tfdsname_read_at_fn(void *data, uint64_t offset, void *buffer, size_t size,
                                    tfdsname_error **error);

/* Reads the schema and every header in `size` bytes of content. It keeps neither `read` nor `data`,
 * and threads may share it. Fails with DAMAGED or LIMIT. */
tfdsname_arrow *tfdsname_arrow_new(tfdsname_read_at_fn *read, void *data, uint64_t size,
                                   tfdsname_error **error);
void tfdsname_arrow_free(tfdsname_arrow *arrow);

/* Gives a record batch's rows and its size with its header; or false past the last batch. */
bool tfdsname_arrow_batch(const tfdsname_arrow *arrow, size_t batch, uint64_t *rows,
                          uint64_t *size);

/* The messages that it takes to decode a batch: the schema unless that is in a footer, the
 * dictionaries that are in force, and the batch. Stores an offset and a size for each of the first
 * `most`, and returns how many there are. Returns 0 with RANGE, or with DAMAGED if a buffer lies
 * outside the batch. */
size_t tfdsname_arrow_messages(const tfdsname_arrow *arrow, size_t batch, uint64_t (*ranges)[2],
                               size_t most, tfdsname_error **error);

/* An empty batch of those columns, each numbered from 0, to which single rows can be added. Fails
 * with RANGE; or with CONFLICT if only whole batches can be read, as they are compressed or not
 * little-endian, or have a dictionary, union, view or run-end encoding in or before a column. */
tfdsname_arrow_rows *tfdsname_arrow_rows_new(const tfdsname_arrow *arrow, const size_t *columns,
                                             size_t count, tfdsname_error **error);
void tfdsname_arrow_rows_free(tfdsname_arrow_rows *rows);

/* Adds `count` rows from number `first` of any file with the same types, and reads nothing else of
 * it. Fails with RANGE, CONFLICT, DAMAGED or LIMIT, and then `rows` can only be freed. */
bool tfdsname_arrow_rows_add(tfdsname_arrow_rows *rows, const tfdsname_arrow *arrow,
                             tfdsname_read_at_fn *read, void *data, uint64_t first, uint64_t count,
                             tfdsname_error **error);

/* Returns the size of the rows as one record batch message, and writes it if `size` is enough. Its
 * values are as stored, so have the Arrow library validate them. */
size_t tfdsname_arrow_rows_write(const tfdsname_arrow_rows *rows, void *buffer, size_t size);

TFDSNAME_END_DECLS

#endif
