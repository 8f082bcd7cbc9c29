/* One shard set. */
#ifndef TN_SETS_SET_H
#define TN_SETS_SET_H

#include <tfdsname/sets.h>

#include "pattern/series.h"
#include "sets/indexes.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_sets, tfdsname_sets_free)

typedef struct {
    tn_index index;
    uint64_t hash;
} tn_hashed;

/* A member's path is the prefix, its index, the total's text, any hash, and the rest. */
typedef struct {
    uint64_t order;     /* of its first path */
    tn_indexes indexes; /* empty for a name without one */
    GArray *hashed;     /* of tn_hashed, if names have hashes */
    uint64_t total;     /* or TFDSNAME_UNKNOWN */
    uint64_t first;     /* the indexes that should be there, once finished */
    uint64_t last;
    uint16_t prefix_length;
    uint16_t total_length;
    char key[]; /* a letter for its kind, the prefix, a slash, and all after the index but a hash */
} tn_set;

static inline const char *tn_set_prefix(const tn_set *set)
{
    return set->key + 1;
}

/* From the total's text on. */
static inline const char *tn_set_suffix(const tn_set *set)
{
    return set->key + set->prefix_length + 2;
}

void tn_set_finish(tn_set *set);
void tn_set_free(void *set);
uint64_t tn_set_present(const tn_set *set);
char *tn_set_pattern(const tn_set *set, unsigned flags);

/* The pattern of the set's files with these indexes, whether present or not. A hash is `*`. */
char *tn_set_pattern_of(const tn_set *set, const GArray *series);

/* The missing indexes, as tn_series in the width that their files would have. */
GArray *tn_set_missing(const tn_set *set);

/* Calls `take` with each member's path and index. */
typedef void tn_member_fn(const char *path, size_t length, tn_index index, void *data);
void tn_set_each(const tn_set *set, tn_member_fn *take, void *data);

/* The path of an index; `hash` is used only if names have one. Returns its length. */
size_t tn_set_path(const tn_set *set, tn_index index, uint64_t hash,
                   char path[TFDSNAME_TEXT_MAX + 1]);

struct tfdsname_sets {
    GHashTable *by_key; /* owns the sets until they are finished */
    GHashTable *families;
    size_t most_numbers; /* that may be the index */
    uint64_t added;
    GPtrArray *finished;
};

/* NULL past the count, or before they are finished. */
const tn_set *tn_sets_at(const tfdsname_sets *sets, size_t i);

#endif
