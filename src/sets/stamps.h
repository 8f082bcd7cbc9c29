/* Stamps: the UUIDs and 14-digit times in a name, which may vary from shard to shard. */
#ifndef TN_SETS_STAMPS_H
#define TN_SETS_STAMPS_H

#include <stdbool.h>
#include <stddef.h>

/* Whether these digits are a time such as 20240301010203. */
bool tn_is_time(const char *digits, size_t length);

/* Overwrites the stamps of the name at `name` with '*', and says whether there were any. A time
 * stays without `with_times`, or if the name has no other number, as it is then the index. */
bool tn_mask_stamps(char *path, size_t name, size_t length, bool with_times);

#endif
