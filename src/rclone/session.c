#include "rclone/session.h"

#include <unistd.h>

#include "rclone/wait.h"

/* Each takes some 70 MiB. One that is dropped lasts until its streams are closed. */
enum { MOST_SERVERS = 16 };

tn_rclone_session *tn_rclone_session_new(bool anonymous)
{
    tn_rclone_session *session = g_new0(tn_rclone_session, 1);
    session->owner = getpid();
    session->anonymous = anonymous;
    g_mutex_init(&session->mutex);
    g_cond_init(&session->changed);
    session->prefetched =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    return session;
}

void tn_rclone_session_free(tn_rclone_session *session)
{
    g_queue_clear_full(&session->servers, (GDestroyNotify)tn_rclone_server_unref);
    g_hash_table_unref(session->prefetched);
    g_cond_clear(&session->changed);
    g_mutex_clear(&session->mutex);
    g_free(session);
}

static tn_rclone_server *find(tn_rclone_session *session, const tn_rclone_place *place)
{
    for (GList *link = session->servers.head; link; link = link->next) {
        if (tn_rclone_server_serves(link->data, place)) {
            g_queue_unlink(&session->servers, link);
            g_queue_push_head_link(&session->servers, link);
            return tn_rclone_server_ref(link->data);
        }
    }
    return NULL;
}

tn_rclone_server *tn_rclone_server_for(tn_rclone_session *session, const tn_rclone_place *place,
                                       tfdsname_error **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&session->mutex);
    tn_rclone_server *found;
    while (!(found = find(session, place)) && session->is_starting) {
        if (!tn_wait_signalled(&session->changed, &session->mutex, error))
            return NULL;
    }
    if (found)
        return found;

    session->is_starting = true;
    g_mutex_unlock(&session->mutex);
    g_autoptr(tn_rclone_server) server = tn_rclone_server_new(place);
    bool started = tn_rclone_server_start(server, place, &session->needs_port, error);
    g_mutex_lock(&session->mutex);
    session->is_starting = false;
    g_cond_broadcast(&session->changed);
    if (!started)
        return NULL;
    g_queue_push_head(&session->servers, tn_rclone_server_ref(server));
    if (session->servers.length > MOST_SERVERS)
        tn_rclone_server_unref(g_queue_pop_tail(&session->servers));
    return g_steal_pointer(&server);
}
