/* What the threads of one process share: the servers, and what was fetched ahead. */
#ifndef TN_RCLONE_SESSION_H
#define TN_RCLONE_SESSION_H

#include "rclone/server.h"

typedef struct {
    GPid owner;
    bool anonymous;
    GMutex mutex; /* for all below. It is never held during a wait */
    GCond changed;

    GQueue servers; /* the latest used comes first */
    bool is_starting;
    bool needs_port;

    GHashTable *prefetched; /* a URL to its GBytes */
    size_t prefetched_size;
    uint64_t listings; /* how many there have been */

    GList *version_checks; /* those of version.c that have not started */
    bool is_checking;
} tn_rclone_session;

tn_rclone_session *tn_rclone_session_new(bool anonymous);
void tn_rclone_session_free(tn_rclone_session *session);

/* A reference to a server for `place`, which it starts if need be. Fails as that does. */
tn_rclone_server *tn_rclone_server_for(tn_rclone_session *session, const tn_rclone_place *place,
                                       tfdsname_error **error);

#endif
