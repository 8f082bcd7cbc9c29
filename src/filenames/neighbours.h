/* The numbers in the names of the files around a set. They are looked up only when asked for. */
#ifndef TN_FILENAMES_NEIGHBOURS_H
#define TN_FILENAMES_NEIGHBOURS_H

#include "sets/set.h"
#include "storage/store.h"

typedef struct tn_neighbours tn_neighbours;

/* These borrow their argument. A directory that can't be listed holds no neighbour, so a failure
 * excuses no hole. */
tn_neighbours *tn_neighbours_on_disk(tn_store *store);
tn_neighbours *tn_neighbours_in_listing(const tfdsname_sets *sets);
void tn_neighbours_free(tn_neighbours *neighbours);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_neighbours, tn_neighbours_free)

/* Each kind includes the set's own files. Compression makes no difference to a name. */
typedef enum {
    TN_SAME_NAME,   /* in its directory */
    TN_SAME_ENDING, /* in its directory, whatever stands before the number */
    TN_IN_SIBLINGS, /* the same name, in its directory and those beside that */
} tn_likeness;

/* How many files of that kind have each number, for tn_number_count(). NULL stands for none. */
GHashTable *tn_numbers_around(tn_neighbours *neighbours, const tn_set *set, tn_likeness likeness);

static inline unsigned tn_number_count(GHashTable *numbers, uint64_t number)
{
    return numbers ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, GSIZE_TO_POINTER(number))) : 0;
}

#endif
