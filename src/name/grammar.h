/* The grammar of references: where the parts of a text are, and what is wrong with it. */
#ifndef TN_NAME_GRAMMAR_H
#define TN_NAME_GRAMMAR_H

#include <tfdsname/reference.h>

enum { TN_PART_COUNT = TFDSNAME_PART_VERSION + 1 };

typedef struct {
    const char *start; /* NULL for an absent part */
    size_t length;
} tn_span;

/* Where a key starts, where its `=` is, and where its value ends. */
typedef struct {
    uint16_t key, equals, end;
} tn_kwarg_offsets;

typedef struct {
    size_t length;                                  /* of the text */
    tn_span parts[TN_PART_COUNT];                   /* with those that kwargs set */
    size_t kwarg_count;                             /* without those that set parts */
    tn_kwarg_offsets kwargs[TFDSNAME_TEXT_MAX / 4]; /* the shortest is ",k=v" */
} tn_reference_syntax;

/* Fails with SYNTAX or LIMIT. An error gets no hint here. */
bool tn_reference_scan(const char *text, tn_reference_syntax *syntax, tfdsname_error **error);

/* Whether all of `text` can be that part. */
bool tn_part_validate(const char *text, tfdsname_part part, tfdsname_error **error);

/* The part that a kwarg's key sets, or -1. */
int tn_part_of_key(const char *key, size_t length);

#endif
