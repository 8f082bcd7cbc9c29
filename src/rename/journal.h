/* The record of a rename, kept in the dataset's directory. tfdsname-rename(7) gives its format. */
#ifndef TN_RENAME_JOURNAL_H
#define TN_RENAME_JOURNAL_H

#include "layout/interrupted.h"
#define TN_STAGING_DIR ".tfdsname-files"
#define TN_STAGED_DRAFT TN_STAGING_DIR "/draft"

typedef struct {
    char *from;
    char *to;
} tn_renaming;

/* A small file's whole content before and after; NULL where it does not exist. */
typedef struct {
    char *path;
    GBytes *before;
    GBytes *after;
} tn_edit;

typedef struct {
    tn_renaming dir;     /* from the data dir; both NULL if it stays */
    tn_edit metadata;    /* from the dataset's directory, as are the next three */
    GArray *indexes;     /* of tn_edit */
    GArray *files;       /* of tn_renaming */
    GPtrArray *new_dirs; /* parents first */
    GArray *defaults;    /* of tn_edit; from the data dir, as is the next */
    GPtrArray *new_outer_dirs;
    GHashTable *accesses; /* of the old and new directories inside, as by tn_access_of() */
    GHashTable *outer_accesses;
} tn_journal;

void tn_journal_init(tn_journal *journal);
void tn_journal_clear(tn_journal *journal);

/* Gives NULL if memory runs out. */
GBytes *tn_journal_write(const tn_journal *journal);

/* Whether what that writes is within the limits of reading it. */
bool tn_journal_fits(const tn_journal *journal);

/* Fails with METADATA if it is damaged, too new, or leads out of the data dir. */
bool tn_journal_read(tn_journal *journal, tn_store *store, const char *path,
                     tfdsname_error **error);

bool tn_count_finished(tn_store *store, const char *dir, unsigned *count, tfdsname_error **error);

#endif
