/* A reference's kwargs, with the types that Python gives them. */
#ifndef CLI_KWARGS_H
#define CLI_KWARGS_H

#include <tfdsname/reference.h>

#include "io/value.h"

/* One value, or all as a JSON object for a NULL key. */
value kwargs_value(const tfdsname_reference *reference, const char *key, GString *scratch);

#endif
