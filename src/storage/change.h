/* Changing local files without ever overwriting one. Failures are IO, or CONFLICT if taken. */
#ifndef TN_STORAGE_CHANGE_H
#define TN_STORAGE_CHANGE_H

#include <glib.h>
#include <sys/stat.h>
#include <tfdsname/error.h>

/* Does not follow a last symlink. st_mode is 0 if nothing is there. */
bool tn_examine(const char *path, struct stat *status, tfdsname_error **error);

/* Moves to a name that must be free. Where the kernel can't promise that, as on NFS, it takes two
 * steps: a kill between them leaves a second link to a file, or an empty directory. Repeating the
 * move of a file finishes it. errno is kept. */
bool tn_move(const char *from, const char *to, tfdsname_error **error);

/* Moves over whatever is there. */
bool tn_replace(const char *from, const char *to, tfdsname_error **error);

/* These succeed if there is nothing to do, or a directory is not empty or not ours. */
bool tn_remove_file(const char *path, tfdsname_error **error);
bool tn_remove_dir(const char *path, tfdsname_error **error);

bool tn_require_writable(const char *dir, tfdsname_error **error);

/* Who may use a file, as "MODE UID GID"; NULL if it is absent. Setting it does what it can, as only
 * root may give a file away, and not every file system has modes. */
char *tn_access_of(const char *path);
void tn_set_access(const char *path, const char *access);

/* The directories between `base` and base/relative: made, with the access that the table has for
 * their relative path; or removed while they are empty. */
bool tn_make_parents(const char *base, const char *relative, GHashTable *accesses,
                     tfdsname_error **error);
bool tn_prune_parents(const char *base, const char *relative, tfdsname_error **error);

/* Creates a file that must be new, and returns its descriptor or -1. */
int tn_create(const char *path, tfdsname_error **error);

/* Writes all the bytes, and makes them durable. */
bool tn_write(int fd, const char *path, GBytes *bytes, tfdsname_error **error);
bool tn_sync_dir(const char *path, tfdsname_error **error);

/* Syncs those of a set that exist; or, for many, their whole file system at once. */
bool tn_sync_dirs(const char *base, GHashTable *relatives, tfdsname_error **error);

#endif
