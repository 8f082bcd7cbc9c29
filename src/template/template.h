/* The body of a template, and formatting without checks. */
#ifndef TN_TEMPLATE_TEMPLATE_H
#define TN_TEMPLATE_TEMPLATE_H

#include <tfdsname/template.h>

#include "base/text.h"
#include "shard/paths.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_template, tfdsname_template_free)

/* The first three are those of tfdsname_field. */
typedef enum {
    TN_VAR_DATASET,
    TN_VAR_SPLIT,
    TN_VAR_FILE_FORMAT,
    TN_VAR_INDEX,
    TN_VAR_SHARDS,
    TN_LITERAL,
} tn_variable;

typedef struct {
    tn_variable variable;
    const char *text; /* a literal, or a variable's value; NULL if it has none */
    size_t length;
    size_t offset; /* in the template's text */
} tn_piece;

struct tfdsname_template {
    char *fields[TFDSNAME_FIELD_TEXT + 1];
    char *prefix; /* the directory as it stands before a path */
    tn_piece *pieces;
    size_t piece_count;
};

/* All fields at once, indexed by tfdsname_field. */
tfdsname_template *tn_template_new(const char *const *fields, tfdsname_error **error);
tfdsname_template *tn_template_copy(const tfdsname_template *tmpl);

/* How often a variable stands in it. */
size_t tn_template_uses(const tfdsname_template *tmpl, tn_variable variable);

/* Fails with UNSET at the first piece of `variable` that has no value. */
bool tn_template_require(const tfdsname_template *tmpl, tn_variable variable,
                         tfdsname_error **error);
bool tn_template_require_values(const tfdsname_template *tmpl, tfdsname_error **error);

/* Fails with RANGE or LIMIT. Either number may be TFDSNAME_UNKNOWN. */
bool tn_validate_shard(uint64_t index, uint64_t shards, tfdsname_error **error);

/* Puts one path of a template that has all its values. Returns where its first index ends, or 0. */
size_t tn_template_put(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                       tn_buffer *out);

/* Sets `run` to as many as it can of `count` shards from `index`. Their length must be checked. */
void tn_template_run(const tfdsname_template *tmpl, uint64_t index, uint64_t count, uint64_t shards,
                     tn_run *run);

#endif
