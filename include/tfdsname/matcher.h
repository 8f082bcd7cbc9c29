/* Matching paths against a template. A matcher keeps its last match, so make one per thread. */
#ifndef TFDSNAME_MATCHER_H
#define TFDSNAME_MATCHER_H

#include <tfdsname/template.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_matcher tfdsname_matcher;

/* A variable that has a value matches just that value. The template's directory is not used. */
tfdsname_matcher *tfdsname_matcher_new(const tfdsname_template *tmpl, tfdsname_error **error);
void tfdsname_matcher_free(tfdsname_matcher *matcher);

/* Matches the end of `path`: as many components as the template has. It allocates nothing. Returns
 * 1 for a match, 0 for none, or -1 with LIMIT. The functions below read from `path`: keep it while
 * you use them. */
int tfdsname_matcher_match(tfdsname_matcher *matcher, const char *path, size_t length,
                           tfdsname_error **error);

/* The dataset, split or file format of the last match, without a closing NUL; or NULL. */
const char *tfdsname_matcher_get(const tfdsname_matcher *matcher, tfdsname_field field,
                                 size_t *length);

/* The same for variable `i` of tfdsname_template_variable(). Since 0.4. */
const char *tfdsname_matcher_variable(const tfdsname_matcher *matcher, size_t i, size_t *length);

/* The numbers of the last match, or TFDSNAME_UNKNOWN for one that the template lacks. The index
 * counts from 0, whatever the template's start. */
uint64_t tfdsname_matcher_index(const tfdsname_matcher *matcher);
uint64_t tfdsname_matcher_shards(const tfdsname_matcher *matcher);

/* A copy of the template with the values of the last match. */
tfdsname_template *tfdsname_matcher_template(const tfdsname_matcher *matcher,
                                             tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
