/* Findings. */
#ifndef TN_WITNESS_FINDING_H
#define TN_WITNESS_FINDING_H

#include <glib.h>
#include <tfdsname/check.h>

typedef struct {
    tfdsname_severity severity;
    const char *kind;
    char *path;
    char *message;
    char *map;
} tn_finding;

#define TN_ERROR TFDSNAME_SEVERITY_ERROR
#define TN_WARNING TFDSNAME_SEVERITY_WARNING

/* The message names the cause, and after a semicolon what to do next. */
tn_finding *tn_finding_new(tfdsname_severity severity, const char *kind, const char *path,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);
void tn_finding_free(void *finding);

/* For a place that could not be read. Frees the error. */
tn_finding *tn_finding_unreadable(const char *path, tfdsname_error *cause);

/* For a metadata file that did not load. Frees the error. */
tn_finding *tn_finding_unusable(const char *path, tfdsname_error *cause);

/* For a file that a listing showed, and that is not there. */
tn_finding *tn_finding_vanished(tfdsname_severity severity, const char *path, bool is_dangling);

#endif
