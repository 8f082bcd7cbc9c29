/* The body of a prepared rename or undo. */
#ifndef TN_RENAME_RENAME_H
#define TN_RENAME_RENAME_H

#include <tfdsname/rename.h>

#include "layout/data_dir.h"
#include "layout/tfds.h"
#include "lookup/lookup.h"
#include "rename/journal.h"

struct tfdsname_rename {
    tn_journal journal;
    tn_store *store;
    char *dir;      /* where the dataset is now; this and the next are absolute */
    char *data_dir; /* NULL while it is not known */
    bool is_undo;
    tn_stage stage;  /* of the journal on disk */
    unsigned number; /* in the journal's name once it is finished */
    bool applied;
    bool is_retreat;  /* it failed, and is taking itself back */
    GPtrArray *shown; /* from, to, from, to... */
    GPtrArray *edits;
    tfdsname_error *warnings;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_rename, tfdsname_rename_free)

/* Finds the dataset, which must be local, and starts a rename that changes nothing yet. */
tfdsname_rename *tn_rename_start(const char *dataset, const tfdsname_options *options,
                                 tn_location *location, tfdsname_error **error);

/* Fills `shown`, with paths that start as the user's did. */
void tn_rename_show(tfdsname_rename *self, const tn_location *location);

/* Sets `content` to a small file's bytes, or to NULL if it is absent. */
bool tn_read_content(const tfdsname_rename *self, const char *base, const char *relative,
                     GBytes **content, tfdsname_error **error);
bool tn_same_content(GBytes *a, GBytes *b);

static inline tn_json_doc *tn_parse_content(GBytes *content, const char *name,
                                            tfdsname_error **error)
{
    size_t size = 0;
    const char *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    return tn_json_parse(bytes ? bytes : "", size, name, NULL, error);
}

/* The content that a rename or undo starts from, and the one that it leaves. */
static inline GBytes *tn_edit_source(const tfdsname_rename *self, const tn_edit *edit)
{
    return self->is_undo ? edit->after : edit->before;
}

static inline GBytes *tn_edit_target(const tfdsname_rename *self, const tn_edit *edit)
{
    return self->is_undo ? edit->before : edit->after;
}

/* Fails if a file in the dataset's directory that is to be edited is a symlink. */
bool tn_require_no_symlink(const tfdsname_rename *self, const char *name, tfdsname_error **error);

/* Starts a draft anew, with the mode and owner of the file `like`. Returns its descriptor or -1. */
int tn_create_draft(const char *draft, const char *like, tfdsname_error **error);

/* The steps of preparing, in order. The first changes `doc`, and the second moves the directory. */
bool tn_prepare_metadata(tfdsname_rename *self, tn_json_doc *doc, const tfdsname_reference *to,
                         const char *text, const tfdsname_options *options,
                         const tfdsname_dataset *before, tfdsname_error **error);
bool tn_prepare_dir(tfdsname_rename *self, const tfdsname_reference *to,
                    const tfdsname_dataset *before, tfdsname_error **error);
bool tn_prepare_files(tfdsname_rename *self, const tfdsname_dataset *before,
                      const tfdsname_dataset *after, tfdsname_error **error);

/* Looks for symlinks around the dataset that the moves would break. They stop a rename, and draw a
 * warning from an undo. */
bool tn_find_broken_links(tfdsname_rename *self, tfdsname_error **error);

/* Lists the parents of base/relative that are not there yet in `new_dirs`. Fails if one is on
 * another file system than the dataset, or is no directory; a symlink is one only `through_links`.
 * The deepest that is there must be writable. */
bool tn_prepare_parents(const tfdsname_rename *self, const char *base, const char *relative,
                        bool through_links, GPtrArray *new_dirs, tfdsname_error **error);

/* Notes who may use the parents of `from`, and gives the new parents of `to` the same, level by
 * level. */
void tn_prepare_accesses(const char *base, const char *from, const char *to, GHashTable *accesses);

/* Staging overwrites, so the directory for it must start out empty. */
bool tn_require_staging_free(const tfdsname_rename *self, tfdsname_error **error);

/* Counts the datasets of a name that have this config, which may be NULL. */
bool tn_count_with_config(const tfdsname_rename *self, const char *name, const char *config,
                          unsigned *count, tfdsname_error **error);

#endif
