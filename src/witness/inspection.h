/* What the witnesses share. Whatever can't be read becomes a finding, and is then passed over. */
#ifndef TN_WITNESS_INSPECTION_H
#define TN_WITNESS_INSPECTION_H

#include "dataset/dataset.h"
#include "pattern/wildcard.h"
#include "witness/witness.h"

void tn_inspection_find(tn_inspection *inspection, tn_finding *finding);

/* The entries of the directory; and, for the caller to free, those of a subdirectory. */
const GArray *tn_inspection_entries(tn_inspection *inspection);
GArray *tn_inspection_list(tn_inspection *inspection, const char *relative);

tn_kind tn_inspection_kind(tn_inspection *inspection, const char *relative);

/* A text file in UTF-8, with a NUL after it and without a byte order mark; or NULL. */
char *tn_inspection_read(tn_inspection *inspection, const char *relative, size_t most,
                         size_t *length);

/* Whether a listing has a file, or can't be read. Any text is safe, and costs no request unless it
 * starts with one of the directory's entries. */
bool tn_inspection_has_file(tn_inspection *inspection, tn_finder *finder, const char *relative);

/* Reports a line of a witness that can't be used. */
void tn_inspection_find_bad_line(tn_inspection *inspection, tfdsname_severity severity,
                                 const char *relative, size_t line, const char *why);

/* Reports an absent file, without which a library can't load the files beside it. */
void tn_inspection_find_lost(tn_inspection *inspection, const char *name, const char *library);

/* Adds the facts of one digest. */
void tn_inspection_add_digest(tn_inspection *inspection, tn_fact_source by, const char *relative,
                              const char *algorithm, const char *hex);

/* Adds the facts of each listed shard of a split. */
void tn_inspection_add_split(tn_inspection *inspection, tn_fact_source by, const tn_split *split);

/* Whether a text is hex digits, as many as an algorithm gives. */
bool tn_is_digest_of(const char *algorithm, const char *hex);

#endif
