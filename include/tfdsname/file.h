/* The stored bytes of one shard, for a format that takes its own library to read. Since 0.4. */
#ifndef TFDSNAME_FILE_H
#define TFDSNAME_FILE_H

#include <tfdsname/dataset.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_file tfdsname_file;

/* Opens shard `index` of a split, both from 0. It keeps the storage and the progress function of
 * `options`, whose data must outlive it. Between reads it holds no descriptor and no request, so
 * any number may be open. Fails with RANGE, NOT_FOUND, DAMAGED, METADATA or IO. */
tfdsname_file *tfdsname_file_open(const tfdsname_dataset *dataset, size_t split, uint64_t index,
                                  const tfdsname_options *options, tfdsname_error **error);

/* The same with the storage of `file`, and what that has listed, which spares a store a listing for
 * each shard. Either file may be freed first. */
tfdsname_file *tfdsname_file_open_another(const tfdsname_file *file,
                                          const tfdsname_dataset *dataset, size_t split,
                                          uint64_t index, tfdsname_error **error);

void tfdsname_file_free(tfdsname_file *file);

/* The number of bytes as stored. */
uint64_t tfdsname_file_size(const tfdsname_file *file);

/* Makes a local file keep a descriptor between reads, which speeds up small ones, or give it up.
 * No thread may be reading meanwhile. Fails with IO. */
bool tfdsname_file_keep_open(tfdsname_file *file, bool keep, tfdsname_error **error);

/* Fills `buffer` from `offset` unless the file ends first, and returns the number of bytes. If the
 * dataset has offsets, the bytes are verified first. Threads may call it at once. Returns -1 with
 * DAMAGED if the bytes have changed, or with METADATA or IO. */
int64_t tfdsname_file_read(const tfdsname_file *file, uint64_t offset, void *buffer, size_t size,
                           tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
