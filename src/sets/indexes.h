/* A set of shard indexes, at about one bit each where they are dense and two bytes where not. */
#ifndef TN_SETS_INDEXES_H
#define TN_SETS_INDEXES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* 7 and 007 are different files, so an index has its width. */
typedef struct {
    uint64_t value;
    int width;
} tn_index;

typedef struct {
    uint64_t count;
    tn_index only;            /* while there is just one */
    struct tn_chunks *chunks; /* after that */
} tn_indexes;

/* Says whether it is new. */
bool tn_indexes_add(tn_indexes *set, tn_index index);

/* Must come between adding and tn_indexes_next(). */
void tn_indexes_sort(tn_indexes *set);

/* Moves `at` to the least member that is not below it, by value and then width. */
bool tn_indexes_next(const tn_indexes *set, tn_index *at);

/* The end of the values from `member` on that are all there in its width, and in no other. */
uint64_t tn_indexes_series_end(const tn_indexes *set, tn_index member);

void tn_indexes_clear(tn_indexes *set);

#endif
