/* How a stream of paths is made: a source gives runs, and the stream counts through them. */
#ifndef TN_SHARD_PATHS_H
#define TN_SHARD_PATHS_H

#include <tfdsname/paths.h>

#include "shard/numbering.h"
#include "shard/share.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_paths, tfdsname_paths_free)

/* Paths of one length that differ only in one rising decimal number. */
typedef struct {
    uint64_t count; /* at least 1 */
    uint64_t step;
    bool is_match; /* a wildcard found it */
    size_t digits_start;
    size_t digits_end;
    size_t length;
    char path[TFDSNAME_TEXT_MAX + 1]; /* the first of them */
} tn_run;

void tn_run_of_one(tn_run *run, const char *path);

/* Moves a run `by` paths on, which must be less than its count. */
void tn_run_advance(tn_run *run, uint64_t by);

/* Which shard a path is. */
typedef struct {
    const char *split; /* or NULL */
    uint64_t index;    /* or TFDSNAME_UNKNOWN */
} tn_shard_id;

typedef struct {
    void (*next)(void *state, tn_run *run); /* never called past the last path */
    void (*free)(void *state);
    void *state;
    tn_shard_id (*identify)(const void *state, uint64_t place); /* may be NULL */
} tn_source;

/* Takes over the source and the warnings. */
tfdsname_paths *tn_paths_new(tn_source source, tn_share share, tfdsname_error *warnings);

/* A stream of an array of texts, which it takes over with the warnings. */
tfdsname_paths *tn_paths_of_list(GArray *texts, tn_share share, tfdsname_error *warnings);

/* The same for all of the texts, with an array of their indexes as uint64_t. */
tfdsname_paths *tn_paths_of_shards(GArray *texts, GArray *indexes);
GArray *tn_path_list_new(void);

/* Takes the next paths as a run, for a caller that can handle many at once. */
bool tn_paths_next_run(tfdsname_paths *paths, tn_run *run);

#endif
