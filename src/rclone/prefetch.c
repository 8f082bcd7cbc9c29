#include "rclone/prefetch.h"

#include <unistd.h>

#include "base/error.h"
#include "base/parallel.h"

/* What does not fit is read one file at a time. */
enum { MOST_KEPT = 256 * 1024 * 1024 };

GBytes *tn_rclone_prefetched(tn_rclone_session *session, const char *url)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&session->mutex);
    GBytes *bytes = g_hash_table_lookup(session->prefetched, url);
    return bytes ? g_bytes_ref(bytes) : NULL;
}

void tn_rclone_forget(tn_rclone_session *session, const char *dir, bool recursive)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&session->mutex);
    session->listings++;
    GHashTableIter each;
    void *url;
    void *bytes;
    for (g_hash_table_iter_init(&each, session->prefetched);
         g_hash_table_iter_next(&each, &url, &bytes);) {
        if (g_str_has_prefix(url, dir) &&
            (recursive || strrchr(url, '/') <= (char *)url + strlen(dir))) {
            session->prefetched_size -= g_bytes_get_size(bytes);
            g_hash_table_iter_remove(&each);
        }
    }
}

/* Another thread's listing since the request may have shown a newer version. */
static void keep(tn_rclone_session *session, const char *url, GBytes *bytes, uint64_t listings)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&session->mutex);
    size_t size = session->prefetched_size + g_bytes_get_size(bytes);
    if (session->listings != listings || size > MOST_KEPT ||
        g_hash_table_contains(session->prefetched, url))
        return;
    session->prefetched_size = size;
    g_hash_table_insert(session->prefetched, g_strdup(url), g_bytes_ref(bytes));
}

typedef struct {
    tn_rclone_server *server; /* NULL if nothing was sent */
    int connection;
} request;

static request send_request(tn_rclone_session *session, const char *url, tfdsname_error **error)
{
    g_auto(tn_rclone_place) place = {0};
    tn_rclone_server *server = tn_rclone_place_init(&place, url, session->anonymous, error)
                                   ? tn_rclone_server_for(session, &place, error)
                                   : NULL;
    return (request){server, server ? tn_rclone_send(server, &place, 0, MOST_KEPT) : -1};
}

/* One answer is of one version. Sets an error only if the call is cancelled. */
static GBytes *receive_whole(int connection, tfdsname_error **error)
{
    tn_http_answer answer;
    if (!tn_rclone_receive_head(connection, &answer, error) || answer.start ||
        answer.end != answer.size)
        return NULL;
    size_t size = (size_t)answer.size;
    g_autofree char *bytes = g_try_malloc(size);
    for (size_t done = 0; bytes && done < size;) {
        int64_t got = tn_rclone_receive(connection, bytes + done, size - done, error);
        if (got < 0 && tfdsname_error_code(*error) == TFDSNAME_ERROR_TRANSIENT)
            g_clear_pointer(error, tfdsname_error_free);
        if (got < 0)
            return NULL;
        done += (size_t)got;
    }
    return bytes ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

size_t tn_rclone_prefetch(tn_rclone_session *session, const char *const *urls, size_t count,
                          tfdsname_error **error)
{
    g_mutex_lock(&session->mutex);
    uint64_t listings = session->listings;
    g_mutex_unlock(&session->mutex);
    request window[TN_REQUESTS];
    size_t sent = 0;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i++) {
        /* The first goes alone, so that rclone learns the bucket's region. If a whole window then
         * brings nothing, neither will the rest. */
        size_t end = arrived ? i + TN_REQUESTS : i ? TN_REQUESTS : 1;
        for (; sent < MIN(count, end) && !*error; sent++)
            window[sent % TN_REQUESTS] = send_request(session, urls[sent], error);
        if (i == sent)
            break;
        request *next = &window[i % TN_REQUESTS];
        g_autoptr(GBytes) bytes = *error ? NULL : receive_whole(next->connection, error);
        if (next->connection >= 0)
            close(next->connection);
        g_clear_pointer(&next->server, tn_rclone_server_unref);
        if (bytes)
            keep(session, urls[i], bytes, listings);
        arrived += bytes != NULL;
    }
    return arrived;
}
