/* The record of a rename, kept in the dataset's directory. tfdsname-rename(7) gives its format. */
#ifndef TN_RENAME_JOURNAL_H
#define TN_RENAME_JOURNAL_H

#include "storage/store.h"

#define TN_JOURNAL_PREFIX ".tfdsname"
#define TN_STAGING_DIR ".tfdsname-files"

/* The journal's file name says how far the rename has come, as a rename of it is atomic. */
typedef enum {
    TN_NO_JOURNAL,
    TN_WRITING,  /* nothing else has changed yet */
    TN_STAGING,  /* each file has its old name, or is in the staging directory */
    TN_PLACING,  /* each file is in the staging directory, or has its new name */
    TN_FINISHED, /* these are numbered from 1, so that undo can go back several */
} tn_stage;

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
    tn_edit metadata;    /* from the dataset's directory, as are the next two */
    GArray *files;       /* of tn_renaming */
    GPtrArray *new_dirs; /* parents first */
    GArray *defaults;    /* of tn_edit; from the data dir, as is the next */
    GPtrArray *new_outer_dirs;
    GHashTable *accesses; /* of the old and new directories inside, as by tn_access_of() */
    GHashTable *outer_accesses;
} tn_journal;

void tn_journal_init(tn_journal *journal);
void tn_journal_clear(tn_journal *journal);

GBytes *tn_journal_write(const tn_journal *journal);

/* Fails with METADATA if it is damaged, too new, or leads out of the data dir. */
bool tn_journal_read(tn_journal *journal, tn_store *store, const char *path,
                     tfdsname_error **error);

char *tn_journal_path(const char *dir, tn_stage stage, unsigned number);

/* The stage of an unfinished rename in `dir`, or TN_NO_JOURNAL. */
bool tn_unfinished_stage(tn_store *store, const char *dir, tn_stage *stage, tfdsname_error **error);

/* Fails with INTERRUPTED if there is one. */
bool tn_check_finished(tn_store *store, const char *dir, tfdsname_error **error);

unsigned tn_finished_count(tn_store *store, const char *dir);

#endif
