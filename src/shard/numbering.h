/* Where the numbers are in the name of a shard, whoever wrote it. */
#ifndef TN_SHARD_NUMBERING_H
#define TN_SHARD_NUMBERING_H

#include "base/number.h"

/* Longer numbers are not indexes. */
#define TN_INDEX_DIGITS 18

#define TN_HASH_LENGTH 17 /* a dash and 16 hex digits */

/* How a name spells its index. */
typedef enum {
    TN_BARE,    /* x-2 */
    TN_OF,      /* x-2-of-8 or x_2_of_8 */
    TN_PART_OF, /* x.part2of8 or x-shard2of8 */
    TN_RANK_OF, /* x_world_size_8_rank_2.pt */
    TN_LETTERS, /* x.partac */
} tn_spelling;

/* Offsets in a path. An index may be followed by its total, and then by a hash. */
typedef struct {
    size_t name; /* where its last component starts */
    size_t index;
    size_t index_end;
    size_t total;     /* where its digits start */
    size_t total_end; /* index_end if no total follows the index */
    tn_spelling spelling;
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
    return at->spelling != TN_BARE && at->spelling != TN_LETTERS;
}

/* The total's value, or UINT64_MAX. */
uint64_t tn_total_of(const char *path, const tn_numbering *at);

/* Whether a path's name has an index and a total. */
bool tn_find_total(const char *path, size_t length, tn_numbering *found);

static inline bool tn_names_total(const char *path)
{
    return tn_find_total(path, strlen(path), &(tn_numbering){0});
}

/* Finds an index that a total, a hash or its letters mark as one. `name` is set in any case. */
bool tn_find_any_marked_index(const char *path, size_t length, tn_numbering *found);

/* The same, but only for the marks that datasets use: -of-TOTAL, _of_TOTAL or a hash. */
bool tn_find_marked_index(const char *path, size_t length, tn_numbering *found);

/* A path with all its numbers made alike. */
char *tn_skeleton_of(const char *path);

/* The value of the index. Letters count from aa, which is 0. */
uint64_t tn_index_of(const char *path, const tn_numbering *at);

/* Whether one of the words, up to a NULL, and perhaps a separator stand before `end`. */
bool tn_follows_one_of(const char *path, size_t end, const char *const *words);

/* Whether the number that would follow these bytes counts training steps, as in checkpoint-500. */
bool tn_ends_in_step(const char *path, size_t length);

/* Whether a name is that of a rank's file in a PyTorch distributed checkpoint: __2_0.distcp. */
bool tn_is_rank_file(const char *name);

/* Where the extension of the name at `name` starts: trailing dot-groups that start with a letter.
 * In "x.tfrecord-00001" the dash makes that group no extension, and ".part001" is none either. */
size_t tn_extension_start(const char *path, size_t name, size_t length);

/* Moves `start` and `end` to the next run of digits that can be an index, from `*end` to `limit`.
 */
bool tn_next_digits(const char *path, size_t limit, size_t *start, size_t *end);

#endif
