/* Making splits of the files that patterns or lists name. */
#ifndef TN_LAYOUT_NAMED_FILES_H
#define TN_LAYOUT_NAMED_FILES_H

#include "layout/listing.h"

/* The deepest directory that holds all the files, of which there is at least one; or ".". */
char *tn_common_dir(const GPtrArray *files);

/* Fails with SYNTAX unless a split expression could name that split. */
bool tn_require_split_name(const char *name, tfdsname_error **error);

/* Makes a split of paths that start with the dataset's directory. `subdir` is tn_list_shard()'s. */
bool tn_list_files(tn_loading *loading, const char *name, const GPtrArray *files,
                   const char *subdir, tfdsname_error **error);

#endif
