/* Reading the examples of a plan, in order or by number. Since 0.2. */
#ifndef TFDSNAME_READER_H
#define TFDSNAME_READER_H

#include <tfdsname/check.h>
#include <tfdsname/plan.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_reader tfdsname_reader;

/* It keeps the storage of `options`, whose data must outlive it, and opens no file yet.
 * Fails with ARGUMENT for a format that takes its own library to read. */
tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);
void tfdsname_reader_free(tfdsname_reader *reader);

/* Lets a function stop a long skip or scan. Its data must outlive the reader. Since 0.3. */
void tfdsname_reader_set_progress(tfdsname_reader *reader, tfdsname_progress_fn *progress,
                                  void *data);

/* Returns 1 and the next example, valid until the next call; 0 at the end; or -1, with DAMAGED,
 * NOT_FOUND, METADATA, CONFLICT, LIMIT or IO, after which it only fails until a seek. After
 * CANCELLED, the next call goes on from the same example. */
int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error);

/* Makes the plan's example of that number, from 0, the next one, and forgets any failure. It reads
 * nothing. Fails with RANGE unless the plan has such an example. Since 0.3. */
bool tfdsname_reader_seek(tfdsname_reader *reader, uint64_t example, tfdsname_error **error);

/* The next four describe the example that was just read, and last as long as it does. Since 0.3. */

/* A tar sample has "__key__" and a part for each extension, and an MDS sample has its columns. */
size_t tfdsname_reader_part_count(const tfdsname_reader *reader);

/* The name of part `i`, or NULL past the last. `*type` is a column's encoding, or else NULL. */
const char *tfdsname_reader_part(const tfdsname_reader *reader, size_t i, const void **bytes,
                                 size_t *length, const char **type);

/* For an array, NumPy's type string of its items, such as "<u2", or "|V12" for a structure. For
 * any other example, NULL. */
const char *tfdsname_reader_dtype(const tfdsname_reader *reader);

/* The number of an array's axes, with their `*lengths` in C order. A single item has none. */
size_t tfdsname_reader_shape(const tfdsname_reader *reader, const uint64_t **lengths);

/* Gives false to stop. */
typedef bool tfdsname_write_fn(void *data, const void *bytes, size_t length);

enum { TFDSNAME_COPY_TEXT_ONLY = 1 };

/* Writes the remaining examples as one uncompressed file of their format. Fails as reading does;
 * with CANCELLED if `write` stops it; with CONFLICT if two examples would be read back as one; and
 * before writing, with ARGUMENT, for a format that it can't write or `flags` forbid. Since 0.3. */
bool tfdsname_reader_copy(tfdsname_reader *reader, unsigned flags, tfdsname_write_fn *write,
                          void *data, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
