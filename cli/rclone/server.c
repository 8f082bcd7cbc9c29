/*
 * `rclone rcd` holds the user's credentials and asks for no password, so nobody else may reach it.
 * It listens on a Unix socket in a directory of mode 0700. As soon as it does, both are removed,
 * and only a descriptor of ours still leads to the socket. So not even SIGKILL leaves them behind.
 * rclone 1.60 takes the address for a malformed one of TCP, and ends.
 */
#include "rclone/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 5, MOST_POLLS = 6000, LONGEST_HEAD = 8192 };

struct rclone_server {
    char **environment; /* which holds the credentials, so each has its own server */
    rclone_child child;
    int socket_file; /* opened with O_PATH, or -1 */
};

static int connect_to(int socket_file)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", socket_file);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    close(connection);
    return -1;
}

/* Only our own child ends with us. If that is a script that runs rclone without exec, the server
 * would stay for ever, so it is ended here. */
static bool require_own_child(int connection, const rclone_child *child)
{
    struct ucred peer = {0};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (peer.pid > 0 && peer.pid != child->pid)
        kill(peer.pid, SIGKILL);
    return peer.pid == child->pid;
}

/* Returns the socket's file once it takes connections, or -1. The child prints nothing, so its
 * output stirs only when it ends. */
static int await_socket(const rclone_child *child, const char *path)
{
    struct pollfd output = {.fd = child->output, .events = POLLIN};
    for (int i = 0; i < MOST_POLLS && poll(&output, 1, POLL_MILLISECONDS) <= 0; i++) {
        int file = open(path, O_PATH | O_CLOEXEC);
        if (file < 0)
            continue;
        int connection = connect_to(file);
        bool is_ready = connection >= 0 && require_own_child(connection, child);
        if (connection >= 0)
            close(connection);
        if (is_ready)
            return file;
        close(file);
    }
    return -1;
}

static void start(rclone_server *server, const rclone_place *place)
{
    static const char name[] = "/tfdsname-XXXXXX";
    bool fits = strlen(g_get_tmp_dir()) + sizeof name + strlen("/socket") <=
                sizeof((struct sockaddr_un){0}).sun_path;
    g_autofree char *dir = g_strconcat(fits ? g_get_tmp_dir() : "/tmp", name, NULL);
    if (!g_mkdtemp_full(dir, 0700))
        return;
    g_autofree char *path = g_strconcat(dir, "/socket", NULL);
    g_autofree char *address = g_strconcat("unix://", path, NULL);
    /* It would log each answer that we do not read to its end. */
    const char *words[] = {"rcd",       "--rc-serve", "--log-file", "/dev/null",
                           "--rc-addr", address,      NULL};
    if (rclone_start_lasting(&server->child, place, words, -1))
        server->socket_file = await_socket(&server->child, path);
    if (server->socket_file < 0)
        rclone_stop(&server->child);
    unlink(path);
    rmdir(dir);
}

static rclone_server *server_new(const rclone_place *place)
{
    rclone_server *server = g_new(rclone_server, 1);
    *server = (rclone_server){.environment = g_strdupv(place->environment), .socket_file = -1};
    start(server, place);
    return server;
}

static int by_environment(const void *server, const void *environment)
{
    return !g_strv_equal((const char *const *)((const rclone_server *)server)->environment,
                         environment);
}

const rclone_server *server_for(const rclone_place *place)
{
    static GMutex mutex;
    static GSList *servers;
    /* In a request, the first such bracket ends the root. */
    if (strchr(place->root, ']'))
        return NULL;
    g_mutex_lock(&mutex);
    GSList *found = g_slist_find_custom(servers, place->environment, by_environment);
    if (!found)
        found = servers = g_slist_prepend(servers, server_new(place));
    g_mutex_unlock(&mutex);
    const rclone_server *server = found->data;
    return server->socket_file >= 0 ? server : NULL;
}

/* Takes the head of an answer and not a byte more. Returns its length, or 0. */
static size_t receive_head(int connection, char head[LONGEST_HEAD])
{
    for (size_t length = 0; length < LONGEST_HEAD;) {
        ssize_t shown = recv(connection, head + length, LONGEST_HEAD - length, MSG_PEEK);
        if (shown < 0 && errno == EINTR)
            continue;
        if (shown <= 0)
            break;
        const char *end = memmem(head, length + (size_t)shown, "\r\n\r\n", 4);
        size_t wanted = end ? (size_t)(end - head) + 4 - length : (size_t)shown;
        if (recv(connection, head + length, wanted, 0) != (ssize_t)wanted)
            break;
        length += wanted;
        if (end)
            return length;
    }
    return 0;
}

int server_ask(const rclone_server *server, const rclone_place *place, uint64_t start,
               uint64_t length, http_range *range)
{
    int connection = connect_to(server->socket_file);
    if (connection < 0)
        return -1;
    g_autofree char *request = http_request(place->root, place->path, start, length);
    char head[LONGEST_HEAD];
    if (send(connection, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request) &&
        http_parse_range(head, receive_head(connection, head), range) && range->start == start)
        return connection;
    close(connection);
    return -1;
}
