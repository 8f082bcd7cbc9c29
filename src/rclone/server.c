/*
 * A server holds the user's credentials, so it asks for a random password.
 *
 * `rclone rcd` listens on a Unix socket in a directory of mode 0700. As soon as it does, both are
 * removed, and only a descriptor of ours still leads to the socket.
 *
 * rclone 1.60 has no Unix sockets, and its rcd leaves Go's profiler outside the password. So there
 * `rclone serve restic` listens on loopback. It is the one other server that gets an object by its
 * name, without listing the directories above.
 */
#include "rclone/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"
#include "rclone/child.h"
#include "rclone/wait.h"

enum { POLL_MILLISECONDS = 5, MOST_POLLS = 6000, LONGEST_HEAD = 8192, PASSWORD_BYTES = 24 };

#define USER "tfdsname"

struct tn_rclone_server {
    char **environment; /* which holds the credentials, so each has its own server */
    char *top;          /* the directory that is served on a port; NULL if all are served */
    char *login;
    tn_rclone_child child;
    int anchor; /* the socket's file, opened with O_PATH; or a socket that reserves the port */
    union {
        struct sockaddr any;
        struct sockaddr_un file;
        struct sockaddr_in port;
    } address;
};

tn_rclone_server *tn_rclone_server_new(const tn_rclone_place *place)
{
    tn_rclone_server *server = g_atomic_rc_box_new0(tn_rclone_server);
    server->environment = g_strdupv(place->environment);
    server->anchor = -1;
    return server;
}

tn_rclone_server *tn_rclone_server_ref(tn_rclone_server *server)
{
    return g_atomic_rc_box_acquire(server);
}

static void stop(tn_rclone_server *server)
{
    tn_rclone_stop(&server->child);
    if (server->anchor >= 0)
        close(server->anchor);
    server->anchor = -1;
}

static void server_clear(void *data)
{
    tn_rclone_server *server = data;
    stop(server);
    g_strfreev(server->environment);
    g_free(server->top);
    g_free(server->login);
}

void tn_rclone_server_unref(tn_rclone_server *server)
{
    g_atomic_rc_box_release_full(server, server_clear);
}

