/* Many small remote files in one round trip, kept in memory. */
#ifndef CLI_RCLONE_PREFETCH_H
#define CLI_RCLONE_PREFETCH_H

#include <glib.h>
#include <tfdsname/storage.h>

tfdsname_prefetch_fn prefetch;

/* The content of a file that was fetched so, or NULL. */
GBytes *prefetched(const char *url);

#endif
