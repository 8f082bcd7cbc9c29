/* Where the numbers are in the name of a shard, whoever wrote it. */
#ifndef TN_SHARD_NUMBERING_H
#define TN_SHARD_NUMBERING_H

#include "base/number.h"

/* Longer numbers are not indexes. */
#define TN_INDEX_DIGITS 18

#define TN_HASH_LENGTH 17 /* a dash and 16 hex digits */

/* Offsets in a path. An index may be followed by -of-TOTAL or _of_TOTAL, and then by a hash. */
typedef struct {
    size_t name; /* where its last component starts */
    size_t index;
    size_t index_end;
    size_t total_end; /* index_end if there is no total */
    bool has_hash;
} tn_numbering;

/* How wide shard numbers are padded, for a count that may be UINT64_MAX for unknown. */
static inline int tn_shard_width(uint64_t shards)
{
    return shards == UINT64_MAX || shards < 100000 ? 5 : tn_digit_count(shards);
}

/* Spells what @N stands for in the name of one shard: -00002-of-00008. */
typedef struct {
    char text[48];
} tn_shard_numbers;
tn_shard_numbers tn_spell_numbers(uint64_t index, uint64_t total);

/* The one rule for whether a set's indexes are 1 to its total. */
static inline bool tn_counts_from_one(bool has_zero, bool has_total)
{
    return has_total && !has_zero;
}

static inline bool tn_has_total(const tn_numbering *at)
{
    return at->total_end > at->index_end;
}

/* The total's value, or UINT64_MAX. */
uint64_t tn_total_of(const char *path, const tn_numbering *at);

/* Whether a path's name has an index and a total. */
bool tn_find_total(const char *path, size_t length, tn_numbering *found);

/* Finds an index that a total or a hash marks as one. `name` is set in any case. */
bool tn_find_marked_index(const char *path, size_t length, tn_numbering *found);

/* Where the extension of the name at `name` starts: trailing dot-groups that start with a letter.
 * In "x.tfrecord-00001" the dash makes that group no extension. */
size_t tn_extension_start(const char *path, size_t name, size_t length);

/* Moves `start` and `end` to the next run of digits that can be an index, from `*end` to `limit`.
 */
bool tn_next_digits(const char *path, size_t limit, size_t *start, size_t *end);

#endif
