/* Object stores, through the program rclone. See tfdsname-remote(7). Since 0.4. */
#ifndef TFDSNAME_RCLONE_H
#define TFDSNAME_RCLONE_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_rclone tfdsname_rclone;

/* Makes rclone the storage of `options`, for s3://, gs://, az:// and rclone:// URLs. With
 * `anonymous`, it sends no credentials. rclone is started from PATH when a URL first needs it, and
 * the program must leave it to the library to wait for those children.
 * The result is yours to free, and never NULL; the options only borrow it. Threads may share it.
 * After a fork, the child starts its own rclone. */
tfdsname_rclone *tfdsname_options_use_rclone(tfdsname_options *options, bool anonymous);

/* Ends its processes, as the end of this process also does. Call it only once the options, and
 * every mix and reader that was opened with them, are no longer in use. */
void tfdsname_rclone_free(tfdsname_rclone *rclone);

TFDSNAME_END_DECLS

#endif
