/* A stream of paths, from a template, a pattern or a dataset. It is read once, by one thread at a
 * time, and allocates nothing per path. */
#ifndef TFDSNAME_PATHS_H
#define TFDSNAME_PATHS_H

#include <tfdsname/error.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_paths tfdsname_paths;

/* How many paths there are in all, read or not. */
uint64_t tfdsname_paths_count(const tfdsname_paths *paths);

/* The first warning, or NULL. */
const tfdsname_error *tfdsname_paths_warnings(const tfdsname_paths *paths);

/* The next path, valid until the next call; NULL at the end. `length` may be NULL. */
const char *tfdsname_paths_next(tfdsname_paths *paths, size_t *length);

/* The split of the path given last, and its index there. They are NULL and TFDSNAME_UNKNOWN unless
 * the stream is from tfdsname_dataset_paths(); tfdsname_report_refetch() has indexes too. The text
 * lives as long as the stream. Since 0.4. */
const char *tfdsname_paths_split(const tfdsname_paths *paths);
uint64_t tfdsname_paths_index(const tfdsname_paths *paths);

/* Fills `buffer` with whole paths, each followed by `separator`, and adds no NUL. Returns the bytes
 * written, 0 at the end, or -1: with ARGUMENT if size <= TFDSNAME_TEXT_MAX or the separator is a
 * digit, and with CONFLICT at a path that holds the separator. */
int64_t tfdsname_paths_read(tfdsname_paths *paths, char separator, char *buffer, size_t size,
                            tfdsname_error **error);

void tfdsname_paths_free(tfdsname_paths *paths);

TFDSNAME_END_DECLS

#endif
