/* Findings. */
#ifndef TN_WITNESS_FINDING_H
#define TN_WITNESS_FINDING_H

#include <glib.h>
#include <tfdsname/check.h>

#include "base/wording.h"

/* What to fetch again, to mend a finding. */
typedef enum { TN_FETCH_NOTHING, TN_FETCH_PATH, TN_FETCH_PATTERN } tn_fetch;

typedef struct {
    tfdsname_severity severity;
    const char *kind;
    char *path;
    char *shown_path; /* without its password, if it is a URL; or else NULL */
    tn_wording message;
    char *map;
    tn_fetch fetch;
    GPtrArray *files; /* those of the pattern, where they are at hand; or NULL */
} tn_finding;

#define TN_ERROR TFDSNAME_SEVERITY_ERROR
#define TN_WARNING TFDSNAME_SEVERITY_WARNING

/* The message names the cause, and after a semicolon what to do next. */
tn_finding *tn_finding_new(tfdsname_severity severity, const char *kind, const char *path,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);
void tn_finding_free(void *finding);

static inline tn_finding *tn_fetching(tn_fetch fetch, tn_finding *finding)
{
    finding->fetch = fetch;
    return finding;
}

/* Whether it names files to fetch again. A hash or a wildcard in its pattern names none. */
bool tn_finding_names_files(const tn_finding *finding);

/* Gives each of them to `take`, unless they are more than `most`. */
bool tn_finding_each_file(const tn_finding *finding, uint64_t most,
                          void (*take)(void *data, const char *path), void *data);

/* For a downloader's temporary files. */
tn_finding *tn_finding_leftover(const char *pattern);
tn_finding *tn_finding_leftover_file(const char *path);

/* For the directory in which Spark or Hadoop stages a job's output. */
tn_finding *tn_finding_unfinished_job(const char *path, bool lacks_success);

/* For a place that could not be read. Frees the error. */
tn_finding *tn_finding_unreadable(const char *path, tfdsname_error *cause);

/* For a metadata file that did not load. Frees the error. */
tn_finding *tn_finding_unusable(const char *path, tfdsname_error *cause);

/* For a file that a listing showed, and that is not there. */
tn_finding *tn_finding_vanished(tfdsname_severity severity, const char *path, bool is_dangling);

#endif
