/* What reading one file shows. Threads may do this for several files at once. */
#ifndef TN_CHECK_CONTENT_H
#define TN_CHECK_CONTENT_H

#include "check/job.h"

/* Git LFS allows pointers of up to 1 KiB. */
enum { TN_POINTER_MAX = 1024 };

/* Whether the job verifies a digest that a witness gives. */
bool tn_verifies_digest(const tn_job *job, const tn_fact *fact, const char *digest);

/* Fills in the file's second half, and its finding, on up to that many threads. Gives false after
 * an I/O error. */
bool tn_read_content_of(tn_job *job, tn_file *file, tn_watch *watch, unsigned threads);

#endif
