/* One rclone that serves all the reads of a command, in place of a run for each. */
#ifndef CLI_RCLONE_SERVER_H
#define CLI_RCLONE_SERVER_H

#include "rclone/http.h"
#include "rclone/rclone.h"

typedef struct rclone_server rclone_server;

/* Starts it at the first call. It lasts as long as this process. NULL if rclone can't serve. */
const rclone_server *server_for(const rclone_place *place);

/* Returns a socket that gives the bytes of `range`: from `start`, and at most `length`. Returns -1
 * after any failure, whose cause the server does not reliably tell. */
int server_ask(const rclone_server *server, const rclone_place *place, uint64_t start,
               uint64_t length, http_range *range);

#endif
