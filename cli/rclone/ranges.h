/* Reading one object from the server, in ranges that grow while the reader keeps going. */
#ifndef CLI_RCLONE_RANGES_H
#define CLI_RCLONE_RANGES_H

#include "rclone/server.h"

typedef struct {
    const rclone_server *server;
    int connection;   /* or -1 */
    http_range range; /* the latest; its size is 0 before the first */
    uint64_t length;  /* of the next */
} ranges;

enum { RANGES_FAILED = -1, RANGES_CHANGED = -2 };

ranges ranges_from(const rclone_server *server, uint64_t offset);

/* `offset` is where the last read ended. Returns the bytes read, 0 at the end, RANGES_FAILED if the
 * server brings no more, or RANGES_CHANGED if the object is no longer the one that it was. */
int64_t ranges_read(ranges *from, const rclone_place *place, uint64_t offset, void *buffer,
                    size_t size);

void ranges_close(ranges *from);

#endif
