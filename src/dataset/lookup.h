/* From what a user typed to a directory. */
#ifndef TN_DATASET_LOOKUP_H
#define TN_DATASET_LOOKUP_H

#include "dataset/dataset.h"

typedef struct {
    char *dir;
    char *file_format; /* that the options or the kwargs ask for, or NULL */
    char *data_dir;    /* NULL if the text was a path */
    tfdsname_error *warnings;
} tn_location;

void tn_location_clear(tn_location *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_location, tn_location_clear)

/* Tries `text` as a reference only. */
bool tn_locate_reference(tn_store *store, const char *text, const tfdsname_options *options,
                         tn_location *location, tfdsname_error **error);

/* Tries it as a reference, then as a path. */
bool tn_locate(tn_store *store, const char *text, const tfdsname_options *options,
               tn_location *location, tfdsname_error **error);

/* Whether an error of tn_locate_reference() leaves room for the text to mean something else. */
bool tn_is_no_such_reference(const tfdsname_error *error);

/* Fails with why `text` is neither a reference that is found nor a dataset's directory. */
bool tn_fail_neither(tn_store *store, const char *text, tfdsname_error **as_reference,
                     tfdsname_error **error);

/* Sets `config` to the default config of the name whose directory this is, or to NULL. */
bool tn_default_config(tn_store *store, const char *name_dir, char **config,
                       tfdsname_error **error);

#endif
