/* The library's storage interface, on rclone. */
#ifndef CLI_RCLONE_REMOTE_H
#define CLI_RCLONE_REMOTE_H

#include <tfdsname/storage.h>

/* `anonymous` holds for the whole process. */
void use_rclone(tfdsname_options *options, bool anonymous);

#endif
