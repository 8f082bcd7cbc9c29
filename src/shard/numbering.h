/* Where the numbers are in the name of a shard, whoever wrote it. */
#ifndef TN_SHARD_NUMBERING_H
#define TN_SHARD_NUMBERING_H

#include <stdbool.h>
#include <stddef.h>

#define TN_HASH_LENGTH 17 /* a dash and 16 hex digits */

/* Offsets in a path. An index may be followed by -of-TOTAL or _of_TOTAL, and then by a hash. */
typedef struct {
    size_t name; /* where its last component starts */
    size_t index;
    size_t index_end;
    size_t total_end; /* index_end if there is no total */
    bool has_hash;
} tn_numbering;

/* Finds an index that a total or a hash marks as one. `name` is set in any case. */
bool tn_find_marked_index(const char *path, size_t length, tn_numbering *found);

/* Where the extension of the name at `name` starts: trailing dot-groups that start with a letter.
 * In "x.tfrecord-00001" the dash makes that group no extension. */
size_t tn_extension_start(const char *path, size_t name, size_t length);

/* Moves `start` and `end` to the next run of digits that can be an index, from `*end` to `limit`.
 */
bool tn_next_digits(const char *path, size_t limit, size_t *start, size_t *end);

#endif
