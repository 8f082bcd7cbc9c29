/* Witnesses. A layout says which files make which splits; any number of witnesses say what is true
 * of a file. Each is one file that defines a tn_witness, and a row in witness.c. */
#ifndef TN_WITNESS_WITNESS_H
#define TN_WITNESS_WITNESS_H

#include "dataset/shard.h"
#include "storage/store.h"
#include "stream/stream.h"
#include "witness/finding.h"

/* What it means if a file that a witness names is absent. */
typedef enum { TN_OPTIONAL, TN_NEEDED } tn_presence;

typedef struct tn_verifier tn_verifier;

/* Where a fact about a file comes from, and how far it holds. */
typedef struct {
    const char *path; /* of the manifest, list or record */
    tn_presence presence;
    bool is_manifest;            /* it is a dataset's manifest or an index */
    bool is_index;               /* we computed its digest, so that vouches for no structure */
    bool may_be_outdated;        /* the file holds no data, and may have been edited since */
    const char *if_stale;        /* what to do if it names a file that is rightly absent; or NULL */
    const tn_verifier *verifier; /* or NULL. A file has at most one */
    uint64_t size;               /* of `path`, if there is a verifier */
    tn_dialect dialect;          /* by which it counts rows */
} tn_fact_source;

/* Compares a file of `size` bytes with checksums that are too many to keep, while it is read. Both
 * functions run on the thread that reads it. */
struct tn_verifier {
    /* It may add itself to the stream's tap. */
    void *(*begin)(tn_fact_source by, const tn_store *store, tn_stream *stream, uint64_t size);
    /* Frees the state. Unless the check is quick, the tap has seen the whole file by now. */
    tn_finding *(*end)(void *state, const char *path, uint64_t size, bool *has_matched);
};

/* A directory to search for checksum lists, manifests and other witnesses. */
typedef struct tn_inspection {
    tn_store *store;
    const tfdsname_options *options;
    const char *dir;
    const char *real;  /* its path without symlinks */
    GArray *entries;   /* once they are listed. It holds a reference */
    bool is_searched;  /* and not merely beside or above what is being checked */
    bool is_whole;     /* all files of some directory in it are being checked, so absence counts */
    bool has_manifest; /* sound or not, if it is searched */
    bool is_covered;   /* by a manifest above it */
    GHashTable
        *used_indexes; /* the real paths of indexes that are already used, or are not to be */
    GPtrArray *findings;

    /* Whether a path from the directory is one of those being checked. */
    bool (*wants)(const struct tn_inspection *inspection, const char *relative);
    /* Takes what a witness says of a shard, whose paths stay inside the directory. */
    void (*add_fact)(struct tn_inspection *inspection, tn_fact_source by, const tn_shard *shard);
    /* Whether a loose file in or below it fits, and no dataset is there. */
    bool (*has_only_loose)(const struct tn_inspection *inspection, bool (*fits)(const char *path));
} tn_inspection;

typedef struct {
    void (*collect)(tn_inspection *inspection);
    bool applies_below; /* it is also read in the directories above the targets */
} tn_witness;

void tn_run_witnesses(tn_inspection *inspection);

#endif
