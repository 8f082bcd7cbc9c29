/* Whether a walk can be read within its budget of memory and the limit on open files. */
#ifndef TN_MIX_NEEDS_H
#define TN_MIX_NEEDS_H

#include "mix/fetcher.h"

/* It estimates from the start of one file of each source. Fails with LIMIT, or with ARGUMENT for a
 * format that can't be read. */
bool tn_require_room(const tn_fetching *all, tfdsname_error **error);

#endif
