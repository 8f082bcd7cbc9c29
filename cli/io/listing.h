/* Lists of paths, plain or as gsutil, gcloud, aws, hdfs and rclone print them. */
#ifndef CLI_IO_LISTING_H
#define CLI_IO_LISTING_H

#include "args.h"

/* Adds the paths on standard input, with their sizes where a line has one. With -0 they are taken
 * as they are. */
void add_listing(tfdsname_sets *sets);

/* Reports what is wrong. */
void add_path(tfdsname_sets *sets, const char *path, size_t length);

#endif
