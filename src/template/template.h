/* The body of a template, and formatting without checks. */
#ifndef TN_TEMPLATE_TEMPLATE_H
#define TN_TEMPLATE_TEMPLATE_H

#include <tfdsname/template.h>

#include "base/text.h"
#include "shard/paths.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_template, tfdsname_template_free)

/* The first three are those of tfdsname_field. The user's variable i is TN_VAR_USER + i. */
typedef unsigned tn_variable;
enum {
    TN_VAR_DATASET,
    TN_VAR_SPLIT,
    TN_VAR_FILE_FORMAT,
    TN_VAR_INDEX,
    TN_VAR_SHARDS,
    TN_LITERAL,
    TN_VAR_USER,
    TN_MAX_USER_VARIABLES = 32,
    TN_VARIABLES = TN_VAR_USER + TN_MAX_USER_VARIABLES,
};

/* No 64-bit number has more digits. */
enum { TN_MAX_WIDTH = 20 };

typedef struct {
    tn_variable variable;
    int width;        /* of a number; 0 for TFDS's, which depends on the shard count */
    const char *text; /* a literal, or a variable's value; NULL if it has none */
    size_t length;
    size_t offset; /* in the template's text */
} tn_piece;

typedef struct {
    char *name;
    char *value; /* or NULL */
} tn_user_variable;

struct tfdsname_template {
    char *fields[TFDSNAME_FIELD_TEXT + 1];
    char *prefix; /* the directory as it stands before a path */
    tn_piece *pieces;
    size_t piece_count;
    uint64_t start;
    bool is_for_tfds;
    unsigned user_count;
    tn_user_variable user[TN_MAX_USER_VARIABLES];
};

static inline bool tn_is_number(tn_variable variable)
{
    return variable == TN_VAR_INDEX || variable == TN_VAR_SHARDS;
}

static inline int tn_piece_width(const tn_piece *piece, uint64_t shards)
{
    return piece->width ? piece->width : tn_shard_width(shards);
}

/* The number that a piece shows, or TFDSNAME_UNKNOWN. */
static inline uint64_t tn_piece_number(const tfdsname_template *tmpl, const tn_piece *piece,
                                       uint64_t index, uint64_t shards)
{
    return piece->variable == TN_VAR_INDEX ? tn_add(index, tmpl->start) : shards;
}

/* A template that TFDS is to read, from all its fields, indexed by tfdsname_field. */
tfdsname_template *tn_template_new(const char *const *fields, tfdsname_error **error);

/* A new template from the fields, start and values of `model`, which may be a shallow copy. */
tfdsname_template *tn_template_like(const tfdsname_template *model, tfdsname_error **error);
tfdsname_template *tn_template_copy(const tfdsname_template *tmpl);

/* Sets the pieces and the names of the user's variables from the text. No variable has a value. */
bool tn_template_split(tfdsname_template *tmpl, tfdsname_error **error);

/* The first piece of a variable, or NULL. */
const tn_piece *tn_template_find(const tfdsname_template *tmpl, tn_variable variable);

/* How often a variable stands in it. */
size_t tn_template_uses(const tfdsname_template *tmpl, tn_variable variable);

/* Fails with UNSET at the first piece of `variable` that has no value. */
bool tn_template_require(const tfdsname_template *tmpl, tn_variable variable,
                         tfdsname_error **error);
bool tn_template_require_values(const tfdsname_template *tmpl, tfdsname_error **error);

/* Fails with RANGE or LIMIT. Either number may be TFDSNAME_UNKNOWN. */
bool tn_validate_shard(uint64_t index, uint64_t shards, tfdsname_error **error);

/* Fails with SYNTAX if the template would give several shards one path. */
bool tn_template_require_distinct(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                                  tfdsname_error **error);

/* The least number that has more digits than `digits`, or UINT64_MAX. */
uint64_t tn_first_longer(int digits);

/* Puts one path of a template that has all its values. Returns where its first index ends, or 0. */
size_t tn_template_put(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                       tn_buffer *out);

/* Sets `run` to as many as it can of `count` shards from `index`. Their length must be checked. */
void tn_template_run(const tfdsname_template *tmpl, uint64_t index, uint64_t count, uint64_t shards,
                     tn_run *run);

#endif
