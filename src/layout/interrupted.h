/* Whether a rename is under way in a dataset's directory. */
#ifndef TN_LAYOUT_INTERRUPTED_H
#define TN_LAYOUT_INTERRUPTED_H

#include "storage/store.h"

#define TN_JOURNAL_PREFIX ".tfdsname"

/* The journal's file name says how far the rename has come, as a rename of it is atomic. */
typedef enum {
    TN_NO_JOURNAL,
    TN_WRITING,  /* nothing else has changed yet */
    TN_STAGING,  /* each file has its old name, or is in the staging directory */
    TN_PLACING,  /* each file is in the staging directory, or has its new name */
    TN_FINISHED, /* these are numbered from 1, so that undo can go back several */
} tn_stage;

char *tn_journal_path(const char *dir, tn_stage stage, unsigned number);

/* The stage of an unfinished rename in `dir`, or TN_NO_JOURNAL. */
bool tn_unfinished_stage(tn_store *store, const char *dir, tn_stage *stage, tfdsname_error **error);

/* Fails with INTERRUPTED if there is one. */
bool tn_require_no_rename(tn_store *store, const char *dir, tfdsname_error **error);

#endif
