/* Reading a range of one object. */
#ifndef TN_RCLONE_STREAM_H
#define TN_RCLONE_STREAM_H

#include <tfdsname/storage.h>

#include "rclone/session.h"

/* As a tfdsname_open_range_fn. */
void *tn_rclone_open(tn_rclone_session *session, const char *url, uint64_t offset, uint64_t length,
                     const char **version, tfdsname_error **error);
tfdsname_read_fn tn_rclone_read;
tfdsname_close_fn tn_rclone_close;

#endif
