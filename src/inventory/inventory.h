/* The files in a dataset's directory, and which split each belongs to. */
#ifndef TN_INVENTORY_INVENTORY_H
#define TN_INVENTORY_INVENTORY_H

#include "layout/layout.h"
#include "pattern/series.h"

/* What is in the directory, as deep as its shards lie. */
typedef struct {
    GArray *entries;      /* sorted tn_entry items, each named by its relative path */
    GPtrArray *dirs;      /* the relative ones that hold listed shards or manifests, sorted */
    GHashTable *by_shape; /* a name without its shard numbers, to the places of such entries */
} tn_inventory;

bool tn_inventory_init(tn_inventory *inventory, tn_store *store, const tfdsname_dataset *dataset,
                       tfdsname_error **error);
void tn_inventory_clear(tn_inventory *inventory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_inventory, tn_inventory_clear)

/* A file with the name of one of a split's shards, or with other numbers in such a name. */
typedef struct {
    guint entry;
    uint64_t index;
    uint64_t shards;  /* the total in its name, or else the split's */
    bool is_unpacked; /* it is a listed shard's other form */
    bool exact;       /* spelled just as the split would with these numbers */
} tn_claim;

static inline bool tn_is_declared(const tn_claim *claim, const tn_split *split)
{
    return claim->exact && claim->shards == split->shards && claim->index < split->shards;
}

/* The tn_claim array for one split in one format, in the order of the inventory. */
GArray *tn_claim_files(const tn_inventory *inventory, const tfdsname_dataset *dataset,
                       const tn_split *split, const char *file_format, tfdsname_error **error);

/* What an entry is to the dataset. */
typedef enum { TN_OTHER_FILE, TN_SHARD, TN_STRAY, TN_LEFT_BESIDE, TN_REMOVED } tn_role;

/* Tells strays, and what the layout's library leaves beside the shards, from the other files.
 * `roles` has one for each entry, with the shards marked. */
void tn_find_strays(const tn_inventory *inventory, const tfdsname_dataset *dataset, tn_role *roles);

/* Whether a relative path is a subdirectory, which may be NULL, or lies below it. */
static inline bool tn_is_within(const char *relative, const char *subdir)
{
    return subdir && g_str_has_prefix(relative, subdir) &&
           (!relative[strlen(subdir)] || relative[strlen(subdir)] == '/');
}

/* The pattern of the shards that have these indexes, which may be past the split's. */
char *tn_shards_pattern(const tfdsname_dataset *dataset, const tn_split *split,
                        const GArray *series);

/* The numbers in their names, as tn_series. It is empty unless they are of one numbered set. */
GArray *tn_shards_numbers(const tfdsname_dataset *dataset, const tn_split *split, GArray *series);

#endif
