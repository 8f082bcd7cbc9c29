/* The cache's directory: that it is the user's own, and that it stays within its limit. */
#ifndef TN_DISK_CACHE_SPACE_H
#define TN_DISK_CACHE_SPACE_H

#include <glib.h>
#include <tfdsname/error.h>

/* The user's own directory in `dir`. */
char *tn_space_path(const char *dir);

/* Opens that directory, and makes it if need be. On a full disk it gives -1 without an error. */
int tn_space_open(const char *path, tfdsname_error **error);

/* The limit that is in force, in bytes. `wanted` is the user's, or 0. */
uint64_t tn_space_limit(int dir, uint64_t wanted);

/* Allocates a range of a file in the directory, after removing the least recently used files if
 * the limit requires that. Those may include this one. False if there is no room. */
bool tn_space_allocate(int dir, uint64_t limit, int fd, uint64_t offset, uint64_t length);

/* Makes a file the most recently used. */
void tn_space_touch(int fd);

typedef enum { TN_LOCKED, TN_BUSY, TN_NO_LOCKS } tn_locking;

/* Locks a range against every other descriptor, also of this process. It never waits. */
tn_locking tn_lock_range(int fd, uint64_t offset, uint64_t length);

/* Unlocks and closes. A mere close would leave the locks to a child that was forked meanwhile. */
void tn_close_locked(int fd);

#endif
