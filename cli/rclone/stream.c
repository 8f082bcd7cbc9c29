/*
 * The first few files are each read by a run of `rclone cat`, and the others from the server, or
 * failing that a channel. If those fail, a run takes over, and brings the rest or names the cause.
 *
 * rclone 1.60 does not resume a stream that breaks, and later ones only as often as they would
 * repeat a request. So another run takes over at the offset. That is not the library's part, as it
 * promises every storage that a failed read fails the call.
 */
#include "rclone/stream.h"

#include <inttypes.h>

#include "rclone/channel.h"
#include "rclone/prefetch.h"
#include "rclone/ranges.h"

/* Runs in a row that may bring nothing. Each waits a second longer than the one before. */
enum { MOST_REOPENINGS = 3 };

/* For a run or a channel, whose requests have no end, it is cheaper to read through this much. */
enum { NEAR = 1 << 20 };

/* This many files, each opened this many times, are read by runs. With an rclone that can't be a
 * server, the attempt would make such a small command slower. */
enum { FEW = 2 };

typedef struct {
    char *url;
    GBytes *bytes;    /* if it was fetched already */
    ranges served;    /* if it has a server */
    channel *channel; /* or NULL */
    uint64_t offset;
    uint64_t unwanted; /* bytes to pass before the reader's next */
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

static void stream_free(void *handle)
{
    stream *from = handle;
    ranges_close(&from->served);
    g_clear_pointer(&from->channel, channel_close);
    rclone_stop(&from->child);
    rclone_place_clear(&from->place);
    g_free(from->name);
    g_free(from->url);
    g_free(from);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream, stream_free)

/* The library seeks by closing a stream and opening another. So each thread keeps its last one,
 * whose run or channel may be of further use. */
static GPrivate last_closed = G_PRIVATE_INIT(stream_free);

void close_stream(G_GNUC_UNUSED void *data, void *handle)
{
    stream *from = handle;
    ranges_close(&from->served);
    g_private_replace(&last_closed, from);
}

/* Counts an opening of `url`, and says whether the command has now shown that it reads much. */
static bool is_one_of_many(const char *url)
{
    static GMutex mutex;
    static char *urls[FEW];
    static unsigned openings[FEW];
    static bool are_many;
    g_mutex_lock(&mutex);
    size_t i = 0;
    while (i < FEW && urls[i] && !g_str_equal(urls[i], url))
        i++;
    if (i < FEW && !urls[i])
        urls[i] = g_strdup(url);
    bool answer = are_many = are_many || i == FEW || ++openings[i] > FEW;
    g_mutex_unlock(&mutex);
    return answer;
}

/* Moves a stream that has no server, unless that would take another run. */
static bool move_to(stream *from, uint64_t offset)
{
    bool is_near = offset >= from->offset && offset - from->offset <= NEAR;
    if (!from->channel && !(from->child.pid && is_near))
        return false;
    from->unwanted = is_near ? offset - from->offset : 0;
    from->offset = offset - from->unwanted;
    return true;
}

void *open_stream(void *data, const char *path, uint64_t offset, tfdsname_error **error)
{
    const rclone_settings *settings = data;
    g_autoptr(stream) last = g_private_get(&last_closed);
    g_private_set(&last_closed, NULL);
    g_autoptr(stream) from = g_new(stream, 1);
    *from = (stream){.url = g_strdup(path),
                     .bytes = prefetched(path),
                     .served.connection = -1,
                     .offset = offset,
                     .child = {.output = -1, .log = -1}};
    if (from->bytes)
        return g_steal_pointer(&from);
    if (!rclone_place_init(&from->place, from->url, settings->anonymous, error))
        return NULL;
    from->name = g_strconcat(from->place.path, "\n", NULL);
    bool is_shared = is_one_of_many(path);
    from->served = ranges_from(is_shared ? server_for(&from->place) : NULL, offset);
    if (from->served.server)
        return g_steal_pointer(&from);
    if (last && g_str_equal(last->url, path) && move_to(last, offset))
        return g_steal_pointer(&last);
    g_clear_pointer(&last, stream_free);
    from->channel = is_shared ? channel_open(&from->place, from->url) : NULL;
    /* A channel always asks for the start of a file first. */
    from->offset = from->channel ? 0 : offset;
    return move_to(from, offset) || start_run(from, error) ? g_steal_pointer(&from) : NULL;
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

static int64_t read_next(stream *from, void *buffer, size_t size, tfdsname_error **error)
{
    if (!from->channel && !from->served.server)
        return read_runs(from, buffer, size, error);
    int64_t got = from->channel
                      ? channel_read(from->channel, from->offset, buffer, size)
                      : ranges_read(&from->served, &from->place, from->offset, buffer, size);
    from->has_flowed |= got > 0;
    if (got >= 0)
        return got;
    if (got == RANGES_CHANGED) {
        *error = tfdsname_error_new(TFDSNAME_ERROR_IO, "it changed while it was being read", NULL);
        return -1;
    }
    g_clear_pointer(&from->channel, channel_close);
    ranges_close(&from->served);
    from->served.server = NULL;
    from->reopenings = from->has_flowed;
    return start_run(from, error) ? read_runs(from, buffer, size, error) : -1;
}

static int64_t read_wanted(stream *from, void *buffer, size_t size, tfdsname_error **error)
{
    for (char passed[32 * 1024]; from->unwanted;) {
        int64_t got = read_next(from, passed, (size_t)MIN(sizeof passed, from->unwanted), error);
        if (got <= 0)
            return got;
        from->offset += (uint64_t)got;
        from->unwanted -= (uint64_t)got;
    }
    return read_next(from, buffer, size, error);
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
        from->bytes ? read_memory(from, buffer, size) : read_wanted(from, buffer, size, error);
    from->offset += (uint64_t)MAX(got, 0);
    return got;
}
