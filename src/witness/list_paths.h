/* Which files a checksum list means, if it was made from another directory than its own. */
#ifndef TN_WITNESS_LIST_PATHS_H
#define TN_WITNESS_LIST_PATHS_H

#include "witness/inspection.h"

typedef enum { TN_LIST_MATCHED, TN_LIST_UNMATCHED, TN_LIST_AMBIGUOUS } tn_list_match;

/* Rewrites a list's clean paths so that they start at the inspected directory. A path that lies
 * outside of that becomes NULL. Without a match, the paths stay as they are. */
tn_list_match tn_match_list_paths(tn_inspection *inspection, GPtrArray *paths);

#endif
