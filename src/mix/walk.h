/* The body of a walk. */
#ifndef TN_MIX_WALK_H
#define TN_MIX_WALK_H

#include "mix/order.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_walk, tfdsname_walk_free)

/* What the caller's own reading of a source takes. */
typedef struct {
    bool is_left;
    uint64_t file_bytes, example_bytes;
} tn_left_source;

struct tfdsname_walk {
    tfdsname_mix *mix;
    tn_mix_order *order;
    tn_worker worker;
    uint64_t first; /* the worker's first position from the start on */
    uint64_t next;  /* one of the worker's, though perhaps not of this process */
    uint64_t end;
    uint64_t spacing; /* of the worker's lanes */
    tn_worker process;
    uint64_t batch;
    tn_left_source *left; /* for each source, or NULL */
    tn_draw draw;
};

tfdsname_walk *tn_walk_copy(const tfdsname_walk *walk);

/* How many lanes it goes through. */
uint64_t tn_walk_lane_count(const tfdsname_walk *walk);

/* From a number below that count to its lane, and from one of its positions to that number. */
uint64_t tn_walk_lane(const tfdsname_walk *walk, uint64_t i);
uint64_t tn_walk_lane_place(const tfdsname_walk *walk, uint64_t position);

/* Whether it has every position of those lanes. */
bool tn_walk_owns_lanes(const tfdsname_walk *walk);

static inline bool tn_walk_leaves(const tfdsname_walk *walk, size_t source)
{
    return walk->left && walk->left[source].is_left;
}

#endif
