/* Paths as text. None of this touches a file. */
#ifndef TN_BASE_PATH_H
#define TN_BASE_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* The length of a leading "scheme://", or 0. */
size_t tn_scheme_length(const char *path);

/* Drops repeated slashes and `.` components, and keeps `..`, any scheme and the two slashes after
 * rclone://REMOTE. Nothing left is ".". */
char *tn_path_clean(const char *path);

/* Joins a clean directory and a relative path. The directory "." leaves no trace. */
char *tn_path_join(const char *dir, const char *relative);

/* The directory above a clean path, by its text. A root or a bucket is its own parent. */
char *tn_path_parent(const char *path);

/* The text after the last slash. */
const char *tn_path_name(const char *path);

/* Whether no component of `path` is empty, `.` or `..`. */
bool tn_path_stays_inside(const char *path);

#endif
