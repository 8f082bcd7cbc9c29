/* The one-line map of a set, as TFDSNAME_MAP_MAX describes it. */
#ifndef TN_SETS_MAP_H
#define TN_SETS_MAP_H

#include <tfdsname/sets.h>

#include "pattern/series.h"

typedef enum { TN_MAP_PRESENT = 1, TN_MAP_MISSING = 2, TN_MAP_DAMAGED = 4 } tn_map_mark;

typedef struct {
    uint64_t first;
    uint64_t per_cell;
    size_t cells;
    unsigned char marks[TFDSNAME_MAP_MAX];
} tn_map;

void tn_map_init(tn_map *map, uint64_t first, uint64_t last);

/* Indexes past the map's last are left out. */
void tn_map_add(tn_map *map, tn_series series, tn_map_mark mark);
size_t tn_map_write(const tn_map *map, char *buffer, size_t size);

#endif
