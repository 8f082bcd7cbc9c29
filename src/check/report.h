/* The body of a report. */
#ifndef TN_CHECK_REPORT_H
#define TN_CHECK_REPORT_H

#include "witness/finding.h"

struct tfdsname_report {
    GPtrArray *findings;
    tfdsname_error *warnings;
    tfdsname_error **end; /* of that list, or NULL; it saves walking there */
    uint64_t tallies[TFDSNAME_TALLY_BYTES_UNREAD + 1];
    GPtrArray *checked; /* the paths of the files that are there; NULL if it passed */
    bool is_part;       /* a selection left files out */
    char *root;         /* the one directory that was checked, or NULL */
    char *written;      /* the path of the index, or NULL */
};

tfdsname_report *tn_report_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_report, tfdsname_report_free)

#endif
