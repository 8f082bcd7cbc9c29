/* The boundaries of examples and the checksums of blocks, from when a check reads them until the
 * offsets are written. An entry of the offsets depends on every shard's checksum, so none can be
 * written before all are read. They wait on disk, and memory holds a few buffers for each file that
 * is being read. */
#ifndef TN_INDEX_SPOOL_H
#define TN_INDEX_SPOOL_H

#include "check/job.h"
#include "offsets/writer.h"

typedef struct tn_spool tn_spool;

/* Becomes the job's observer. Its file lies beside `destination`, without a name. */
tn_spool *tn_spool_new(tn_job *job, const char *destination, tfdsname_error **error);
void tn_spool_free(tn_spool *spool);

/* Asks for a file's boundaries and checksums, before any file is read. With `is_packed`, that
 * includes the checksums of what it unpacks to. */
void tn_spool_want(tn_spool *spool, const tn_file *file, bool is_packed);

/* Whether a file was asked for, and has been read as this container and without a codec. */
bool tn_spool_has(const tn_spool *spool, const tn_file *file, const tn_container *container);

/* Adds the entries of such a file to the offsets. Fails unless there are `examples`. */
bool tn_spool_replay(const tn_spool *spool, const tn_file *file, uint64_t examples,
                     tn_offsets_writer *writer, tfdsname_error **error);

/* The size of a file or of what it unpacks to; or TFDSNAME_UNKNOWN unless all that was summed. */
uint64_t tn_spool_summed_size(const tn_spool *spool, const tn_file *file, bool is_unpacked);

/* Adds those checksums to the offsets. */
bool tn_spool_replay_sums(const tn_spool *spool, const tn_file *file, bool is_unpacked,
                          tn_offsets_writer *writer, tfdsname_error **error);

#endif
