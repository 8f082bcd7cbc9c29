/* Names in which two numbers vary, such as part-03-00001.npy: which first numbers have a file. */
#ifndef TN_SETS_FIRSTS_H
#define TN_SETS_FIRSTS_H

#include "sets/set.h"

/* `sets` differ only in numbers and stamps, and their index is their number `number`, from 0.
 * Gives a finished set of their first numbers, named with the least second number; or NULL unless
 * the index and just one other number vary. A rank always is a first number. `with_times` is as
 * for tn_mask_stamps(). */
tn_set *tn_firsts_of(const GPtrArray *sets, size_t number, bool with_times);

#endif
