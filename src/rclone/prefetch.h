/* Fetching small files together. They are kept until their directory is next listed. */
#ifndef TN_RCLONE_PREFETCH_H
#define TN_RCLONE_PREFETCH_H

#include "rclone/session.h"

/* Returns how many have come. A file that does not is left to a request of its own, whose error is
 * then about that file. */
size_t tn_rclone_prefetch(tn_rclone_session *session, const char *const *urls, size_t count,
                          tfdsname_error **error);

/* A reference to the bytes of `url`, or NULL. */
GBytes *tn_rclone_prefetched(tn_rclone_session *session, const char *url);

/* Forgets the files that a listing of `dir` has just shown again. */
void tn_rclone_forget(tn_rclone_session *session, const char *dir, bool recursive);

#endif
