/* Which split a loose file belongs to. That follows from its own path, and from nothing else. */
#ifndef TN_FILENAMES_SPLIT_NAME_H
#define TN_FILENAMES_SPLIT_NAME_H

#include <glib.h>
#include <stdbool.h>

typedef enum { TN_BY_DIRECTORY, TN_BY_FILE_NAME, TN_BY_DEFAULT } tn_split_source;

/* For a path from the dataset's directory. tfdsname-layouts(7) has the rules. */
char *tn_split_of_path(const char *relative, tn_split_source *source);

/* Whether its name, a directory or a partition's value says that it is kept out of training. */
bool tn_is_held_out(const char *relative);

/* Its directory without the key=value partitions on the way, or NULL if there are none. */
char *tn_partitioned_dir(const char *relative);

#endif
