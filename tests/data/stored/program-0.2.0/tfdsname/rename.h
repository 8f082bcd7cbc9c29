/* Renaming a local dataset, and undoing that. Plan first, look at the plan, then apply it. */
#ifndef TFDSNAME_RENAME_H
#define TFDSNAME_RENAME_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_rename tfdsname_rename;

/* The split `from` is to become `to`. All such pairs apply at once. */
void tfdsname_options_rename_split(tfdsname_options *options, const char *from, const char *to);

/* Plans to give a dataset the parts of the reference `to`, the template `tmpl`, and the options'
 * split names. `to` and `tmpl` may be NULL. It changes nothing, and fails with CONFLICT for a taken
 * name, NOT_FOUND for a missing shard, or as opening a dataset does. */
tfdsname_rename *tfdsname_rename_new(const char *dataset, const char *to, const char *tmpl,
                                     const tfdsname_options *options, tfdsname_error **error);

/* Plans to revert the last rename, finished or not. Fails with NOT_FOUND if there is none. */
tfdsname_rename *tfdsname_rename_new_undo(const char *dataset, const tfdsname_options *options,
                                          tfdsname_error **error);
void tfdsname_rename_free(tfdsname_rename *rename);

/* Carries the plan out, once. It takes no name that is in use, and after a failure it takes itself
 * back. If that fails too, or after a kill, the dataset opens with INTERRUPTED until an undo is
 * applied. */
bool tfdsname_rename_apply(tfdsname_rename *rename, tfdsname_error **error);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_rename_warnings(const tfdsname_rename *rename);

/* The moves: of the directory if it moves, then of each file whose name changes. */
size_t tfdsname_rename_count(const tfdsname_rename *rename);
const char *tfdsname_rename_from(const tfdsname_rename *rename, size_t i);
const char *tfdsname_rename_to(const tfdsname_rename *rename, size_t i);

/* A line for people on each edit of a metadata file; NULL after the last. */
const char *tfdsname_rename_edit(const tfdsname_rename *rename, size_t i);

TFDSNAME_END_DECLS

#endif
