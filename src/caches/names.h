/* A tool's OWNER/NAME as the name of a reference. Case, `-`, `.` and `_` don't matter in a part. */
#ifndef TN_CACHES_NAMES_H
#define TN_CACHES_NAMES_H

#include <string.h>

#include "name/grammar.h"

static inline tn_span tn_span_of(const char *text)
{
    return (tn_span){text, strlen(text)};
}

/* Whether `wanted` is owner__name or the name alone. NULL fits all. */
bool tn_repository_fits(const char *wanted, tn_span owner, const char *name);

/* Whether any repository of an owner can fit. */
bool tn_owner_fits(const char *wanted, tn_span owner);

/* The spelling that listings and hints use. `owner` may be NULL, and is left out unless it starts
 * with a letter, as a reference must. */
char *tn_repository_name(const char *owner, const char *name);

#endif
