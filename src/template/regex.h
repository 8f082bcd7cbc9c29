/* A template as a regular expression that PCRE2 and Python both read. */
#ifndef TN_TEMPLATE_REGEX_H
#define TN_TEMPLATE_REGEX_H

#include "template/template.h"

/* For matching, a variable with a value is plain text, and the directory is left out.
 * groups[variable] gets its group's number, or 0. Both functions fail with SYNTAX if no regex is
 * exact. */
char *tn_regex_for_matching(const tfdsname_template *tmpl, unsigned groups[TN_VARIABLES],
                            tfdsname_error **error);

/* For users, it is anchored and every variable has its named group. */
char *tn_regex_for_users(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                         tfdsname_error **error);

#endif
