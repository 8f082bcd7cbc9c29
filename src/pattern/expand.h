/* Expanding a pattern, for callers that already have a store. */
#ifndef TN_PATTERN_EXPAND_H
#define TN_PATTERN_EXPAND_H

#include "pattern/pattern.h"
#include "pattern/wildcard.h"

/* The words of a pattern that have wildcards. */
typedef struct {
    GPtrArray *matched;
    GPtrArray *unmatched;
} tn_wildcards;

/* As tfdsname_pattern_paths(). Unless it is NULL, `wildcards` collects the words, and one that
 * matches nothing is then no failure. */
tfdsname_paths *tn_pattern_expand(const tfdsname_pattern *pattern, const tfdsname_options *options,
                                  tn_finder *finder, tn_wildcards *wildcards,
                                  tfdsname_error **error);

/* Fails with NOT_FOUND, for a word whose wildcards match nothing. */
bool tn_fail_no_match(const char *raw, tfdsname_error **error);

#endif
