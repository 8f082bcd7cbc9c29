/* A parsed pattern: a flat list of tokens, so that memory stays a small multiple of its text. */
#ifndef TN_PATTERN_PATTERN_H
#define TN_PATTERN_PATTERN_H

#include <glib.h>
#include <tfdsname/pattern.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_pattern, tfdsname_pattern_free)

typedef enum {
    TN_TEXT,    /* `size` bytes at `at` */
    TN_ESCAPED, /* the same, after a backslash */
    TN_SHARDS,  /* @N or @*, which count only before the end or a dot of the last component */
    TN_RANGE,   /* ranges[at] */
    TN_OPEN,    /* `size` is the token of its first comma, and `at` that of its close */
    TN_COMMA,   /* `size` is the token of the next comma, or of the close */
    TN_CLOSE,   /* for this, a comma and an end, `at` is the offset in the text */
    TN_END,     /* of an item, where `::` or the text ends */
} tn_token_kind;

typedef struct {
    uint32_t at;
    uint32_t size;
    tn_token_kind kind;
} tn_token;

typedef struct {
    int64_t first;
    int64_t step;
    uint64_t count;
    uint32_t width;  /* to pad to, with any sign; 0 for none */
    bool is_letters; /* numbers are then places in A-Za-z */
} tn_range;

/* One text's worth of items. It is reference counted, and never changes once parsed. */
typedef struct {
    char *text;
    tn_token *tokens;
    uint32_t token_count;
    tn_range *ranges;
    uint64_t count;   /* of paths, with one for each word that has wildcards */
    bool reads_files; /* some word may have a wildcard or @* */
} tn_program;

struct tfdsname_pattern {
    GPtrArray *programs;
    uint64_t count;
};

void tn_program_unref(void *program);

/* Sets `count`, and holds it and the longest path to their limits. */
bool tn_program_measure(tn_program *program, tfdsname_error **error);

/* Reads "1..9..2" or "a..e" up to `closer`. Returns its length with the closer, or 0.
 * Numbers too large to count with give a count of UINT64_MAX. */
size_t tn_range_parse(const char *text, const char *closer, tn_range *range);

bool tn_pattern_reads_files(const tfdsname_pattern *pattern);

/* The length of a start such as "pipe:", or 0. Such text is fetched or run by its reader, so it has
 * no wildcards, and no @*. */
size_t tn_opaque_length(const char *text);

static inline bool tn_is_opaque(const char *text)
{
    return tn_opaque_length(text) > 0;
}

bool tn_fail_too_many_paths(tfdsname_error **error);

#endif
