/* The container formats that can be verified, and what a name says of them. */
#ifndef TN_CONTAINER_CONTAINER_H
#define TN_CONTAINER_CONTAINER_H

#include <stdbool.h>

typedef enum { TN_UNKNOWN_FORMAT, TN_TFRECORD, TN_PARQUET, TN_RIEGELI, TN_ARRAY_RECORD } tn_format;

/* By the name that metadata gives it. */
tn_format tn_format_named(const char *name);

/* By a path's extension. `is_data` is set for those of other data files too, such as .tar. */
tn_format tn_format_of_path(const char *path, bool *is_data);

#endif
