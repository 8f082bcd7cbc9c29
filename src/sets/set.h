/* One shard set. */
#ifndef TN_SETS_SET_H
#define TN_SETS_SET_H

#include <tfdsname/sets.h>

#include "pattern/series.h"
#include "sets/indexes.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_sets, tfdsname_sets_free)

/* What follows the rank in the name of its first file. */
#define TN_RANK_SUFFIX "_0.distcp"

/* The most bytes in a set's key. */
#define TN_KEY_SIZE (TFDSNAME_TEXT_MAX + 3)

typedef struct {
    tn_index index;
    uint64_t hash; /* or where the member's path starts in `paths` */
} tn_hashed;

/* A member's path is the prefix, its index, the total's text, any hash, and the rest. Where stamps
 * vary, the prefix and the rest have those of one member. */
typedef struct tn_set {
    uint64_t order;              /* of its first path */
    tn_indexes indexes;          /* empty for a name without one */
    GArray *hashed;              /* of tn_hashed, if names have hashes or their stamps vary */
    GString *paths;              /* if stamps vary: the members' paths, each with its NUL */
    const struct tn_set *firsts; /* if two numbers vary: see sets/firsts.h. Its kin share it */
    uint64_t total;              /* or TFDSNAME_UNKNOWN */
    uint64_t first;              /* the indexes that should be there, once finished */
    uint64_t last;
    tn_spelling spelling;
    uint16_t prefix_length;
    uint16_t total_length; /* 0 if the total is in the prefix, and then */
    uint16_t total_start;  /* where its digits are */
    bool stamps_vary;
    bool is_rank;     /* without a total, it still counts from 0 */
    bool is_gapless;  /* its numbers may skip */
    bool is_by_first; /* its index is the first of two numbers */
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

/* Otherwise its `firsts` has them. */
static inline bool tn_set_has_own_gaps(const tn_set *set)
{
    return !set->is_by_first || !set->firsts || set->firsts->is_gapless;
}

/* Where the last component starts in the prefix. */
size_t tn_set_name_start(const tn_set *set);

/* The key of the set that a path belongs to, with its size; and that set, still empty. */
size_t tn_set_key(const char *path, size_t length, const tn_numbering *at, char key[TN_KEY_SIZE]);
tn_set *tn_set_new(const char *path, size_t length, const tn_numbering *at);

void tn_set_finish(tn_set *set);
void tn_set_free(void *set);
uint64_t tn_set_present(const tn_set *set);
char *tn_set_pattern(const tn_set *set, unsigned flags);

/* The pattern of the set's files with these indexes, whether present or not. A hash is `*`, and
 * so is a stamp that varies. */
char *tn_set_pattern_of(const tn_set *set, const GArray *series);

/* The missing indexes, as tn_series in the width that their files would have. */
GArray *tn_set_missing(const tn_set *set);

/* Calls `take` with each member's path and index. */
typedef void tn_member_fn(const char *path, size_t length, tn_index index, void *data);
void tn_set_each(const tn_set *set, tn_member_fn *take, void *data);

/* The path of an index; `hash` is used only if names have one. Returns its length.
 * Where stamps vary it is only like a member's path: tn_set_each() gives the real ones. */
size_t tn_set_path(const tn_set *set, tn_index index, uint64_t hash,
                   char path[TFDSNAME_TEXT_MAX + 1]);

/* The same for its least index. Returns `path`. */
const char *tn_set_first_path(const tn_set *set, char path[TFDSNAME_TEXT_MAX + 1]);

enum { TN_RECENT_SETS = 128 };

struct tfdsname_sets {
    GHashTable *by_key; /* owns the sets until they are finished */
    /* Some of those, by their keys' hashes. It spares most paths the table's indirect calls. */
    struct tn_recent_set {
        tn_set *set;
        size_t key_size;
    } recent[TN_RECENT_SETS];
    GHashTable *families;
    size_t most_numbers;    /* that may be the index */
    bool fixed_stamps;      /* stamps tell sets apart, since an index repeats under them */
    bool is_partial;        /* files like these are in other sets, and may fill their gaps */
    const tn_set *firsts;   /* if these names are to be indexed by the first of two numbers */
    GPtrArray *all_firsts;  /* owns what the finished sets share */
    GPtrArray *empty_files; /* the paths that were added with a size of 0, or NULL */
    uint64_t added;
    GPtrArray *finished;
};

/* NULL past the count, or before they are finished. */
const tn_set *tn_sets_at(const tfdsname_sets *sets, size_t i);

#endif
