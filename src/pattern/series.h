/* Series of shard indexes, and the patterns that name their files. */
#ifndef TN_PATTERN_SERIES_H
#define TN_PATTERN_SERIES_H

#include "shard/numbering.h"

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

/* These take arrays of tn_series. Appending joins neighbours. */
void tn_series_append(GArray *all, tn_series series);
uint64_t tn_series_sum(const GArray *series);

/* Moves `rest` past `index`, which must be one of its own. Those before it go to `missing`. */
void tn_series_skip_to(tn_series *rest, uint64_t index, GArray *missing);

/* "2-3, 7" */
char *tn_series_text(const GArray *series);

/* The pattern of the names that have these indexes between a prefix and a suffix. */
char *tn_series_pattern(const char *prefix, size_t prefix_length, const GArray *series,
                        const char *suffix);

/* Its two forms: name@N, if that is exactly `all`; and the prefix with braces. */
bool tn_append_shorthand(GString *out, const char *prefix, size_t prefix_length, tn_series all,
                         const char *suffix);
void tn_append_series(GString *out, const char *prefix, size_t prefix_length, const GArray *series);

/* Writes the shortest plain braces: {00..07}, or {{00..07},09,{12..20..4}}. */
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
