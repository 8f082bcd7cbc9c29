/* Why a dataset was not found, and what would find it. */
#ifndef TN_LOOKUP_DIAGNOSE_H
#define TN_LOOKUP_DIAGNOSE_H

#include "lookup/request.h"

/* The kind of a path where only advice depends on it: TN_ABSENT after a failure. */
tn_kind tn_kind_for_hint(tn_store *store, const char *path);

/* Fails with NOT_FOUND: no dataset fits the request. `default_config` is the one that was tried, or
 * NULL. */
bool tn_fail_not_found(tn_store *store, const tn_request *request, const char *default_config,
                       tfdsname_error **error);

/* Fails with `code` for a data dir that holds no dataset, or NOT_FOUND if there is none. */
bool tn_fail_no_datasets(tn_store *store, const char *data_dir, tfdsname_code code,
                         tfdsname_error **error);

/* Adds a hint for a path that is in a data dir, but is no dataset's directory, if it has one. */
bool tn_hint_for_path(tn_store *store, const char *path, tfdsname_error **error);

#endif
