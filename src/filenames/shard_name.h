/* Which names are those of data. */
#ifndef TN_FILENAMES_SHARD_NAME_H
#define TN_FILENAMES_SHARD_NAME_H

#include "container/container.h"
#include "shard/numbering.h"

/* Whether a file's own name says that it holds data: by a total, or by its extension. */
static inline bool tn_is_shard_name(const char *path)
{
    return tn_format_of_path(path).is_data || tn_names_total(path);
}

/* Whether a name has a number that stands apart or ends it, a date, a UUID or a hash. */
bool tn_is_numbered(const char *name);

/* Whether a path says train, or a held-out word. */
bool tn_is_named_as_split(const char *path);

/* Whether a file such as test.json or 0.txt is numbered or named after a split, though only its
 * content or the user's word can give it a format. */
bool tn_may_be_loose_shard(const char *path);

/* As tn_is_shard_name(), or such a file that is numbered as only shards are: part-0.json. */
bool tn_is_likely_shard(const char *path);

#endif
