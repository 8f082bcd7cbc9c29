/* Witnesses. A layout says which files make which splits; any number of witnesses say what is true
 * of a file. Each is one file that defines a tn_witness, and a row in witness.c. */
#ifndef TN_WITNESS_WITNESS_H
#define TN_WITNESS_WITNESS_H

#include "dataset/shard.h"
#include "storage/store.h"
#include "witness/finding.h"

/* What it means if a file that a witness names is absent. */
typedef enum {
    TN_OPTIONAL,
    TN_EXPECTED, /* it is missing if another of its set is there; people fetch parts of a list */
    TN_NEEDED
} tn_presence;

/* Who speaks of a shard, and with what weight. */
typedef struct {
    const char *path; /* of the manifest, list or record */
    tn_presence presence;
    bool is_manifest;     /* it is a dataset's manifest or an index */
    bool is_index;        /* we computed its digest, so that vouches for no structure */
    bool may_be_outdated; /* the file holds no data, and may have been edited since */
} tn_testimony;

/* A directory in which the witnesses are heard. */
typedef struct tn_scene {
    tn_store *store;
    const tfdsname_options *options;
    const char *dir;
    const char *real;  /* its path without symlinks */
    GArray *entries;   /* once they are listed. It holds a reference */
    bool is_searched;  /* and not merely beside or above what is being checked */
    bool is_whole;     /* all files of some directory in it are being checked, so absence counts */
    bool has_manifest; /* sound or not, if it is searched */
    bool is_covered;   /* by a manifest above it */
    GHashTable *heard; /* the real paths of indexes that have spoken already, or are not to */
    GPtrArray *findings;

    /* Whether a path from the directory is one of those being checked. */
    bool (*wants)(const struct tn_scene *scene, const char *relative);
    /* Takes what a witness says of a shard, whose paths stay inside the directory. */
    void (*tell)(struct tn_scene *scene, tn_testimony by, const tn_shard *shard);
    /* Whether a loose file in or below it fits, and no dataset is there. */
    bool (*has_only_loose)(const struct tn_scene *scene, bool (*fits)(const char *path));
} tn_scene;

typedef struct {
    void (*hear)(tn_scene *scene);
    bool reaches_down; /* it is heard above what is being checked, too */
} tn_witness;

void tn_hear_witnesses(tn_scene *scene);

#endif
