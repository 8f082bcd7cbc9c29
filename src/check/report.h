/* Findings. */
#ifndef TN_CHECK_REPORT_H
#define TN_CHECK_REPORT_H

#include <glib.h>
#include <tfdsname/check.h>

typedef struct {
    tfdsname_severity severity;
    const char *kind;
    char *path;
    char *message;
    char *map;
} tn_finding;

struct tfdsname_report {
    GPtrArray *findings;
    tfdsname_error *warnings;
    uint64_t tallies[TFDSNAME_TALLY_RECORDS + 1];
};

#define TN_ERROR TFDSNAME_SEVERITY_ERROR
#define TN_WARNING TFDSNAME_SEVERITY_WARNING

tfdsname_report *tn_report_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_report, tfdsname_report_free)

/* The message names the cause, and after a semicolon what to do next. */
tn_finding *tn_finding_new(tfdsname_severity severity, const char *kind, const char *path,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);
void tn_finding_free(void *finding);

/* For a place that could not be read. Frees the error. */
tn_finding *tn_finding_unreadable(const char *path, tfdsname_error *cause);

#endif
