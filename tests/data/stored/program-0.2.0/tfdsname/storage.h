/* Your own way to list and read paths under a scheme://. Other paths are always local. */
#ifndef TFDSNAME_STORAGE_H
#define TFDSNAME_STORAGE_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_listing tfdsname_listing;

/*
 * Each callback gets the `data` of tfdsname_options_set_storage(). One that fails stores a
 * tfdsname_error_new() in `error`, which is never NULL. The caller then fails with IO.
 * A deep check opens, reads and closes on several threads, each stream on one.
 */

/* Adds what is in `dir`, or with `recursive` every file below it, to `listing`. Where nothing is,
 * add nothing and succeed; a place that can't be read must fail. */
typedef bool tfdsname_list_fn(void *data, const char *dir, bool recursive,
                              tfdsname_listing *listing, tfdsname_error **error);

/* Returns a stream that starts `offset` bytes into a file that a listing showed, or NULL. */
typedef void *tfdsname_open_fn(void *data, const char *path, uint64_t offset,
                               tfdsname_error **error);

/* Reads up to `size` bytes. Returns how many, 0 at the end, or -1. */
typedef int64_t tfdsname_read_fn(void *data, void *stream, void *buffer, size_t size,
                                 tfdsname_error **error);

/* Ends a stream, which may not have been read to its end. */
typedef void tfdsname_close_fn(void *data, void *stream);

void tfdsname_options_set_storage(tfdsname_options *options, tfdsname_list_fn *list,
                                  tfdsname_open_fn *open, tfdsname_read_fn *read,
                                  tfdsname_close_fn *close, void *data);

/* Says that these small files are about to be opened, so that they can be fetched together. */
typedef bool tfdsname_prefetch_fn(void *data, const char *const *paths, size_t count,
                                  tfdsname_error **error);

/* Optional. It is never called during a deep check. */
void tfdsname_options_set_prefetch(tfdsname_options *options, tfdsname_prefetch_fn *prefetch);

/* `path` is relative to the listed directory. A directory's ends in a slash. */
void tfdsname_listing_add(tfdsname_listing *listing, const char *path, uint64_t size);

TFDSNAME_END_DECLS

#endif
