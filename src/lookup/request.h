/* A reference together with the options: what is wanted, and where to look. */
#ifndef TN_LOOKUP_REQUEST_H
#define TN_LOOKUP_REQUEST_H

#include "caches/caches.h"
#include "name/reference.h"
#include "storage/store.h"

typedef struct {
    tfdsname_reference *reference;
    const char *namespace;
    const char *name; /* NULL for all in the namespace, or in the data dirs */
    const char *config;
    const char *version;
    const tn_cache *cache; /* of a built-in namespace, or NULL */
    GPtrArray *data_dirs;  /* clean, and no two the same; none if only the cache can answer */
    const char *file_format;
    GPtrArray *conditions; /* the kwargs that look-up has no use for: key, value, key, value... */
} tn_request;

/* `text` may be NULL. Fails as tfdsname_reference_parse(), with CONFLICT, or with NOT_FOUND for a
 * namespace that is not defined. */
bool tn_request_init(tn_request *request, const char *text, const tfdsname_options *options,
                     tfdsname_error **error);

/* Whether text such as "lab:" stands for all that a namespace holds. */
bool tn_is_whole_namespace(const char *text);

/* As tn_request_init(), but it takes such text too. */
bool tn_request_init_many(tn_request *request, const char *text, const tfdsname_options *options,
                          tfdsname_error **error);

/* Fails with ARGUMENT if there are conditions, for what takes only whole datasets. */
bool tn_require_no_conditions(const GPtrArray *conditions, tfdsname_error **error);

void tn_request_clear(tn_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_request, tn_request_clear)

#endif
