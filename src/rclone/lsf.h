/* What `rclone lsf` prints: a line "SIZE;DATE;PATH" for each entry. rclone encodes control
 * characters, so no path has a newline. */
#ifndef TN_RCLONE_LSF_H
#define TN_RCLONE_LSF_H

#include <stdbool.h>
#include <stdint.h>
#include <tfdsname/error.h>

#define TN_LSF_FORMAT "--format=stp"

typedef struct {
    uint64_t size;
    const char *version; /* "SIZE;DATE", or NULL if the line has no date */
    const char *path;    /* a directory's ends in a slash */
} tn_lsf_entry;

/* Cuts up the line at `*lines`, and moves past it. Gives false without an error at the end. */
bool tn_lsf_next(char **lines, tn_lsf_entry *entry, tfdsname_error **error);

#endif
