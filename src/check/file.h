/* A file that is there: what the witnesses say of it, and what reading it showed. */
#ifndef TN_CHECK_FILE_H
#define TN_CHECK_FILE_H

#include "container/container.h"
#include "witness/witness.h"

/* What one witness says. */
typedef struct tn_fact {
    struct tn_fact *next;
    tn_testimony by;
    uint64_t bytes;      /* or TFDSNAME_UNKNOWN */
    uint64_t examples;   /* the same */
    const char *digests; /* these two as in a tn_shard */
    const char *members;
} tn_fact;

/* Only the thread that reads it writes to it. */
typedef struct {
    uint64_t size;
    tn_fact *facts;
    tn_format format;
    bool is_dir;
    bool is_declared; /* a manifest says that it holds data */
    bool incidental;  /* in no set and of no data format: it counts only if reading shows more */
    bool is_inferred; /* its format is that of its set's other files */

    bool is_verified;  /* its container or a digest judged it */
    uint64_t examples; /* or TFDSNAME_UNKNOWN */
    uint32_t crc;      /* of its bytes, if they are being indexed */
    const char *doubt; /* as in a verdict */
    tn_finding *finding;
    char path[];
} tn_file;

static inline bool tn_file_counts(const tn_file *file)
{
    return !file->incidental || file->is_verified || file->finding;
}

/* Whether its records were read, each with its checksum. */
static inline bool tn_by_checksums(const tn_file *file)
{
    return file->is_verified && file->format.container && file->format.container->framing;
}

/* The size that a witness gives it, and that it lacks if there is one; or TFDSNAME_UNKNOWN. */
static inline uint64_t tn_expected_size(const tn_file *file)
{
    uint64_t bytes = TFDSNAME_UNKNOWN;
    for (const tn_fact *fact = file->facts; fact; fact = fact->next) {
        if (fact->bytes != TFDSNAME_UNKNOWN && (bytes == TFDSNAME_UNKNOWN || bytes == file->size))
            bytes = fact->bytes;
    }
    return bytes;
}

#endif
