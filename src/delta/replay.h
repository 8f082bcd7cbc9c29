/* A Delta table's state, as the actions of its log change it. */
#ifndef TN_DELTA_REPLAY_H
#define TN_DELTA_REPLAY_H

#include "base/json.h"
#include "dataset/dataset.h"

typedef struct {
    GHashTable *live;    /* paths, to "KEY=VALUE/..." with the keys as stored, or to NULL */
    GHashTable *removed; /* paths */
    GPtrArray *sidecars; /* the names of those that a checkpoint has asked for */
    guint step;          /* the caller counts each commit; a checkpoint is one step too */
    bool has_protocol;
    char *unsupported; /* what the last protocol asks of a reader that we can't do, or NULL */
    /* From the last metaData. */
    bool maps_columns;
    tn_json_doc *schema; /* or NULL */
    GHashTable *partition_columns;
} tn_replay;

tn_replay tn_replay_start(void);
void tn_replay_clear(tn_replay *r);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_replay, tn_replay_clear)

/* Fails with METADATA or LIMIT. */
bool tn_replay_take(tn_replay *r, const tn_json *line, tfdsname_error **error);

typedef struct {
    uint64_t bytes;
    guint step; /* that added it */
    bool has_deletion_vector;
    char path[];
} tn_live_file;

/* For a key of `live`. */
static inline tn_live_file *tn_live_file_of(const char *path)
{
    return (void *)(path - offsetof(tn_live_file, path));
}

/* Gives the dataset its columns, and its files' partitions under their logical names. */
void tn_replay_describe(tn_replay *r, tfdsname_dataset *dataset);

#endif
