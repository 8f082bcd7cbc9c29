/* Joining sets that differ only in their stamps. */
#ifndef TN_SETS_MERGE_H
#define TN_SETS_MERGE_H

#include "sets/set.h"

/* Joins those of `sets` that are alike but for their stamps, and takes the emptied ones out of
 * `sets` and of their owner `by_key`. Where an index would repeat, those sets stay apart, and with
 * `all_or_none` so do all others. Says whether no index would repeat. */
bool tn_merge_stamped(GPtrArray *sets, GHashTable *by_key, bool all_or_none);

#endif
