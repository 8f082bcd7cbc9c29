/* The places that the options and the environment give to namespaces. */
#ifndef TN_LOOKUP_NAMESPACES_H
#define TN_LOOKUP_NAMESPACES_H

#include <stdbool.h>

#include "base/options.h"

/* Sets `place` to that of a namespace in snake case, or to NULL if it is not defined. Fails with
 * ARGUMENT for any definition that is malformed. */
bool tn_namespace_place(const tfdsname_options *options, const char *name, char **place,
                        tfdsname_error **error);

/* Fails with NOT_FOUND, and names the nearest namespace that is defined or built in. */
bool tn_fail_undefined_namespace(const tfdsname_options *options, const char *name,
                                 tfdsname_error **error);

#endif
