/* Splits whose files the user lists one by one. A list is taken as given: none of its files is left
 * out, and no other is looked for. */
#ifndef TN_LAYOUT_FILE_LISTS_H
#define TN_LAYOUT_FILE_LISTS_H

#include "layout/layout.h"

/* The split "train", in the deepest directory that holds all its files. */
tn_outcome tn_load_file_list(tn_loading *loading, const char *const *paths, size_t count,
                             tfdsname_error **error);

/* As tn_load_named_patterns(), but `lists` has the paths of each split with the pattern
 * TN_GIVEN_FILES. They must lead into loading->dir. */
tn_outcome tn_load_named_lists(tn_loading *loading, const GPtrArray *pairs, GHashTable *lists,
                               tfdsname_error **error);

#endif
