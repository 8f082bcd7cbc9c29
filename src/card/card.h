/* The configs in the YAML head of a Hugging Face dataset card. */
#ifndef TN_CARD_CARD_H
#define TN_CARD_CARD_H

#include <glib.h>
#include <tfdsname/error.h>

typedef struct {
    const char *name;
    GPtrArray *patterns; /* as the card spells them */
    uint64_t examples;   /* or TFDSNAME_UNKNOWN */
} tn_card_split;

typedef struct {
    const char *name;
    const char *data_dir; /* or NULL */
    bool is_default;
    bool has_filters;
    bool has_odd_separator; /* none that a table's first row can show */
    bool names_columns;
    bool needs_inference; /* it has no data_files, so its splits have no patterns yet */
    GArray *splits;       /* of tn_card_split, sorted by name */
} tn_card_config;

typedef struct {
    GPtrArray *configs;  /* sorted by name; empty unless one picks files or rows */
    GHashTable *by_name; /* the same */
    GStringChunk *strings;
} tn_card;

int tn_compare_card_splits(const void *a, const void *b);

/* Takes a whole README.md, with a NUL after it. Fails with METADATA, or with IO if libyaml is
 * needed and absent. */
tn_card *tn_card_parse(const char *text, size_t length, tfdsname_error **error);
void tn_card_free(tn_card *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_card, tn_card_free)

#endif
