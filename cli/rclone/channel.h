/* Reading file after file through `rclone serve sftp --stdio`, where rclone can't be a server. */
#ifndef CLI_RCLONE_CHANNEL_H
#define CLI_RCLONE_CHANNEL_H

#include "rclone/rclone.h"

/* One process, which has one file open. */
typedef struct channel channel;

/* Says that all below the URL `dir` could be listed, so that one channel can read all of it. */
void channel_note_tree(const char *dir);

/* `place` is that of `url`. Gives NULL after any failure. */
channel *channel_open(const rclone_place *place, const char *url);

/* Returns the bytes read, 0 at the end, or -1. An offset out of sequence costs a request. */
int64_t channel_read(channel *from, uint64_t offset, void *buffer, size_t size);

/* Leaves the process to the next file. */
void channel_close(channel *from);

#endif
