/* Which of the numbers that a set skips stand for lost files. */
#ifndef TN_FILENAMES_HOLES_H
#define TN_FILENAMES_HOLES_H

#include "filenames/neighbours.h"

/* The indexes, as tn_series, that a set lacks and that neither skip by design nor belong to a
 * neighbour. `is_proven` is set if its names leave no other reading than a loss. */
GArray *tn_set_holes(tn_neighbours *neighbours, const tn_set *set, bool *is_proven);

/* Whether a set has every file of its directory that is named like its own. */
bool tn_is_all_of_set(tn_neighbours *neighbours, const tn_set *set);

#endif
