/* From what a user typed to a directory. */
#ifndef TN_LOOKUP_LOOKUP_H
#define TN_LOOKUP_LOOKUP_H

#include "layout/tfds.h"
#include "pattern/pattern.h"

typedef enum {
    TN_IS_NOTHING,
    TN_IS_REFERENCE,
    TN_IS_DIR,
    TN_IS_MANIFEST,
    TN_IS_FILE,
    TN_IS_PATTERN
} tn_meaning;

typedef struct {
    tn_meaning meaning;
    char *dir;              /* of a reference or a manifest; or else the path itself */
    char *file_format;      /* that the options or the kwargs ask for, or NULL */
    char *data_dir;         /* of a reference, unless a cache holds it */
    char *config;           /* that a reference picks from a card, or NULL */
    GPtrArray *conditions;  /* of a reference: key, value, key, value... */
    char *version;          /* that was found, or NULL if it has none */
    char *exact;            /* the same reference, with the version that was found */
    GPtrArray *passed_over; /* the directories of its higher versions that are no dataset */
    tfdsname_error *warnings;
} tn_location;

void tn_location_clear(tn_location *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_location, tn_location_clear)

/* The options with what a reference adds to them. They borrow from both arguments. */
tn_narrowed_options *tn_options_at(const tn_location *location, const tfdsname_options *options);

/* Takes `text` for the first that fits: a reference that is found, a path that exists, a pattern,
 * the prefix of a pair of files. It is no failure if none does. */
bool tn_resolve(tn_store *store, const char *text, const tfdsname_options *options,
                tn_location *location, tfdsname_error **error);

/* What to open in place of `text`, for a relative path or pattern to start at `dir`. */
char *tn_anchor(const char *text, const char *dir, const tfdsname_options *options,
                tfdsname_error **error);

/* As tn_resolve(), but it fails unless that is a dataset's directory. */
bool tn_locate(tn_store *store, const char *text, const tfdsname_options *options,
               tn_location *location, tfdsname_error **error);

/* Fails with why `text` is neither a reference that is found nor a dataset's directory. */
bool tn_fail_neither(tn_store *store, const char *text, const tfdsname_options *options,
                     tfdsname_error **error);

/* Any text would pass for the directory of an index that lies elsewhere, so this fails unless it is
 * one. Only a check asks a store; and there a file is ARGUMENT, lest it be taken for damage. */
bool tn_require_indexed_dir(tn_store *store, const char *dir, bool for_check,
                            tfdsname_error **error);

/* Fails with CONFLICT if a reference that was found is also the path of a directory of shards,
 * other than its own. */
bool tn_require_one_meaning(tn_store *store, const char *text, const tn_location *location,
                            bool for_check, tfdsname_error **error);

#endif
