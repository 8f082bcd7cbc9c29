/* Files that are absent. Several witnesses may miss one, and only the first reports it. */
#ifndef TN_CHECK_ABSENCES_H
#define TN_CHECK_ABSENCES_H

#include "check/job.h"

/* What the witnesses of one directory miss. All zeros is none. */
typedef struct {
    GPtrArray *paths[TN_NEEDED + 1];
    char *witness[TN_NEEDED + 1]; /* the first that missed one */
} tn_absences;

void tn_note_absent(tn_absences *absences, tn_testimony by, const char *path);

/* Reports and frees them. */
void tn_find_absences(tn_job *job, tn_absences *absences);

#endif
