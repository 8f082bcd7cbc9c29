#include "rclone/remote.h"

#include "rclone/channel.h"
#include "rclone/prefetch.h"
#include "rclone/rclone.h"
#include "rclone/stream.h"

typedef enum { LISTED, NO_DIRECTORY, FAILED } outcome;

/* Sets `lines` to "SIZE;PATH" lines. rclone encodes control characters, so no path has a newline.
 */
static outcome run_list(const rclone_place *place, const char *path, bool recursive, GString *lines,
                        tfdsname_error **error)
{
    /* The slash keeps it from first asking whether the directory is an object. */
    g_autofree char *dir = g_strconcat(place->root, path, *path ? "/" : "", NULL);
    const char *flat[] = {"lsf", "--format", "sp", "--", dir, NULL};
    const char *deep[] = {"lsf", "--format", "sp", "--recursive", "--fast-list", "--", dir, NULL};
    rclone_child child;
    if (!rclone_start(&child, place, recursive ? deep : flat, NULL, error))
        return FAILED;
    g_string_truncate(lines, 0);
    char piece[16 * 1024];
    int64_t got;
    while ((got = rclone_read(&child, piece, sizeof piece, error)) > 0)
        g_string_append_len(lines, piece, got);
    rclone_stop(&child);
    /* With some output, what was not found is only a part. */
    if (got == 0 || child.status != RCLONE_NO_DIRECTORY || lines->len)
        return got == 0 ? LISTED : FAILED;
    g_clear_pointer(error, tfdsname_error_free);
    return NO_DIRECTORY;
}

/* rclone says "directory not found" for a missing bucket, and on some stores for a missing prefix.
 */
static bool check_bucket(const rclone_place *place, tfdsname_error **error)
{
    /* In a remote, the first component may be a bucket. */
    bool is_remote = *place->root != ':';
    g_autofree char *bucket = g_strndup(place->path, is_remote ? strcspn(place->path, "/") : 0);
    g_autoptr(GString) lines = g_string_new(NULL);
    outcome found = strcmp(bucket, place->path) == 0 ? NO_DIRECTORY
                                                     : run_list(place, bucket, false, lines, error);
    if (found == NO_DIRECTORY)
        *error = tfdsname_error_new(TFDSNAME_ERROR_IO,
                                    is_remote ? "there is no such bucket or top directory"
                                              : "there is no such bucket",
                                    NULL);
    return found == LISTED;
}

/* Given a file, most backends list that file, as if it were in a directory of its own name. */
static bool drop_if_file(const rclone_place *place, GString *lines, tfdsname_error **error)
{
    const char *slash = strrchr(place->path, '/');
    const char *separator = strchr(lines->str, ';');
    g_autofree char *own = g_strconcat(";", slash ? slash + 1 : place->path, "\n", NULL);
    if (!separator || strcmp(separator, own) != 0)
        return true;
    g_autofree char *parent = g_strndup(place->path, slash ? (size_t)(slash - place->path) : 0);
    g_autoptr(GString) beside = g_string_new(NULL);
    if (run_list(place, parent, false, beside, error) == FAILED)
        return false;
    if (strstr(beside->str, own))
        g_string_truncate(lines, 0);
    return true;
}

static bool list(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                 tfdsname_error **error)
{
    const rclone_settings *settings = data;
    g_auto(rclone_place) place = {0};
    g_autoptr(GString) lines = g_string_new(NULL);
    outcome found = rclone_place_init(&place, dir, settings->anonymous, error)
                        ? run_list(&place, place.path, recursive, lines, error)
                        : FAILED;
    if (found != LISTED)
        return found == NO_DIRECTORY && check_bucket(&place, error);
    if (!drop_if_file(&place, lines, error))
        return false;
    if (recursive)
        channel_note_tree(dir);
    for (char *line = lines->str, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        char *separator;
        int64_t size = g_ascii_strtoll(line, &separator, 10);
        if (separator == line || *separator != ';' || (size < 0 && end[-1] != '/')) {
            g_autofree char *message =
                g_strdup_printf("rclone gave no size and path in '%.200s'", line);
            *error = tfdsname_error_new(TFDSNAME_ERROR_IO, message, NULL);
            return false;
        }
        tfdsname_listing_add(listing, separator + 1, (uint64_t)MAX(size, 0));
    }
    return true;
}

void use_rclone(tfdsname_options *options, bool anonymous)
{
    static rclone_settings settings;
    settings.anonymous = anonymous;
    tfdsname_options_set_storage(options, list, open_stream, read_stream, close_stream, &settings);
    tfdsname_options_set_prefetch(options, prefetch);
}
