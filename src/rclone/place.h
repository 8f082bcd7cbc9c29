/* A URL as rclone names it. */
#ifndef TN_RCLONE_PLACE_H
#define TN_RCLONE_PLACE_H

#include <glib.h>
#include <stdbool.h>
#include <tfdsname/error.h>

typedef struct {
    char *root;       /* the bucket or remote, such as ":s3:bucket/" or "NAME:" */
    const char *path; /* from there; points into the URL */
    char **environment;
} tn_rclone_place;

bool tn_rclone_place_init(tn_rclone_place *place, const char *url, bool anonymous,
                          tfdsname_error **error);
void tn_rclone_place_clear(tn_rclone_place *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_rclone_place, tn_rclone_place_clear)

/* Whether it is in a remote of rclone's configuration. */
static inline bool tn_rclone_is_named(const tn_rclone_place *place)
{
    return *place->root != ':';
}

/* The length of the directories in its path, with their last slash. */
static inline size_t tn_rclone_dir_length(const tn_rclone_place *place)
{
    const char *slash = strrchr(place->path, '/');
    return slash ? (size_t)(slash + 1 - place->path) : 0;
}

#endif
