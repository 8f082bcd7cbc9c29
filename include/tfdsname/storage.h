/* Your own way to list and read paths under a scheme://. Other paths are always local. */
#ifndef TFDSNAME_STORAGE_H
#define TFDSNAME_STORAGE_H

#include <tfdsname/options.h>

TFDSNAME_BEGIN_DECLS

typedef struct tfdsname_listing tfdsname_listing;

/* Each callback gets the `data` of tfdsname_options_set_storage(). One that fails stores a
 * tfdsname_error_new() in `error`, which is never NULL. The library frees it, and fails with IO and
 * its message. If the code is TRANSIENT, as for throttling or a dead connection, it first tries
 * again; a failed read goes on in a new stream.
 * A check, an index, counting and a reader open, read and close on several threads, each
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

/* Optional. It gets manifests, never the data of a shard. A check with the deep option set to true
 * does not call it. */
void tfdsname_options_set_prefetch(tfdsname_options *options, tfdsname_prefetch_fn *prefetch);

/* Adds an entry, in any order, with a file's exact size. `path` is copied, and is relative to the
 * listed directory. A directory's ends in a slash; the directories above a file are implied. A path
 * that is too long, or has an empty, "." or ".." component, is ignored. */
void tfdsname_listing_add(tfdsname_listing *listing, const char *path, uint64_t size);

/* The same for a file with a version: any text that changes whenever its bytes do, such as an ETag.
 * `version` is copied, and may be NULL. Since 0.4. */
void tfdsname_listing_add_versioned(tfdsname_listing *listing, const char *path, uint64_t size,
                                    const char *version);

/* Returns a stream of `length` bytes from `offset` on, or NULL. The range may pass the file's end,
 * where the stream then ends; it starts there only in an empty file.
 * `*version` is the version that the file must have, or NULL if none is known yet. Either fail if
 * the file has another, or point `*version` at the one that the stream gives, spelled as in a
 * listing. That text must last until the stream is closed. */
typedef void *tfdsname_open_range_fn(void *data, const char *path, uint64_t offset, uint64_t length,
                                     const char **version, tfdsname_error **error);

/* Optional, after tfdsname_options_set_storage(). It is called in place of `open`, which may then
 * be NULL. Reading a file whose version has changed fails with IO. Since 0.4. */
void tfdsname_options_set_open_range(tfdsname_options *options, tfdsname_open_range_fn *open_range);

/* How long a request is tried again after TRANSIENT failures; 0 is never. The default is
 * $TFDSNAME_RETRY_SECONDS, else 60. Since 0.4. */
void tfdsname_options_set_retry_seconds(tfdsname_options *options, double seconds);

/* A callback that waits should ask this, on its own thread, about ten times a second, and fail once
 * it is true. It may call the progress function. Outside a callback it is false. Since 0.4. */
bool tfdsname_storage_is_cancelled(void);

/* Names the store that gave this listing, as equal URLs may lead to different ones: by its endpoint
 * and account, for example. Only a hash of the text is kept. Since 0.4. */
void tfdsname_listing_set_origin(tfdsname_listing *listing, const char *origin);

/* Keeps what is read from a store on disk below `dir`, for all of this user's processes; see
 * tfdsname-remote(7). NULL, the default, means $TFDSNAME_CACHE, and "" no cache. `limit` is in
 * bytes; 0 is half the free space. A file is cached only if the storage has open_range, and its
 * listing has an origin and the file's version. Checks and indexes use no cache. Since 0.4. */
void tfdsname_options_set_cache(tfdsname_options *options, const char *dir, uint64_t limit);

TFDSNAME_END_DECLS

#endif
