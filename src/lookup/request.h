/* A reference together with the options: what is wanted, and where to look. */
#ifndef TN_LOOKUP_REQUEST_H
#define TN_LOOKUP_REQUEST_H

#include "name/reference.h"
#include "storage/store.h"

typedef struct {
    tfdsname_reference *reference; /* NULL for "everything" */
    const char *name;
    const char *config;
    const char *version;
    GPtrArray *data_dirs; /* clean, and no two the same */
    const char *file_format;
} tn_request;

/* `text` may be NULL. Fails as tfdsname_reference_parse(), or with CONFLICT. */
bool tn_request_init(tn_request *request, const char *text, const tfdsname_options *options,
                     tfdsname_error **warnings, tfdsname_error **error);
void tn_request_clear(tn_request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_request, tn_request_clear)

#endif
