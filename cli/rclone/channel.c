/*
 * rclone answers SFTP's requests in order, so each reader has a process to itself, and there are as
 * many as read at once. It finds a file by listing each directory from the one that it serves. So
 * it can't serve the whole bucket, whose top the user may not be allowed to list.
 */
#include "rclone/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rclone/sftp.h"

struct channel {
    char *dir; /* the URL that it serves, with a final slash */
    rclone_child child;
    int input;
    bool is_broken;
    GBytes *handle;
    guint8 packet[SFTP_MOST_DATA + 64];
};

static GMutex mutex;
static GSList *trees; /* URLs with a final slash */
static GSList *idle;
static gint has_failed_to_start;

void channel_note_tree(const char *dir)
{
    g_mutex_lock(&mutex);
    trees = g_slist_prepend(trees, g_strconcat(dir, g_str_has_suffix(dir, "/") ? "" : "/", NULL));
    g_mutex_unlock(&mutex);
}

static bool receive(const channel *from, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(from->child.output, (char *)buffer + done, size - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(got, 0);
    }
    return true;
}

/* Takes the request. The reply lasts until the next. */
static sftp_reply ask(channel *to, GByteArray *request)
{
    uint32_t length = 0;
    to->is_broken = to->is_broken ||
                    send(to->input, request->data, request->len, MSG_NOSIGNAL) != request->len ||
                    !receive(to, &length, sizeof length) ||
                    GUINT32_FROM_BE(length) > sizeof to->packet ||
                    !receive(to, to->packet, GUINT32_FROM_BE(length));
    g_byte_array_unref(request);
    return sftp_parse(to->packet, to->is_broken ? 0 : GUINT32_FROM_BE(length));
}

static void channel_free(channel *it)
{
    close(it->input);
    rclone_stop(&it->child);
    g_free(it->dir);
    g_free(it);
}

static channel *channel_new(const rclone_place *place, const char *url, size_t dir_length)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    g_autofree char *served =
        g_strdup_printf("%s%.*s", place->root, (int)(url + dir_length - place->path), place->path);
    /* Without chunks, a file that is read in order is one request, and so of one version. */
    const char *words[] = {"serve",
                           "sftp",
                           "--stdio",
                           "--read-only",
                           "--no-checksum",
                           "--no-modtime",
                           "--vfs-read-chunk-size=0",
                           "--vfs-read-wait=0",
                           "--buffer-size=0",
                           "--dir-cache-time=1000h",
                           "--poll-interval=0",
                           "--log-file=/dev/null",
                           "--",
                           served,
                           NULL};
    channel *it = g_new0(channel, 1);
    it->dir = g_strndup(url, dir_length);
    it->input = ends[0];
    it->is_broken = !rclone_start_lasting(&it->child, place, words, ends[1]);
    close(ends[1]);
    if (ask(it, sftp_init()).kind == SFTP_VERSION)
        return it;
    g_atomic_int_set(&has_failed_to_start, true);
    channel_free(it);
    return NULL;
}

static int by_serving(const void *it, const void *url)
{
    return !g_str_has_prefix(url, ((const channel *)it)->dir);
}

/* An idle channel for `url`, or a new one. That replaces one that serves another directory. */
static channel *take(const rclone_place *place, const char *url)
{
    const char *slash = strrchr(place->path, '/');
    size_t root_length = (size_t)(place->path - url);
    size_t dir_length = slash ? (size_t)(slash + 1 - url) : root_length;
    g_mutex_lock(&mutex);
    GSList *fitting = g_slist_find_custom(idle, url, by_serving);
    channel *it = fitting ? fitting->data : g_slist_nth_data(idle, 0);
    idle = g_slist_remove(idle, it);
    for (const GSList *tree = trees; tree && !fitting; tree = tree->next) {
        if (g_str_has_prefix(url, tree->data))
            dir_length = CLAMP(strlen(tree->data), root_length, dir_length);
    }
    g_mutex_unlock(&mutex);
    /* "rclone://host/" starts "rclone://host//srv", but does not hold it. */
    if (fitting && strlen(it->dir) >= root_length)
        return it;
    g_clear_pointer(&it, channel_free);
    return g_atomic_int_get(&has_failed_to_start) ? NULL : channel_new(place, url, dir_length);
}

channel *channel_open(const rclone_place *place, const char *url)
{
    channel *it = take(place, url);
    if (!it)
        return NULL;
    sftp_reply reply = ask(it, sftp_open(url + strlen(it->dir) - 1));
    if (reply.kind == SFTP_HANDLE) {
        it->handle = g_bytes_new(reply.bytes, reply.length);
        return it;
    }
    channel_close(it);
    return NULL;
}

int64_t channel_read(channel *from, uint64_t offset, void *buffer, size_t size)
{
    sftp_reply reply =
        ask(from, sftp_read(from->handle, offset, (uint32_t)MIN(size, SFTP_MOST_DATA)));
    if (reply.kind != SFTP_DATA || reply.length > size)
        return reply.kind == SFTP_END_OF_FILE ? 0 : -1;
    memcpy(buffer, reply.bytes, reply.length);
    return (int64_t)reply.length;
}

void channel_close(channel *from)
{
    if (from->handle)
        ask(from, sftp_close(from->handle));
    g_clear_pointer(&from->handle, g_bytes_unref);
    if (from->is_broken) {
        channel_free(from);
        return;
    }
    g_mutex_lock(&mutex);
    idle = g_slist_prepend(idle, from);
    g_mutex_unlock(&mutex);
}
