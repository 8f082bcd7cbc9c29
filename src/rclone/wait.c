#include "rclone/wait.h"

#include <poll.h>
#include <tfdsname/storage.h>

#include "base/error.h"

enum { POLL_MILLISECONDS = 100 };

bool tn_may_go_on(tfdsname_error **error)
{
    return !tfdsname_storage_is_cancelled() ||
           tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the wait for rclone was cancelled");
}

bool tn_wait_readable(int fd, tfdsname_error **error)
{
    while (tn_may_go_on(error)) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, POLL_MILLISECONDS) > 0)
            return true;
    }
    return false;
}

bool tn_wait_signalled(GCond *condition, GMutex *mutex, tfdsname_error **error)
{
    g_cond_wait_until(condition, mutex,
                      g_get_monotonic_time() + POLL_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    /* The progress function may call the library. */
    g_mutex_unlock(mutex);
    bool goes_on = tn_may_go_on(error);
    g_mutex_lock(mutex);
    return goes_on;
}
