/* One rclone that serves many reads, in place of a run for each. Threads may share it. */
#ifndef TN_RCLONE_SERVER_H
#define TN_RCLONE_SERVER_H

#include "rclone/http.h"
#include "rclone/place.h"

typedef struct tn_rclone_server tn_rclone_server;

/* It is not yet started. */
tn_rclone_server *tn_rclone_server_new(const tn_rclone_place *place);
tn_rclone_server *tn_rclone_server_ref(tn_rclone_server *server);
void tn_rclone_server_unref(tn_rclone_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_rclone_server, tn_rclone_server_unref)

/* Tries a Unix socket unless `*needs_port`, and sets that if only a TCP port works. Gives false
 * without an error if rclone ends at once. */
bool tn_rclone_server_start(tn_rclone_server *server, const tn_rclone_place *place,
                            bool *needs_port, tfdsname_error **error);

/* Whether it still runs, and can serve `place`. */
bool tn_rclone_server_serves(const tn_rclone_server *server, const tn_rclone_place *place);

/* Sends tn_http_request(), and returns the connection or -1. */
int tn_rclone_send(const tn_rclone_server *server, const tn_rclone_place *place, uint64_t start,
                   uint64_t length);

/* Takes the head of the answer, and not a byte more. `connection` may be -1. Gives false without an
 * error if no object comes, as the server does not reliably tell why. */
bool tn_rclone_receive_head(int connection, tn_http_answer *answer, tfdsname_error **error);

/* Returns at least one byte of the body, or -1. Its end is a TRANSIENT failure. */
int64_t tn_rclone_receive(int connection, void *buffer, size_t size, tfdsname_error **error);

#endif
