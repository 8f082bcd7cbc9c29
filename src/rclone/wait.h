/* Waits that end when the call is cancelled. Each gives false, with an error, only then. */
#ifndef TN_RCLONE_WAIT_H
#define TN_RCLONE_WAIT_H

#include <glib.h>
#include <stdbool.h>
#include <tfdsname/error.h>

/* Does not wait. */
bool tn_may_go_on(tfdsname_error **error);

/* Until reading `fd` would not block. */
bool tn_wait_readable(int fd, tfdsname_error **error);

/* As g_cond_wait(), but it may also return early. */
bool tn_wait_signalled(GCond *condition, GMutex *mutex, tfdsname_error **error);

#endif
