/* What the shape of a data dir says of the directories in it. */
#ifndef TN_WITNESS_DATA_DIR_H
#define TN_WITNESS_DATA_DIR_H

#include "witness/inspection.h"

/* The finding for a version's directory that look-up passes over; NULL if that is empty. */
tn_finding *tn_judge_passed_over(tn_store *store, const char *dir);

#endif
