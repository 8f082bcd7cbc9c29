/* Reading the examples of a plan of TFRecord or JSON lines files. Since 0.2. */
#ifndef TFDSNAME_READER_H
#define TFDSNAME_READER_H

#include <tfdsname/plan.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_reader tfdsname_reader;

/* It keeps the storage and, since 0.3, the progress function of `options`, whose data must outlive
 * it. It opens no file yet. Fails with ARGUMENT for files of another format. */
tfdsname_reader *tfdsname_reader_new(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error);
void tfdsname_reader_free(tfdsname_reader *reader);

/* Returns 1 and the next example, valid until the next call; 0 at the end; or -1, with DAMAGED,
 * NOT_FOUND, METADATA, LIMIT or IO, after which it only fails. After CANCELLED, the next call goes
 * on from the same example. */
int tfdsname_reader_next(tfdsname_reader *reader, const void **bytes, size_t *length,
                         tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
