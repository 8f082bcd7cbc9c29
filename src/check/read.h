/* The second step of a check: reading the files. */
#ifndef TN_CHECK_READ_H
#define TN_CHECK_READ_H

#include "check/job.h"

/* read_queue.c: reads all that needs it, on several threads. Fails with CANCELLED, with IO if a
 * store is lost, or with ARGUMENT if a store would have to send more than the options allow. */
bool tn_job_read(tn_job *job, tfdsname_error **error);

/* How one round of reading goes about each of its files. */
typedef struct {
    tn_job *job;
    tn_watch watch;
    unsigned threads_per_file;
    bool is_guess; /* their format is only that of their sets' other files */
    GMutex lock;   /* of the job's strings */
} tn_round;

/* read_file.c: fills in file->read, and any finding. Threads may do this for several files at once.
 * Gives false after an I/O error. */
bool tn_read_file(tn_round *round, tn_file *file);

/* read_pairs.c: before reading, adds the files that hold the tables of others; and after it, finds
 * the pairs that lack a half. */
void tn_add_companions(tn_job *job);
void tn_find_half_pairs(tn_job *job);

#endif
