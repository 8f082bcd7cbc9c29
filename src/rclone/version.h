/* Which version of an object a server has begun to send. */
#ifndef TN_RCLONE_VERSION_H
#define TN_RCLONE_VERSION_H

#include "rclone/session.h"

/* `answer` is the head of a GET, and `expected` may be NULL. Sets `*version` as lsf.h spells it, or
 * to NULL if nothing tells. */
bool tn_rclone_served_version(tn_rclone_session *session, const tn_rclone_server *server,
                              const tn_rclone_place *place, const tn_http_answer *answer,
                              const char *expected, char **version, tfdsname_error **error);

/* Frees the checks that cancelled threads have left behind. */
void tn_rclone_drop_version_checks(tn_rclone_session *session);

#endif
