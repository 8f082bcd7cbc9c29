/* Shard sets: any list of paths, folded into exact patterns with their gaps, by the rules of
 * tfdsname-grammar(7). No function here touches a file. */
#ifndef TFDSNAME_SETS_H
#define TFDSNAME_SETS_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_sets tfdsname_sets;

/* Flags of tfdsname_sets_pattern(). */
enum { TFDSNAME_SETS_BRACES = 1 };

/* A map has a character for each shard, or for each of up to this many equal stretches:
 * '#' there, '.' missing, '+' partly missing, 'x' damaged, '-' not looked at. */
#define TFDSNAME_MAP_MAX 64

tfdsname_sets *tfdsname_sets_new(void);
void tfdsname_sets_free(tfdsname_sets *sets);

/* A repeated path counts once. Fails with SYNTAX (empty, or with a NUL), LIMIT, or ARGUMENT after
 * tfdsname_sets_finish(). */
bool tfdsname_sets_add(tfdsname_sets *sets, const char *path, size_t length,
                       tfdsname_error **error);

/* The same for a file whose size is known, so that tfdsname_check_sets() sees an empty shard.
 * Since 0.4. */
bool tfdsname_sets_add_sized(tfdsname_sets *sets, const char *path, size_t length, uint64_t size,
                             tfdsname_error **error);

/* Ends the adding, and returns the number of sets. They are in first-seen order; a file in no set
 * is one of its own. Until then, and past the count, the answers below are NULL, 0 or false. */
size_t tfdsname_sets_finish(tfdsname_sets *sets);

/* A pattern for exactly the files of set `i`. One past TFDSNAME_PATTERN_MAX does not parse. */
char *tfdsname_sets_pattern(const tfdsname_sets *sets, size_t i, unsigned flags);

/* How many files it has, and how many the total in their names implies, or TFDSNAME_UNKNOWN. */
uint64_t tfdsname_sets_present(const tfdsname_sets *sets, size_t i);
uint64_t tfdsname_sets_expected(const tfdsname_sets *sets, size_t i);

/* The first range of missing indexes from `from` on, both ends included. */
bool tfdsname_sets_missing(const tfdsname_sets *sets, size_t i, uint64_t from, uint64_t *first,
                           uint64_t *last);

/* Writes the map of its indexes. TFDSNAME_MAP_MAX + 1 bytes are always enough. */
size_t tfdsname_sets_map(const tfdsname_sets *sets, size_t i, char *buffer, size_t size);

TFDSNAME_END_DECLS

#endif
