/* Guessing what a bad reference was meant to be. A guess is only ever a hint. */
#ifndef TN_NAME_REPAIR_H
#define TN_NAME_REPAIR_H

#include <tfdsname/error.h>

bool tn_looks_like_path(const char *text);

/* A valid reference that undoes the common mistakes in `text`, or NULL. */
char *tn_reference_repair(const char *text);

/* Adds the best hint for `text` to its error, if that is one of syntax. */
void tn_reference_hint(const char *text, tfdsname_error **error);

#endif
