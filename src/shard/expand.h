/* Expanding a pattern, for callers that already have a store. */
#ifndef TN_SHARD_EXPAND_H
#define TN_SHARD_EXPAND_H

#include "shard/pattern.h"
#include "storage/store.h"

/* As tfdsname_pattern_paths(). Unless it is NULL, `unmatched` collects the words whose wildcards
 * match nothing, which are then no failure. */
tfdsname_paths *tn_pattern_expand(const tfdsname_pattern *pattern, const tfdsname_options *options,
                                  tn_store *store, GPtrArray *unmatched, tfdsname_error **error);

#endif
