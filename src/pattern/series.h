/* Writing indexes as the shortest plain braces: {00..07}, or {{00..07},09,{12..20..4}}. */
#ifndef TN_PATTERN_SERIES_H
#define TN_PATTERN_SERIES_H

#include "sets/indexes.h"

/* `count` indexes of one width, `step` apart. */
typedef struct {
    uint64_t first;
    uint64_t count;
    uint64_t step;
    int width;
} tn_series;

static inline uint64_t tn_series_last(tn_series series)
{
    return series.first + (series.count - 1) * series.step;
}

typedef struct {
    GString *out;
    size_t start;
    unsigned items;
    tn_series open; /* not yet written, as it may grow */
} tn_braces;

void tn_braces_begin(tn_braces *braces, GString *out);
void tn_braces_add(tn_braces *braces, tn_series series);
void tn_braces_end(tn_braces *braces);

#endif
