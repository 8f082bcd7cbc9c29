/* Versions: three parts joined by dots, each digits or `*`. */
#ifndef TN_NAME_VERSION_H
#define TN_NAME_VERSION_H

#include <tfdsname/reference.h>

/* Skips as much of a version as there is, and says whether that was a whole one. */
const char *tn_version_skip(const char *at, bool *whole);

/* Whether `text` is a version without wildcards. */
bool tn_version_is_exact(const char *text);

/* An exact version as TFDS names its directory: without leading zeros. */
char *tn_version_dir_name(const char *version);

#endif
