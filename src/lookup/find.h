/* Finding the directory that a reference stands for. */
#ifndef TN_LOOKUP_FIND_H
#define TN_LOOKUP_FIND_H

#include "lookup/diagnose.h"
#include "lookup/lookup.h"

/* Leaves location->dir NULL if the dataset is in none of the request's places, and notes in
 * `misses` what came close. `text` is for messages. */
bool tn_find_reference(tn_store *store, const char *text, const tn_request *request,
                       tn_misses *misses, tn_location *location, tfdsname_error **error);

#endif
