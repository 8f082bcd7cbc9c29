/* Dataset names, and the two ways to spell them. */
#ifndef TFDSNAME_NAME_H
#define TFDSNAME_NAME_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

/* Whether `text` is a bare name: an ASCII letter, then letters, numbers and underscores. */
bool tfdsname_name_validate(const char *text, tfdsname_error **error);

/* FooBARBaz to foo_bar_baz, and foo_bar to FooBar. They fail with SYNTAX unless `text` is UTF-8. */
char *tfdsname_name_to_snake(const char *text, tfdsname_error **error);
char *tfdsname_name_to_camel(const char *text, tfdsname_error **error);

/* How a dataset's files start: my_ds-train for MyDs and train. `split` may be NULL. */
char *tfdsname_name_prefix(const char *name, const char *split, tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
