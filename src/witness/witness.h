/* Witnesses. A layout says which files make which splits; any number of witnesses say what is true
 * of a file. Each is one file that defines a tn_witness, and a row in witness.c. */
#ifndef TN_WITNESS_WITNESS_H
#define TN_WITNESS_WITNESS_H

#include "dataset/shard.h"
#include "storage/store.h"
#include "witness/finding.h"

/* Who speaks of a shard, and with what weight. */
typedef struct {
    const char *path; /* of the manifest, list or record */
} tn_testimony;

/* A directory in which the witnesses are heard. */
typedef struct tn_scene {
    tn_store *store;
    const char *dir;
    const char *real; /* its path without symlinks */
    const GArray *entries;
    bool is_whole;     /* all that is in it is being checked, and not a selection */
    bool has_manifest; /* sound or not */
    GPtrArray *findings;

    /* Whether a loose file in or below it fits, and no dataset is there. */
    bool (*has_only_loose)(const struct tn_scene *scene, bool (*fits)(const char *path));
} tn_scene;

typedef struct {
    void (*hear)(tn_scene *scene);
} tn_witness;

void tn_hear_witnesses(tn_scene *scene);

static inline void tn_scene_find(tn_scene *scene, tn_finding *finding)
{
    g_ptr_array_add(scene->findings, finding);
}

#endif
