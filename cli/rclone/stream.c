/*
 * rclone 1.60 does not resume a stream that breaks, and later ones only as often as they would
 * repeat a request. So another run takes over at the offset. That is not the library's part, as it
 * promises every storage that a failed read fails the call.
 */
#include "rclone/stream.h"

#include <inttypes.h>

#include "rclone/prefetch.h"
#include "rclone/rclone.h"

/* Runs in a row that may bring nothing. Each waits a second longer than the one before. */
enum { MOST_REOPENINGS = 3 };

typedef struct {
    GBytes *bytes; /* if it was fetched already */
    uint64_t offset;
    rclone_place place;
    char *name; /* from the root, as a line */
    rclone_child child;
    bool has_flowed;
    unsigned reopenings; /* since the last byte */
} stream;

/* Given the object as an operand, rclone 1.60 takes one that it is refused for an empty directory.
 * Even so, `cat` gives nothing for a missing object, with status 0. The library only opens what a
 * listing showed, and holds the stream to that size. */
static bool start_run(stream *from, tfdsname_error **error)
{
    g_autofree char *start = g_strdup_printf("%" PRIu64, from->offset);
    const char *words[] = {"cat",
                           "--offset",
                           start,
                           "--buffer-size",
                           "1M",
                           "--no-traverse",
                           "--files-from-raw",
                           "-",
                           "--",
                           from->place.root,
                           NULL};
    return rclone_start(&from->child, &from->place, words, from->name, error);
}

void close_stream(G_GNUC_UNUSED void *data, void *handle)
{
    stream *from = handle;
    rclone_stop(&from->child);
    rclone_place_clear(&from->place);
    g_free(from->name);
    g_free(from);
}

void *open_stream(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    const rclone_settings *settings = data;
    stream *from = g_new(stream, 1);
    *from = (stream){prefetched(path), offset, .child = {.output = -1, .log = -1}};
    if (from->bytes)
        return from;
    if (rclone_place_init(&from->place, path, settings->anonymous, error)) {
        from->name = g_strconcat(from->place.path, "\n", NULL);
        if (start_run(from, error))
            return from;
    }
    close_stream(data, from);
    return NULL;
}

/* A store that refuses or is not there is not asked again. */
static bool has_broken(const stream *from, const tfdsname_error *error)
{
    const char *words = tfdsname_error_message(error);
    return from->has_flowed || strstr(words, "unexpected EOF") || strstr(words, "connection reset");
}

static int64_t read_runs(stream *from, void *buffer, size_t size, tfdsname_error **error)
{
    int64_t got;
    while ((got = rclone_read(&from->child, buffer, size, error)) < 0 &&
           from->reopenings < MOST_REOPENINGS && has_broken(from, *error)) {
        g_clear_pointer(error, tfdsname_error_free);
        rclone_stop(&from->child);
        g_usleep((gulong)from->reopenings++ * G_USEC_PER_SEC);
        if (!start_run(from, error))
            return -1;
    }
    if (got > 0) {
        from->has_flowed = true;
        from->reopenings = 0;
    }
    return got;
}

static int64_t read_memory(const stream *from, void *buffer, size_t size)
{
    size_t whole;
    const char *bytes = g_bytes_get_data(from->bytes, &whole);
    size = MIN(size, whole - MIN(from->offset, whole));
    if (size)
        memcpy(buffer, bytes + from->offset, size);
    return (int64_t)size;
}

int64_t read_stream(G_GNUC_UNUSED void *data, void *handle, void *buffer, size_t size,
                    tfdsname_error **error)
{
    stream *from = handle;
    int64_t got =
        from->bytes ? read_memory(from, buffer, size) : read_runs(from, buffer, size, error);
    from->offset += (uint64_t)MAX(got, 0);
    return got;
}
