/* Why a dataset was not found, and what would find it. */
#ifndef TN_LOOKUP_DIAGNOSE_H
#define TN_LOOKUP_DIAGNOSE_H

#include "lookup/request.h"

/* The kind of a path where only advice depends on it: TN_ABSENT after a failure. */
tn_kind tn_kind_for_hint(tn_store *store, const char *path);

/* What a look-up met that was not the answer. Each may be NULL. */
typedef struct {
    char *default_config;     /* the one that was tried */
    char *card_dir;           /* a version that fits, whose card has only `card_configs` */
    GPtrArray *card_configs;  /* empty for a download without a card */
    tfdsname_error *in_cache; /* what the cache lacks of a name that it knows */
} tn_misses;

void tn_misses_clear(tn_misses *misses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_misses, tn_misses_clear)

/* Fails with NOT_FOUND: no dataset fits the request. */
bool tn_fail_not_found(tn_store *store, const tn_request *request, const tn_misses *misses,
                       tfdsname_error **error);

/* Fails with `code` for a data dir that holds no dataset, or NOT_FOUND if there is none. */
bool tn_fail_no_datasets(tn_store *store, const char *data_dir, tfdsname_code code,
                         tfdsname_error **error);

/* Adds a hint for a path that is in a data dir, but is no dataset's directory, if it has one. */
bool tn_hint_for_path(tn_store *store, const char *path, tfdsname_error **error);

#endif
