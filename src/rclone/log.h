/* The end of the log of a run that failed. With RCLONE_DUMP=headers, it holds the head of each HTTP
 * request and answer. */
#ifndef TN_RCLONE_LOG_H
#define TN_RCLONE_LOG_H

#include <stdbool.h>

/* Whether the last request got no answer, a status that asks for patience, or a body that failed.
 * rclone's exit status is the same for a throttled request and a forbidden one. */
bool tn_rclone_log_is_transient(const char *log);

/* Its last entry as one line, without the secrets of `environment`. It may be empty. */
char *tn_rclone_last_words(const char *log, char **environment);

#endif
