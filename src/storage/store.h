/* All listing and reading. Local paths go to the file system, and URLs to the caller's storage. */
#ifndef TN_STORAGE_STORE_H
#define TN_STORAGE_STORE_H

#include "base/json.h"
#include "base/options.h"
#include "base/progress.h"

typedef enum {
    TN_ABSENT,
    TN_DANGLING, /* a symlink that leads nowhere */
    TN_FILE,
    TN_DIR,
    TN_OTHER, /* a FIFO or device, or what could not be examined; opening it says which */
} tn_kind;

typedef struct {
    char *name;
    tn_kind kind;
    short fault;  /* in a listing, the errno of what could not be examined; else 0 */
    bool is_link; /* in a listing */
    uint64_t size;
} tn_entry;

/* Lives for one public call, or one reader. It remembers remote listings, as each costs a round
 * trip, and the first version that it saw of each file. Threads may share it. */
typedef struct tn_store tn_store;

tn_store *tn_store_new(const tfdsname_options *options);
void tn_store_free(tn_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_store, tn_store_free)

/* For a check, which must see what the store holds and not what the disk cache does. */
tn_store *tn_store_new_uncached(const tfdsname_options *options);

/* Another store with the same listings and versions. Its waits end when `watch`, which may be NULL,
 * says so. Either may be freed first. */
tn_store *tn_store_share(const tn_store *store, tn_watch *watch);

/* A store for a reader. It outlives the call, so `watch` replaces the progress function. */
tn_store *tn_store_new_watched(const tfdsname_options *options, tn_watch *watch);

/* Keeps a growing request to so many bytes, as a storage may hold it in memory. The stores that are
 * then shared from this one do so too. */
void tn_store_limit_requests(tn_store *store, uint64_t bytes);

/* The progress function of the store's options. Once it has cancelled, every wait ends. */
tn_progress *tn_store_progress(tn_store *store);

/* The version of a remote file that was listed or read, or NULL. It lives as long as the store. */
const char *tn_store_version(const tn_store *store, const char *path);

/* Paths are clean, as by tn_path_clean(). Every failure is IO, unless it says otherwise. */

/* Says that much below `dir` is about to be asked for, so that one remote listing can answer. */
bool tn_store_preload(tn_store *store, const char *dir, tfdsname_error **error);

/* Says that these files are about to be read. Local ones are passed over. */
bool tn_store_prefetch(tn_store *store, const GPtrArray *paths, tfdsname_error **error);

/* The same for the files whose names are wanted, below a directory that was preloaded. */
bool tn_store_prefetch_named(tn_store *store, const char *below, bool (*is_wanted)(const char *),
                             tfdsname_error **error);

/* Follows symlinks. Sets all of `entry` but its name. */
bool tn_store_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error);

/* The same, with a stamp of a file's size, and of its times of change or its version. */
bool tn_store_stat_stamp(tn_store *store, const char *path, tn_entry *entry, uint64_t *stamp,
                         tfdsname_error **error);

/* As tn_store_stat(), but it tells TN_DANGLING from TN_ABSENT. */
bool tn_store_stat_link(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error);

/* The text of a local symlink; NULL without an error for anything else. */
char *tn_store_read_link(const char *path, tfdsname_error **error);

/* When a file was last changed, in seconds since 1970; or 0 in a store, which does not tell. */
bool tn_store_modified(const char *path, double *time, tfdsname_error **error);

/* The tn_entry array of what is present, sorted bytewise; empty if `dir` is no directory.
 * For the size of a file, ask tn_store_stat(). */
GArray *tn_store_list(tn_store *store, const char *dir, tfdsname_error **error);

/* Shows `visit` each name in a local directory, unsorted, and examines or keeps none of them. */
bool tn_visit_names(const char *dir, void (*visit)(const char *name, void *data), void *data,
                    tfdsname_error **error);

/* Fails for an entry of `dir` that could not be examined, and so may be a file or a directory. */
bool tn_entry_require_known(const tn_entry *entry, const char *dir, tfdsname_error **error);

GArray *tn_entries_new(void);
void tn_entries_sort(GArray *entries);

/* The first of sorted entries whose name is not below `name`. */
guint tn_entries_from(const GArray *entries, const char *name);

/* The one of sorted entries with this name, or NULL. It may be TN_DANGLING. */
const tn_entry *tn_entries_find(const GArray *entries, const char *name);

/* The end of the sorted entries whose names start with `start`. */
guint tn_entries_past(const GArray *entries, const char *start);

/* A path without symlinks, so it is equal for two paths to one directory. What is absent is given
 * back as it is. */
char *tn_store_real_path(const char *path, tfdsname_error **error);

/* The same for an entry of a directory whose real path is known. That costs a system call for each
 * component only if the entry is a symlink. */
char *tn_store_real_entry(const char *real_dir, const tn_entry *entry, tfdsname_error **error);

/* The same for advice, which does without: after a failure it is the path itself. */
char *tn_store_identity(const char *path);

typedef struct {
    const tn_callbacks *callbacks; /* NULL for a local file */
    const char *path;
    void *stream;
    int fd;
    uint64_t offset;   /* of the next byte */
    uint64_t size;     /* of a remote file, by its listing */
    GByteArray *ahead; /* or NULL: bytes to give before those at `offset` */
    size_t ahead_used;
    const tn_store *store;
    tn_watch *watch;                 /* or NULL; it can end a wait for a store */
    uint64_t request_end;            /* of the range of `stream` */
    uint64_t next_length;            /* of the next range, or 0 for a short one */
    struct tn_cached_reader *cached; /* from the first read on, if there is a disk cache */
} tn_reader;

/* Opens a regular file whose size was found to be `size`. Threads may call this at once. */
bool tn_reader_open(tn_reader *reader, const tn_store *store, const char *path, uint64_t size,
                    tfdsname_error **error);

/* In a store, the next read then costs a new request. */
void tn_reader_seek(tn_reader *reader, uint64_t offset);

/* Says that `length` bytes are about to be read, so that a store's next request is for just those.
 * Without this, requests start at 64 KiB after a seek, and grow. */
void tn_reader_expect(tn_reader *reader, uint64_t length);

/* Fills `buffer` unless the file ends first. Returns the bytes read, or -1. */
int64_t tn_reader_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error);
void tn_reader_close(tn_reader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_reader, tn_reader_close)

/* Looks metadata up and opens it; in a store, it may be gzip. Fails with LIMIT past `most` bytes,
 * a multiple of 1 MiB. */
bool tn_reader_open_small(tn_reader *reader, tn_store *store, const char *path, size_t most,
                          uint64_t *size, tfdsname_error **error);

/* Fails as tn_json_parse() does, too. `sink` may be NULL. */
tn_json_doc *tn_store_read_json(tn_store *store, const char *path, const tn_json_sink *sink,
                                tfdsname_error **error);
/* The same for a file that may be another tool's, and so need not hold an object. */
tn_json_doc *tn_store_read_any_json(tn_store *store, const char *path, tfdsname_error **error);

/* A whole file with a NUL after it. */
char *tn_store_read(tn_store *store, const char *path, size_t most, size_t *length,
                    tfdsname_error **error);

#endif
