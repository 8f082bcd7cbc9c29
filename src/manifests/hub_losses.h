/* What the names around a split's files prove to be missing or unfinished. */
#ifndef TN_MANIFESTS_HUB_LOSSES_H
#define TN_MANIFESTS_HUB_LOSSES_H

#include "filenames/neighbours.h"
#include "layout/layout.h"
#include "pattern/glob.h"

/* The files that the patterns of one split name. */
typedef struct {
    GPtrArray *globs;
    GPtrArray *paths;
    guint present;
    const char *absent; /* the first of the paths that is not there, or NULL */
    char *pattern;      /* the first, from the dataset's directory */
    char *unnamed;      /* a pattern for absent shards whose names end in a hash; or NULL */
} tn_matches;

void tn_matches_add(tn_matches *matches, const char *path, bool is_present);
void tn_matches_clear(tn_matches *matches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_matches, tn_matches_clear)

/* What the splits of one repository share, so that no directory is searched for each anew. */
typedef struct {
    tn_globber globber;
    tn_neighbours *neighbours;
    GHashTable *unfinished; /* from a pattern of directories to the unfinished shards in them */
} tn_hub_search;

void tn_hub_search_clear(tn_hub_search *search);

/* Fails with NOT_FOUND for a hole or an unfinished write that the patterns would have matched.
 * For a check, it adds the holes to the matches instead. */
bool tn_find_losses(const tn_loading *loading, tn_hub_search *search, tn_matches *matches,
                    tfdsname_error **error);

#endif
