/* The boundaries of examples, from when a check reads them until the offsets are written. An entry
 * of the offsets depends on every shard's checksum, so none can be written before all are read.
 * They wait on disk, and memory holds one buffer for each file that is being read. */
#ifndef TN_INDEX_SPOOL_H
#define TN_INDEX_SPOOL_H

#include "check/job.h"

typedef struct tn_spool tn_spool;

/* Becomes the job's observer. Its file lies beside `destination`, without a name. */
tn_spool *tn_spool_new(tn_job *job, const char *destination, tfdsname_error **error);
void tn_spool_free(tn_spool *spool);

/* Asks for a file's boundaries, before any file is read. */
void tn_spool_want(tn_spool *spool, const tn_file *file);

/* Whether a file was asked for, and has been read as this container and without a codec. */
bool tn_spool_has(const tn_spool *spool, const tn_file *file, const tn_container *container);

typedef bool tn_boundaries_fn(void *data, const tn_boundary *boundaries, size_t count,
                              tfdsname_error **error);

/* Gives `take` the boundaries of such a file, in order. Fails unless there are `examples`. */
bool tn_spool_replay(const tn_spool *spool, const tn_file *file, uint64_t examples,
                     tn_boundaries_fn *take, void *data, tfdsname_error **error);

#endif