static int connect_to(const tn_rclone_server *server)
{
    int connection = socket(server->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    socklen_t size = server->top ? sizeof server->address.port : sizeof server->address.file;
    /* Once rclone has ended, anyone could be listening on its port. */
    if (connection < 0 || (connect(connection, &server->address.any, size) == 0 &&
                           !tn_rclone_has_ended(&server->child, 0)))
        return connection;
    close(connection);
    return -1;
}

static bool takes_connections(const tn_rclone_server *server)
{
    int connection = connect_to(server);
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}

static bool is_socket_ready(tn_rclone_server *server, const char *path)
{
    if (server->anchor < 0)
        server->anchor = open(path, O_PATH | O_CLOEXEC);
    server->address.file.sun_family = AF_UNIX;
    g_snprintf(server->address.file.sun_path, sizeof server->address.file.sun_path,
               "/proc/self/fd/%d", server->anchor);
    return server->anchor >= 0 && takes_connections(server);
}

/* Another user could take the port before rclone does, and then serve false data. */
static bool is_port_ready(const tn_rclone_server *server)
{
    g_autofree char *table = NULL;
    if (!takes_connections(server) || !g_file_get_contents("/proc/net/tcp", &table, NULL, NULL))
        return false;
    g_autofree char *listener = g_strdup_printf(
        ": %08X:%04X 0+:0+ 0A \\S+ \\S+ \\S+ +%u ", (unsigned)server->address.port.sin_addr.s_addr,
        (unsigned)g_ntohs(server->address.port.sin_port), (unsigned)geteuid());
    return g_regex_match_simple(listener, table, G_REGEX_RAW, 0);
}

/* `path` is that of the socket, or NULL for a port. */
static bool launch(tn_rclone_server *server, const char *const *words, const char *path,
                   const char *password, tfdsname_error **error)
{
    g_auto(GStrv) environment = g_strdupv(server->environment);
    environment =
        g_environ_setenv(environment, path ? "RCLONE_RC_USER" : "RCLONE_USER", USER, TRUE);
    environment =
        g_environ_setenv(environment, path ? "RCLONE_RC_PASS" : "RCLONE_PASS", password, TRUE);
    /* It would log each answer that we do not read to its end. */
    environment = g_environ_setenv(environment, "RCLONE_LOG_FILE", "/dev/null", TRUE);
    /* rclone 1.60 holds its requests to about this many, and hangs if all are sent on to another
     * region at once. */
    environment = g_environ_setenv(environment, "RCLONE_CHECKERS", "1024", TRUE);
    bool is_running = tn_rclone_start(&server->child, environment, words, "", error);
    for (int i = 0; is_running && i < MOST_POLLS; i++) {
        if (path ? is_socket_ready(server, path) : is_port_ready(server))
            return true;
        is_running = !tn_rclone_has_ended(&server->child, POLL_MILLISECONDS) && tn_may_go_on(error);
    }
    stop(server);
    return false;
}

static bool start_on_socket(tn_rclone_server *server, const char *password, tfdsname_error **error)
{
    static const char name[] = "/tfdsname-XXXXXX";
    bool fits = strlen(g_get_tmp_dir()) + sizeof name + strlen("/socket") <=
                sizeof server->address.file.sun_path;
    g_autofree char *dir = g_strconcat(fits ? g_get_tmp_dir() : "/tmp", name, NULL);
    if (!g_mkdtemp_full(dir, 0700))
        return false;
    g_autofree char *path = g_strconcat(dir, "/socket", NULL);
    g_autofree char *address = g_strconcat("unix://", path, NULL);
    const char *words[] = {"rcd", "--rc-serve", "--rc-addr", address, NULL};
    bool started = launch(server, words, path, password, error);
    unlink(path);
    rmdir(dir);
    return started;
}

/* restic's server takes data/NAME for data/NA/NAME, so it must be started inside that directory. */
static size_t unserved_length(const tn_rclone_place *place)
{
    size_t length = tn_rclone_dir_length(place);
    g_autofree char *dir = g_strdup_printf("/%.*s", (int)length, place->path);
    return g_str_has_suffix(dir, "/data/") ? length : 0;
}

static char *top_for(const tn_rclone_place *place)
{
    return g_strdup_printf("%s%.*s", place->root, (int)unserved_length(place), place->path);
}

static bool start_on_port(tn_rclone_server *server, const tn_rclone_place *place,
                          const char *password, tfdsname_error **error)
{
    server->top = top_for(place);
    server->address.port =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = g_htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof server->address.port;
    server->anchor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server->anchor < 0 || bind(server->anchor, &server->address.any, size) != 0 ||
        setsockopt(server->anchor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(server->anchor, &server->address.any, &size) != 0)
        return tn_fail_errno(error, "reserve a port for", "rclone");
    g_autofree char *address =
        g_strdup_printf("127.0.0.1:%u", (unsigned)g_ntohs(server->address.port.sin_port));
    const char *words[] = {
        "serve",     "restic", "--append-only", "--cache-objects=false", "--addr", address, "--",
        server->top, NULL};
    return launch(server, words, NULL, password, error);
}

bool tn_rclone_server_start(tn_rclone_server *server, const tn_rclone_place *place,
                            bool *needs_port, tfdsname_error **error)
{
    guchar random[PASSWORD_BYTES];
    if (getentropy(random, sizeof random) != 0)
        return tn_fail_errno(error, "make a password for", "rclone");
    g_autofree char *password = g_base64_encode(random, sizeof random);
    g_autofree char *login = g_strconcat(USER ":", password, NULL);
    server->login = g_base64_encode((const guchar *)login, strlen(login));
    if (!*needs_port && start_on_socket(server, password, error))
        return true;
    if (*error || !start_on_port(server, place, password, error))
        return false;
    *needs_port = true;
    return true;
}

bool tn_rclone_server_serves(const tn_rclone_server *server, const tn_rclone_place *place)
{
    g_autofree char *top = server->top ? top_for(place) : NULL;
    return g_strcmp0(top, server->top) == 0 &&
           g_strv_equal((const char *const *)server->environment,
                        (const char *const *)place->environment) &&
           !tn_rclone_has_ended(&server->child, 0);
}

int tn_rclone_send(const tn_rclone_server *server, const tn_rclone_place *place, uint64_t start,
                   uint64_t length)
{
    g_autofree char *target = server->top
                                  ? g_strconcat("/", place->path + unserved_length(place), NULL)
                                  : g_strdup_printf("/[%s]/%s", place->root, place->path);
    g_autofree char *request = tn_http_request(target, server->login, start, length);
    int connection = connect_to(server);
    if (connection < 0 ||
        send(connection, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request))
        return connection;
    close(connection);
    return -1;
}

bool tn_rclone_receive_head(int connection, tn_http_answer *answer, tfdsname_error **error)
{
    char head[LONGEST_HEAD];
    for (size_t length = 0;
         connection >= 0 && length < sizeof head && tn_wait_readable(connection, error);) {
        ssize_t shown = recv(connection, head + length, sizeof head - length, MSG_PEEK);
        if (shown <= 0)
            break;
        const char *end = memmem(head, length + (size_t)shown, "\r\n\r\n", 4);
        size_t wanted = end ? (size_t)(end - head) + 4 - length : (size_t)shown;
        if (recv(connection, head + length, wanted, 0) != (ssize_t)wanted)
            break;
        length += wanted;
        if (end)
            return tn_http_parse(head, length, answer);
    }
    return false;
}

int64_t tn_rclone_receive(int connection, void *buffer, size_t size, tfdsname_error **error)
{
    if (!tn_wait_readable(connection, error))
        return -1;
    ssize_t got = recv(connection, buffer, size, 0);
    if (got > 0)
        return got;
    tn_fail(error, TFDSNAME_ERROR_TRANSIENT, "the connection to the store broke off");
    return -1;
}
