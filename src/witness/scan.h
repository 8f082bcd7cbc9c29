/* What the witnesses share. Whatever can't be read becomes a finding, and is then passed over. */
#ifndef TN_WITNESS_SCAN_H
#define TN_WITNESS_SCAN_H

#include "dataset/dataset.h"
#include "pattern/wildcard.h"
#include "witness/witness.h"

void tn_scan_find(tn_scan *scan, tn_finding *finding);

/* The entries of the directory; and, for the caller to free, those of a subdirectory. */
const GArray *tn_scan_entries(tn_scan *scan);
GArray *tn_scan_list(tn_scan *scan, const char *relative);

tn_kind tn_scan_kind(tn_scan *scan, const char *relative);

/* A text file in UTF-8, with a NUL after it and without a byte order mark; or NULL. */
char *tn_scan_read(tn_scan *scan, const char *relative, size_t most, size_t *length);

/* Whether a listing has a file, or can't be read. Any text is safe, and costs no request unless it
 * starts with one of the directory's entries. */
bool tn_scan_has_file(tn_scan *scan, tn_finder *finder, const char *relative);

/* Reports a line of a witness that can't be used. */
void tn_scan_find_bad_line(tn_scan *scan, tfdsname_severity severity, const char *relative,
                           size_t line, const char *why);

/* Reports an absent file, without which a library can't load the files beside it. */
void tn_scan_find_lost(tn_scan *scan, const char *name, const char *library);

/* Adds the facts of one digest. */
void tn_scan_add_digest(tn_scan *scan, tn_fact_source by, const char *relative,
                        const char *algorithm, const char *hex);

/* Adds the facts of each listed shard of a split. */
void tn_scan_add_split(tn_scan *scan, tn_fact_source by, const tn_split *split);

/* Whether a text is hex digits, as many as an algorithm gives. */
bool tn_is_digest_of(const char *algorithm, const char *hex);

#endif
