/* The first step of a check: from targets to groups of files, and what is said of those.
 * Functions that give a bool fail with CANCELLED, or because a target can't be checked. */
#ifndef TN_CHECK_FIND_H
#define TN_CHECK_FIND_H

#include "check/absences.h"
#include "layout/loose.h"

/* How far a dataset accounts for a directory below its own. */
typedef enum { TN_UNCOVERED, TN_SHARED, TN_OWNED } tn_cover;

/* A dataset's manifest, as a witness of one of its splits. */
static inline tn_fact_source tn_fact_source_of(const tfdsname_dataset *dataset,
                                               const tn_split *split)
{
    return (tn_fact_source){split->manifest ? split->manifest : dataset->manifest, TN_NEEDED,
                            .is_manifest = true, .is_index = dataset->layout->is_index,
                            .dialect = dataset->dialect};
}

/* find_targets.c: what the user named; without any, the data dirs. A target that can't be checked
 * is an error in the report. */
bool tn_add_targets(tn_job *job, const char *const *targets, size_t count, tfdsname_error **error);

/* find_patterns.c. What wildcards matched goes to `matches` if a worker takes only some of it. */
bool tn_add_pattern(tn_job *job, const char *text, tfdsname_sets *matches, tfdsname_error **error);

/* find_tree.c: a directory, at every depth. A worker that is dealt one by a pattern gets all of it,
 * which the second sees to. */
bool tn_add_tree(tn_job *job, const char *dir, tfdsname_error **error);
void tn_add_named_dir(tn_job *job, const char *dir);

/* Reports the temporary files that are not judged as loose ones: the hidden ones, or with
 * `is_owned` all. */
void tn_find_leftovers(tn_job *job, const char *dir, const GArray *entries, bool is_owned);

/* find_manifests.c: the dataset in a directory, if any. Sets `is_loose` unless it owns that. */
bool tn_add_dataset_dir(tn_job *job, tn_loading *loading, bool *is_loose, tfdsname_error **error);
/* One that the caller opened, with what its directory's other manifests and witnesses say. */
bool tn_add_opened(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error);
/* One that was just loaded, after counting the examples that the selection needs. */
bool tn_add_loaded(tn_job *job, tfdsname_dataset *dataset, tfdsname_error **error);

/* find_datasets.c: a dataset's files, held to its manifest. */
bool tn_add_dataset(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error);
/* Makes a finding of why a metadata file did not load, unless a store or the request is at fault.
 */
bool tn_find_bad_metadata(tn_job *job, const char *path, tfdsname_error **cause,
                          tfdsname_error **error);

/* find_sets.c: files without a manifest, held to what their names promise. */
void tn_add_found_sets(tn_job *job, const tfdsname_sets *sets);
/* Those that wildcards matched. Only an absent file that fits one of them is missing. */
void tn_add_matched_sets(tn_job *job, const tfdsname_sets *sets, const GPtrArray *wildcards);
/* Those of a listing, which can't be looked at. */
void tn_add_listed_sets(tn_job *job, const tfdsname_sets *sets);
/* Looks for the rest of the sets whose files were named one by one, as by a shell's wildcard. */
void tn_find_rest_of_sets(tn_job *job, const tfdsname_sets *sets);

/* find_evidence.c: the witnesses in a directory that was searched, whose groups start at `first`.
 * Of the inspection, the caller sets the paths, any entries, and `has_manifest`. */
void tn_collect_facts_in(tn_job *job, tn_inspection inspection, guint first);
/* A manifest as a witness of one split, whose files are then checked or not as `by` needs. */
void tn_collect_split_facts(tn_job *job, const char *dir, tn_fact_source by, const tn_split *split);
/* The same for the files that it records beside its splits, an index's offsets among them. */
void tn_collect_other_facts(tn_job *job, const tfdsname_dataset *dataset);
/* Notes a directory at which a search started. */
void tn_note_root(tn_job *job, const char *dir);
/* Once all files are known: the witnesses above those directories, and beside and above the files
 * that no search found. */
bool tn_collect_facts_above(tn_job *job, tfdsname_error **error);

#endif
