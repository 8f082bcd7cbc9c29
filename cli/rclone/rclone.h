/* Running rclone. It gets an argument vector and never a shell, and secrets only by its
 * environment. */
#ifndef CLI_RCLONE_RCLONE_H
#define CLI_RCLONE_RCLONE_H

#include <glib.h>
#include <stdbool.h>
#include <tfdsname/error.h>

/* The `data` of the storage callbacks. */
typedef struct {
    bool anonymous;
} rclone_settings;

/* A URL as rclone names it. */
typedef struct {
    char *root;       /* the bucket or remote, such as ":s3:bucket/" or "NAME:" */
    const char *path; /* from there; points into the URL */
    char **environment;
} rclone_place;

bool rclone_place_init(rclone_place *place, const char *url, bool anonymous,
                       tfdsname_error **error);
void rclone_place_clear(rclone_place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rclone_place, rclone_place_clear)

typedef struct {
    GPid pid; /* 0 once it has ended */
    int output;
    int log;
    int status;
    char **environment; /* whose secrets its messages must not show */
} rclone_child;

/* `words` end in NULL. `input` is its standard input, or NULL. Several threads may run one each. */
bool rclone_start(rclone_child *child, const rclone_place *place, const char *const *words,
                  const char *input, tfdsname_error **error);

/* The same for one that outlives the calling thread. Its standard input is `source`, or with -1
 * nothing. */
bool rclone_start_lasting(rclone_child *child, const rclone_place *place, const char *const *words,
                          int source);

/* Returns the bytes read; 0 once it has ended well; or -1 with its last words as the cause. */
int64_t rclone_read(rclone_child *child, void *buffer, size_t size, tfdsname_error **error);

/* Kills it if it still runs. */
void rclone_stop(rclone_child *child);

/* Its exit status for a directory that is not there. */
enum { RCLONE_NO_DIRECTORY = 3 };

#endif
