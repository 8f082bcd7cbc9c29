/* A file that is there: what the witnesses say of it, and what reading it showed. */
#ifndef TN_CHECK_FILE_H
#define TN_CHECK_FILE_H

#include "container/container.h"
#include "layout/layout.h"
#include "witness/witness.h"

/* A dataset's manifest, as a witness of one of its splits. */
static inline tn_testimony tn_testimony_of(const tfdsname_dataset *dataset, const tn_split *split)
{
    return (tn_testimony){split->manifest ? split->manifest : dataset->manifest, TN_NEEDED,
                          .is_manifest = true, .is_index = dataset->layout->is_index};
}

/* What one witness says. */
typedef struct tn_fact {
    struct tn_fact *next;
    tn_testimony by;
    uint64_t bytes;      /* or TFDSNAME_UNKNOWN */
    uint64_t examples;   /* the same */
    const char *digests; /* these two as in a tn_shard */
    const char *members;
} tn_fact;

/* Why a file is in the check. It has the last of these that applies. */
typedef enum {
    TN_WITNESSED,  /* only a witness names it, as it may a hidden file */
    TN_INCIDENTAL, /* it was found, but is in no set and of no data format */
    TN_NAMED,      /* by the user or a manifest, or as a shard */
} tn_file_role;

/* There is one for each path, however many groups have it. */
typedef struct {
    uint64_t size;
    tn_fact *facts;
    tn_format format;
    tn_companion companion;
    tn_file_role role;
    bool is_companion; /* of another file in the check */
    bool is_dir;
    bool is_declared; /* a manifest says that it holds data */
    bool is_indexed;  /* it is a shard of an index */
    bool is_recorded; /* it goes into the index that is being written */
    bool is_trusted;  /* an index that is being updated has it, so it is not read */
    bool is_inferred; /* its format is that of its set's other files */
    bool is_read;     /* or is about to be, by a deep check */
    bool is_judged;
    bool is_unusable; /* it is a manifest, and has the error that it did not load */
    bool is_damaged;

    /* Only the thread that reads it writes to these. */
    bool is_verified; /* its container or a digest judged it */
    tfdsname_level level;
    uint32_t crc;           /* of its bytes, if they are being indexed */
    uint64_t examples;      /* or TFDSNAME_UNKNOWN */
    const char *doubt;      /* as in a verdict */
    const char *columns;    /* their sorted names between newlines, kept once for all; or NULL */
    const tn_fact *refuted; /* whose digest it does not have, or NULL */
    const char *refuted_digest;
    tn_finding *finding;

    tn_finding *misfit; /* how it differs from its split's other files, or NULL */
    char path[];
} tn_file;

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

/* A file that is not known to be a shard counts only once something was verified of it. */
static inline bool tn_file_counts(const tn_file *file)
{
    return file->role == TN_NAMED || file->is_recorded || file->is_verified || file->finding ||
           tn_expected_size(file) != TFDSNAME_UNKNOWN;
}

#endif
