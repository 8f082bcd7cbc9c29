/* Your own way to list and read paths under a scheme://. Other paths are always local. */
#ifndef TFDSNAME_STORAGE_H
#define TFDSNAME_STORAGE_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_listing tfdsname_listing;

/* Each callback gets the `data` of tfdsname_options_set_storage(). One that fails stores a
 * tfdsname_error_new() in `error`, which is never NULL. The library frees it, and fails with IO and
 * its message.
 * A check, an index, counting and a mix's reader open, read and close on several threads, each
 * stream on one. Threads that share the options also call the callbacks at the same time. */

/* Adds what is in `dir`, or with `recursive` every file below it, to `listing`. Where nothing is,
 * add nothing and succeed. A place that can't be read must fail, or an outage would pass for a
 * missing dataset. A listing is remembered for the length of one library call. */
typedef bool tfdsname_list_fn(void *data, const char *dir, bool recursive,
                              tfdsname_listing *listing, tfdsname_error **error);

/* Returns a stream that starts `offset` bytes into a file that a listing showed, or NULL. */
typedef void *tfdsname_open_fn(void *data, const char *path, uint64_t offset,
                               tfdsname_error **error);

/* Reads up to `size` bytes, as they are stored; fewer are fine. Returns how many, 0 at the end, or
 * -1. A file that turns out longer or shorter than it was listed is an IO error. */
typedef int64_t tfdsname_read_fn(void *data, void *stream, void *buffer, size_t size,
                                 tfdsname_error **error);

/* Ends a stream, which may not have been read to its end. */
typedef void tfdsname_close_fn(void *data, void *stream);

/* Without a storage, listing or reading a URL fails with IO. A second slash after the bucket or
 * host reaches the callbacks only for the scheme rclone, as in rclone://host//srv. */
void tfdsname_options_set_storage(tfdsname_options *options, tfdsname_list_fn *list,
                                  tfdsname_open_fn *open, tfdsname_read_fn *read,
                                  tfdsname_close_fn *close, void *data);

/* Says that these small files are about to be opened, so that they can be fetched together. */
typedef bool tfdsname_prefetch_fn(void *data, const char *const *paths, size_t count,
                                  tfdsname_error **error);

/* Optional. It gets manifests, never the data of a shard. A check with the
 * deep option set to true does not call it. */
void tfdsname_options_set_prefetch(tfdsname_options *options, tfdsname_prefetch_fn *prefetch);

/* Adds an entry, in any order, with a file's exact size. `path` is copied, and is relative to the
 * listed directory. A directory's ends in a slash; the directories above a file are implied. A path
 * that is too long, or has an empty, "." or ".." component, is ignored. */
void tfdsname_listing_add(tfdsname_listing *listing, const char *path, uint64_t size);

TFDSNAME_END_DECLS

#endif
