/* How the reading of a walk divides its memory, and whether that and its open files are enough. */
#ifndef TN_MIX_NEEDS_H
#define TN_MIX_NEEDS_H

#include "mix/walk.h"

/* All sizes are in bytes. */
typedef struct {
    uint64_t budget;   /* the whole */
    uint64_t ahead;    /* for examples that wait to be taken */
    uint64_t pieces;   /* for windows, and for whole files that can't seek */
    uint64_t optional; /* of that, for the windows of files that can seek */
    uint64_t cursors;  /* for each thread in each source, in a shuffle without lanes */
    uint64_t marks;    /* the same with lanes */
    uint64_t request;  /* to a store, at most */
    uint64_t spare;    /* for each example in the window of a file that can seek */
    unsigned threads;
    bool keeps_files; /* a lane's file stays open even if it can seek */
    bool is_remote;
} tn_allotment;

/* It estimates from the start of one file of each source. Fails with LIMIT, or with ARGUMENT for a
 * format that can't be read. */
bool tn_allot(const tfdsname_walk *walk, const tfdsname_options *options, tn_allotment *allotted,
              tfdsname_error **error);

#endif
