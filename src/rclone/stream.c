#include "rclone/stream.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"
#include "rclone/child.h"
#include "rclone/prefetch.h"
#include "rclone/version.h"

typedef struct {
    GBytes *bytes; /* the whole object, if it was fetched already */
    tn_rclone_server *server;
    int connection; /* or -1 */
    uint64_t offset, end;
    char *version;
} stream;

static void stream_free(stream *from)
{
    if (from->connection >= 0)
        close(from->connection);
    g_clear_pointer(&from->server, tn_rclone_server_unref);
    g_bytes_unref(from->bytes);
    g_free(from->version);
    g_free(from);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream, stream_free)

/* The server does not tell why it failed, so a run asks for the same byte. Gives true if there is
 * no such byte: `cat` prints nothing for a missing object, with status 0. */
static bool find_cause(const tn_rclone_place *place, uint64_t offset, bool has_server,
                       tfdsname_error **error)
{
    g_autofree char *start = g_strdup_printf("%" PRIu64, offset);
    /* Given the object as an operand, rclone 1.60 takes one that it is refused for a directory. */
    g_autofree char *name = g_strconcat(place->path, "\n", NULL);
    const char *words[] = {"cat",       "--offset",      start,
                           "--count=1", "--no-traverse", "--files-from-raw=-",
                           "--",        place->root,     NULL};
    g_autoptr(GString) byte = g_string_new(NULL);
    if (!tn_rclone_run(place, words, name, byte, NULL, error))
        return false;
    if (!byte->len)
        return true;
    if (has_server)
        return tn_fail(error, TFDSNAME_ERROR_TRANSIENT, "rclone's server got no answer");
    tn_fail(error, TFDSNAME_ERROR_IO, "rclone's server does not start");
    return tn_hint(error, "it needs rclone 1.60 or later, and /proc; see tfdsname-remote(7)");
}

static bool request(tn_rclone_session *session, stream *from, const char *url, uint64_t length,
                    const char *expected, tfdsname_error **error)
{
    g_auto(tn_rclone_place) place = {0};
    if (!tn_rclone_place_init(&place, url, session->anonymous, error))
        return false;
    from->server = tn_rclone_server_for(session, &place, error);
    if (from->server)
        from->connection = tn_rclone_send(from->server, &place, from->offset, length);
    tn_http_answer answer;
    if (!tn_rclone_receive_head(from->connection, &answer, error) || !answer.end ||
        answer.start != from->offset)
        return !*error && find_cause(&place, from->offset, from->server, error);
    from->end = answer.end;
    return tn_rclone_served_version(session, from->server, &place, &answer, expected,
                                    &from->version, error);
}

void *tn_rclone_open(tn_rclone_session *session, const char *url, uint64_t offset, uint64_t length,
                     const char **version, tfdsname_error **error)
{
    g_autoptr(stream) from = g_new(stream, 1);
    *from = (stream){.bytes = tn_rclone_prefetched(session, url),
                     .connection = -1,
                     .offset = offset,
                     .end = offset};
    /* HTTP has no range for an empty object. */
    bool is_empty = *version && g_str_has_prefix(*version, "0;");
    if (from->bytes)
        from->end = CLAMP(g_bytes_get_size(from->bytes), offset, offset + length);
    else if (!is_empty && !request(session, from, url, length, *version, error))
        return NULL;
    if (from->version)
        *version = from->version;
    return g_steal_pointer(&from);
}

int64_t tn_rclone_read(G_GNUC_UNUSED void *data, void *handle, void *buffer, size_t size,
                       tfdsname_error **error)
{
    stream *from = handle;
    size = (size_t)MIN(size, from->end - from->offset);
    int64_t got = (int64_t)size;
    if (size && from->bytes)
        memcpy(buffer, (const char *)g_bytes_get_data(from->bytes, NULL) + from->offset, size);
    else if (size)
        got = tn_rclone_receive(from->connection, buffer, size, error);
    from->offset += (uint64_t)MAX(got, 0);
    return got;
}

void tn_rclone_close(G_GNUC_UNUSED void *data, void *handle)
{
    stream_free(handle);
}
