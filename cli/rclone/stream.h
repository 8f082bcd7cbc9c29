/* Reading one object. */
#ifndef CLI_RCLONE_STREAM_H
#define CLI_RCLONE_STREAM_H

#include <tfdsname/storage.h>

tfdsname_open_fn open_stream;
tfdsname_read_fn read_stream;
tfdsname_close_fn close_stream;

#endif
