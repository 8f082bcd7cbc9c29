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

#endif
