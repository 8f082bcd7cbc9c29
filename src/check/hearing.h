/* Hearing the witnesses, and adding what they say to a check's files. */
#ifndef TN_CHECK_HEARING_H
#define TN_CHECK_HEARING_H

#include "check/job.h"

/* Hears those in a directory that was searched, whose groups start at `first`. Of the scene, the
 * caller sets the paths, any entries, and `has_manifest`. */
void tn_hear_dir(tn_job *job, tn_scene scene, guint first);

/* Takes a manifest as a witness of one split, whose files are then checked or not as `by` needs. */
void tn_hear_split(tn_job *job, const char *dir, tn_testimony by, const tn_split *split);

/* The same for the files that it records beside its splits, an index's offsets among them. */
void tn_hear_others(tn_job *job, const tfdsname_dataset *dataset);

/* Notes a directory at which a search started. */
void tn_note_root(tn_job *job, const char *dir);

/* Once all files are known, hears the witnesses above those directories, and beside and above the
 * files that no search found. Fails with CANCELLED. */
bool tn_hear_above(tn_job *job, tfdsname_error **error);

#endif
