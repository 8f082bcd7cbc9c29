/* Reading one file for damage. */
#ifndef TN_CHECK_READING_H
#define TN_CHECK_READING_H

#include <stdatomic.h>

#include "check/job.h"

/* Small enough to stay in a core's cache between the read and the checksum. */
enum { TN_READ_BUFFER = 128 * 1024 };

/* By the Git LFS specification. */
enum { TN_LFS_POINTER_MAX = 1024 };

/* What the threads of one check share. */
typedef struct {
    const tn_store *store;
    bool deep;
    atomic_uint_least64_t bytes_done;
    atomic_bool stop;
} tn_readers;

/* One thread's view of one file. */
typedef struct {
    tn_readers *shared;
    tn_file *file;
    tn_reader reader;
    unsigned char *buffer;
    size_t filled;  /* bytes in it */
    uint64_t total; /* read so far */
    tfdsname_error *error;
} tn_reading;

/* Sets the file's depth, records and finding. `buffer` has TN_READ_BUFFER bytes. */
void tn_read_file(tn_readers *shared, tn_file *file, unsigned char *buffer);

/* Reads on, after the last `keep` bytes of the buffer. Gives false if nothing more comes. */
bool tn_read_more(tn_reading *scan, size_t keep);

/* Both start with the first bytes of the file in the buffer, and may give NULL. */
tn_finding *tn_read_tfrecord(tn_reading *scan);
tn_finding *tn_read_marks(tn_reading *scan);

#endif
