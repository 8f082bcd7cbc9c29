/* From a position to its example: the steps of tfdsname-mix(7). */
#ifndef TN_MIX_ORDER_H
#define TN_MIX_ORDER_H

#include "mix/mix.h"

typedef struct {
    uint64_t position;
    uint64_t epoch;
    uint64_t example; /* in its file */
    uint32_t source;
    uint32_t row;
    uint64_t window;
    uint64_t skip, take; /* the piece of that window which lies in this row */
    bool starts_window;  /* no other piece comes before it */
    bool finishes_row;   /* its lane will read on to the end of the row */
    bool is_substitute;  /* for an example of an excluded file */
} tn_draw;

/* It remembers what took long to work out, so it is for one thread at a time. */
typedef struct tn_order tn_mix_order;

/* The mix must outlive it. */
tn_mix_order *tn_order_new(const tfdsname_mix *mix);
void tn_order_free(tn_mix_order *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_mix_order, tn_order_free)

void tn_order_draw(tn_mix_order *order, uint64_t position, tn_draw *draw);

/* Where a lane stands in a source once it has drawn so many examples from that. */
typedef struct {
    uint64_t epoch;
    uint64_t run;
    uint64_t first, length; /* of that run, in the epoch's sequence */
    uint64_t done;          /* of the run */
} tn_stand;

tn_stand tn_order_stand(const tfdsname_mix *mix, size_t source, uint64_t lane, uint64_t drawn);

/* The row at a place of an epoch's sequence, and how many of its examples come before that. */
uint32_t tn_order_row(tn_mix_order *order, size_t source, uint64_t epoch, uint64_t place,
                      uint64_t *before);

/* An example of a row, and how many of its neighbours in that row go with it. */
typedef struct {
    uint32_t row;
    uint64_t before;        /* the row's examples before it */
    uint64_t behind, ahead; /* `ahead` counts the example itself */
} tn_stretch;

/* What is read at a position in place of an example whose row is excluded there. The result keeps
 * only those neighbours whose substitutes are its own neighbours. */
tn_stretch tn_order_substitute(const tfdsname_mix *mix, size_t source, uint64_t epoch,
                               uint64_t position, tn_stretch excluded);

/* The place in the sequence that is drawn there, after the shuffle of its window. */
uint64_t tn_order_place(const tn_mix_order *order, size_t source, const tn_stand *stand);

#endif
