/* The Hub's tree listing, trees/COMMIT.json: every file of a repository, with size and digest. */
#ifndef TN_WITNESS_HUB_TREE_H
#define TN_WITNESS_HUB_TREE_H

#include "witness/inspection.h"

typedef struct {
    const char *path; /* from the repository's root */
    const char *etag;
    uint64_t size;
    bool is_here;
    bool is_in_whole_config; /* of the card */
    bool is_needed;          /* it is absent, though files that it belongs with are here */
} tn_tree_file;

typedef struct {
    char *path;
    GArray *files; /* of tn_tree_file, sorted by path */
    GStringChunk *strings;
} tn_hub_tree;

/* Reads the listing in `folder`, for an inspection of the repository's root. NULL if there is none
 * to use. */
tn_hub_tree *tn_hub_tree_load(tn_inspection *inspection, const char *folder, const char *commit);
void tn_hub_tree_free(tn_hub_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_hub_tree, tn_hub_tree_free)

/* Sets `is_needed`. A listing has the whole repository, also if a part was fetched on purpose. */
void tn_hub_mark_needed(tn_inspection *inspection, GArray *files);

/* Adds the facts of one file. The size of one that may have been edited is left out. */
void tn_inspection_add_tree_file(tn_inspection *inspection, const tn_hub_tree *tree,
                                 const tn_tree_file *file, bool may_be_edited);

#endif
