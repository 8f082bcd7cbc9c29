/* Reading the examples of a plan of TFRecord or JSON lines files. Since 0.2. */
#ifndef TFDSNAME_READER_H
#define TFDSNAME_READER_H

#include <tfdsname/plan.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_reader tfdsname_reader;

/* It keeps the storage of `options`, whose data must outlive it, and opens no file yet.
 * Fails with ARGUMENT for files of another format. */
tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);
void tfdsname_reader_free(tfdsname_reader *reader);

/* Returns 1 and the next example, valid until the next call; 0 at the end; or -1, with DAMAGED,
 * NOT_FOUND, LIMIT or IO. After a failure it only fails. */
int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
