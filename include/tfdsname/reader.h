/* Reading the examples of a plan, in order or by number. Since 0.2. */
#ifndef TFDSNAME_READER_H
#define TFDSNAME_READER_H

#include <tfdsname/check.h>
#include <tfdsname/plan.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_reader tfdsname_reader;

/* A reader at the start of the plan. It keeps the storage of `options`, whose data must outlive it,
 * and opens no file yet. Fails with ARGUMENT for a format that takes its own library to read, such
 * as Parquet, unless the options have a loader; tfdsname-epochs(7) lists those that it reads.
 * In a store it reads ahead on threads, within the options' memory, unless their jobs are 1. The
 * threads run between calls too, until the end, a failure or a seek.
 * After a fork, parent and child may each go on with their copy. The child neither reads nor closes
 * the storage streams that the parent opened. */
tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);
void tfdsname_reader_free(tfdsname_reader *reader);

/* Does tfdsname_dataset_with_counts(), tfdsname_plan_new() and tfdsname_reader_new(), and fails as
 * they do. But whole splits that are neither shared nor shuffled, in a format that only reading
 * counts, are streamed at any size and in a store too; such a reader can't seek. Unless it is
 * NULL, `warnings` gets NULL or a list to free. Since 0.4. */
tfdsname_reader *tfdsname_reader_open(const tfdsname_dataset *dataset, const char *expression,
                                      const tfdsname_options *options, tfdsname_error **warnings,
                                      tfdsname_error **error);

/* Lets a function stop a long skip or scan. A reader does not keep the options' progress function.
 * The data must outlive the reader. Since 0.3. */
void tfdsname_reader_set_progress(tfdsname_reader *reader, tfdsname_progress_fn *progress,
                                  void *data);

/* Returns 1 and the next example, valid until the next call; or 0 at the end. Read that far, as the
 * last file's checksums are verified then. Returns -1 with DAMAGED, NOT_FOUND, METADATA, CONFLICT,
 * LIMIT or IO, and repeats that error until a seek. If the progress function stops it, it returns
 * -1 with CANCELLED, and the next call goes on from the same example. */
int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error);

/* Makes the plan's example of that number, from 0, the next one, and forgets any failure. It reads
 * nothing. Fails with RANGE unless the plan has such an example. Since 0.3. */
bool tfdsname_reader_seek(tfdsname_reader *reader, uint64_t example, tfdsname_error **error);

/* The next four describe the example that was just read, and last as long as it does. Since 0.3. */

/* A tar sample has "__key__" and a part for each extension, and an MDS sample has its columns.
 * A CSV row has its fields, without quotes: of the type "column" and named by the header, or of the
 * type "field" and unnamed if there is none. Tokens from a mix's source with "documents"
 * have "tokens" and "position_ids", each of the example's shape and with a dtype as its type. Other
 * examples have no parts. */
size_t tfdsname_reader_part_count(const tfdsname_reader *reader);

/* The name of part `i`, or NULL past the last. `*type` is an MDS column's encoding, such as "str",
 * or else NULL. */
const char *tfdsname_reader_part(const tfdsname_reader *reader, size_t i, const void **bytes,
                                 size_t *length, const char **type);

/* For npy, Megatron and tokens, NumPy's type string of the items, such as "<u2", or "|V12" for a
 * structure of 12 bytes. For any other example, NULL. */
const char *tfdsname_reader_dtype(const tfdsname_reader *reader);

/* The number of the example's axes, with their `*lengths` in C order. An example of an npy array
 * with one axis is a single item, and has none. */
size_t tfdsname_reader_shape(const tfdsname_reader *reader, const uint64_t **lengths);

/* Gives false to stop. */
typedef bool tfdsname_write_fn(void *data, const void *bytes, size_t length);

/* Flags of tfdsname_reader_copy(). */
enum { TFDSNAME_COPY_TEXT_ONLY = 1 /* refuse TFRecord and tar */ };

/* Writes the remaining examples as one uncompressed file of their format, as `tfdsname cat` does.
 * Fails as reading does; with CANCELLED if `write` stops it; with CONFLICT if two adjacent tar
 * samples have one key, or CSV files differ in columns; and before writing, with ARGUMENT, unless
 * the format is JSON lines or lists, text, CSV, TFRecord or tar and `flags` allow it. Since 0.3. */
bool tfdsname_reader_copy(tfdsname_reader *reader, unsigned flags, tfdsname_write_fn *write,
                          void *data, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
