/* Printing reports, for check and for the commands that check on their way. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include "io/records.h"

extern const char *const finding_fields[];

typedef struct {
    const arguments *args;
    printer records;
    uint64_t tallies[TFDSNAME_TALLY_BYTES_UNREAD + 1];
    uint64_t named; /* files known only from a listing */
    uint64_t findings[TFDSNAME_SEVERITY_ERROR + 1];
} findings;

/* Reports what is wrong. */
bool findings_init(findings *all, const arguments *args);
void findings_clear(findings *all);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(findings, findings_clear)

/* Prints and frees a report, or reports the error. */
void findings_take(findings *all, tfdsname_report *found, tfdsname_error *error, bool by_name);

/* Says how each file was checked, so that it claims no more than that. */
void findings_summarize(findings *all);

/* Prints finding `i` on standard error, for a command whose output is something else. */
void findings_say(const tfdsname_report *found, size_t i);

#endif
