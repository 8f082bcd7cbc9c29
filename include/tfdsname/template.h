/* Templates such as {DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}; see tfdsname-grammar(7). They
 * never change once made, and no function here touches a file. */
#ifndef TFDSNAME_TEMPLATE_H
#define TFDSNAME_TEMPLATE_H

#include <tfdsname/paths.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_template tfdsname_template;

#define TFDSNAME_DEFAULT_TEMPLATE "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"

typedef enum tfdsname_field {
    TFDSNAME_FIELD_DATASET,
    TFDSNAME_FIELD_SPLIT,
    TFDSNAME_FIELD_FILE_FORMAT,
    TFDSNAME_FIELD_DIR, /* a directory or URL before every path; empty is none */
    TFDSNAME_FIELD_TEXT /* the template itself */
} tfdsname_field;

/* One text that stands for all of a template's paths. */
typedef enum tfdsname_notation {
    TFDSNAME_AS_PATTERN, /* x@8, or x* without a count */
    TFDSNAME_AS_PREFIX,  /* x */
    TFDSNAME_AS_BRACES,  /* x-{00000..00007}-of-00008 */
    TFDSNAME_AS_GLOB,    /* x-*-of-00008 */
    TFDSNAME_AS_REGEX    /* for PCRE2 and Python; variables may be unset */
} tfdsname_notation;

/* NULL or empty text is the default template. No variable has a value yet, not even the file
 * format. Fails with SYNTAX or LIMIT. */
tfdsname_template *tfdsname_template_parse(const char *text, tfdsname_error **error);

/* The same for a template that TFDS is to read: widths and variables in lower case fail with
 * SYNTAX. As in TFDS, it may give several shards one path. Since 0.4. */
tfdsname_template *tfdsname_template_parse_tfds(const char *text, tfdsname_error **error);
void tfdsname_template_free(tfdsname_template *tmpl);

/* A field, or NULL where it is unset. */
const char *tfdsname_template_get(const tfdsname_template *tmpl, tfdsname_field field);

/* A copy with one field changed; NULL unsets it. */
tfdsname_template *tfdsname_template_with(const tfdsname_template *tmpl, tfdsname_field field,
                                          const char *value, tfdsname_error **error);

/* The number in the path of the shard with index 0. Since 0.4. */
uint64_t tfdsname_template_start(const tfdsname_template *tmpl);

/* A copy with another such number. Fails with LIMIT above 10^9, and with ARGUMENT for any but 0 in
 * a template for TFDS. Since 0.4. */
tfdsname_template *tfdsname_template_with_start(const tfdsname_template *tmpl, uint64_t start,
                                                tfdsname_error **error);

/* The name of the user's variable `i`, such as "date", in the order of the text; NULL past the
 * last. Unless it is NULL, `value` gets the variable's value or NULL. Since 0.4. */
const char *tfdsname_template_variable(const tfdsname_template *tmpl, size_t i, const char **value);

/* A copy with a value for one of the user's variables; NULL unsets it. Fails with ARGUMENT if the
 * template has no such variable, and with SYNTAX for a value that is empty or holds a slash.
 * Since 0.4. */
tfdsname_template *tfdsname_template_with_variable(const tfdsname_template *tmpl, const char *name,
                                                   const char *value, tfdsname_error **error);

/* Writes the path of one shard, without allocating. `shards` may be TFDSNAME_UNKNOWN if the
 * template has no total. Returns 0 on failure: UNSET (the offset is the variable's), RANGE,
 * LIMIT, or SYNTAX if several shards would have this path. */
size_t tfdsname_template_format(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                                char *buffer, size_t size, tfdsname_error **error);

/* The paths of all shards. */
tfdsname_paths *tfdsname_template_paths(const tfdsname_template *tmpl, uint64_t shards,
                                        tfdsname_error **error);

/* Returns the template in a notation. Either number may be TFDSNAME_UNKNOWN, and for PATTERN and
 * PREFIX `index` must be. Only REGEX allows a variable of text to be unset. Unless it is
 * NULL, `warnings` gets NULL or a list to free. */
char *tfdsname_template_describe(const tfdsname_template *tmpl, tfdsname_notation notation,
                                 uint64_t index, uint64_t shards, tfdsname_error **warnings,
                                 tfdsname_error **error);

TFDSNAME_END_DECLS

#endif
