/*
 * A child must end with this process, even after SIGKILL. PR_SET_PDEATHSIG would end it with the
 * thread that started it, and would miss an rclone below a wrapper script. So each child leads a
 * process group, and holds the reading end of a pipe that nobody writes to. That end is set to send
 * SIGKILL to the group once the writing end, which only this process has, is closed.
 */
#include "rclone/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "rclone/log.h"
#include "rclone/wait.h"

enum { LOG_TAIL = 32 * 1024 };
enum { STATUS_NO_DIRECTORY = 3, STATUS_TEMPORARY = 5 };

/* Runs in the child, before exec. */
static void tie_to_parent(void *reading_end)
{
    int end = GPOINTER_TO_INT(reading_end);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (setpgid(0, 0) != 0 || fcntl(end, F_SETOWN, -getpid()) != 0 ||
        fcntl(end, F_SETSIG, SIGKILL) != 0 || fcntl(end, F_SETFL, O_ASYNC) != 0 ||
        fcntl(end, F_SETFD, 0) != 0 || poll(&(struct pollfd){.fd = end}, 1, 0) > 0)
        _exit(1);
}

static void close_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* In a program that has closed its standard streams, the child would lose a lower descriptor. */
static bool move_above_streams(int *fd)
{
    int low = *fd;
    *fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    return *fd >= 0;
}

static void close_all(tn_rclone_child *child)
{
    close_open(child->output);
    close_open(child->log);
    close_open(child->lifeline);
    *child = (tn_rclone_child){0};
}

bool tn_rclone_start(tn_rclone_child *child, char **environment, const char *const *words,
                     const char *input, tfdsname_error **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "rclone");
    do
        g_ptr_array_add(argv, (char *)*words);
    while (*words++);

    int source = memfd_create("input", MFD_CLOEXEC);
    int log = memfd_create("rclone", MFD_CLOEXEC);
    int output[2] = {-1, -1};
    int lifeline[2] = {-1, -1};
    GPid pid = 0;
    g_autoptr(GError) cause = NULL;
    bool started =
        source >= 0 && log >= 0 &&
        pwrite(source, input, strlen(input), 0) == (ssize_t)strlen(input) &&
        pipe2(output, O_CLOEXEC) == 0 && pipe2(lifeline, O_CLOEXEC) == 0 &&
        move_above_streams(&lifeline[0]) &&
        g_spawn_async_with_fds(NULL, (char **)argv->pdata, environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, tie_to_parent,
                               GINT_TO_POINTER(lifeline[0]), &pid, source, output[1], log, &cause);
    const char *reason = cause ? cause->message : g_strerror(errno);
    *child =
        (tn_rclone_child){.pid = pid, .output = output[0], .log = log, .lifeline = lifeline[1]};
    close_open(source);
    close_open(output[1]);
    close_open(lifeline[0]);
    if (started)
        return true;
    close_all(child);
    if (!g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return tn_fail(error, TFDSNAME_ERROR_IO, "can't start rclone: %s", reason);
    tn_fail(error, TFDSNAME_ERROR_IO, "object stores need rclone, which is not on PATH");
    return tn_hint(error, "install it, with apt install rclone or from rclone.org");
}

bool tn_rclone_has_ended(const tn_rclone_child *child, int milliseconds)
{
    return poll(&(struct pollfd){.fd = child->output}, 1, milliseconds) > 0;
}

/* Returns its exit status, or -1. */
static int reap(GPid pid)
{
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void tn_rclone_stop(tn_rclone_child *child)
{
    if (!child->pid)
        return;
    kill(-child->pid, SIGKILL);
    reap(child->pid);
    close_all(child);
}

static bool fail_by_log(const tn_rclone_place *place, int log, int status, tfdsname_error **error)
{
    g_autofree char *tail = g_malloc0(LOG_TAIL + 1);
    off_t size = lseek(log, 0, SEEK_END);
    if (pread(log, tail, LOG_TAIL, MAX(size - LOG_TAIL, 0)) < 0)
        *tail = '\0';
    /* A named remote need not speak HTTP. Otherwise the status tells less than the log does. */
    bool is_transient = status != STATUS_NO_DIRECTORY &&
                        (tn_rclone_log_is_transient(tail) ||
                         (status == STATUS_TEMPORARY && tn_rclone_is_named(place)));
    g_autofree char *words = tn_rclone_last_words(tail, place->environment);
    tn_fail(error, is_transient ? TFDSNAME_ERROR_TRANSIENT : TFDSNAME_ERROR_IO, "rclone%s%s",
            *words ? ": " : " failed without a word", words);
    if (is_transient)
        return tn_hint(error, "check the address and the network, or try again later; see "
                              "tfdsname-remote(7)");
    return tn_hint(error, "check the address and the credentials, or give {anonymous} for a public "
                          "bucket; see tfdsname-remote(7)");
}

bool tn_rclone_run(const tn_rclone_place *place, const char *const *words, const char *input,
                   GString *output, bool *is_absent, tfdsname_error **error)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(place->environment), "RCLONE_DUMP", "headers", TRUE);
    g_auto(tn_rclone_child) child = {0};
    if (!tn_rclone_start(&child, environment, words, input, error))
        return false;
    char piece[16 * 1024];
    for (ssize_t got = 1; got;) {
        if (!tn_wait_readable(child.output, error))
            return false;
        got = read(child.output, piece, sizeof piece);
        if (got < 0 && errno != EINTR)
            return tn_fail_errno(error, "read from", "rclone");
        g_string_append_len(output, piece, MAX(got, 0));
    }
    int status = reap(child.pid);
    if (is_absent)
        *is_absent = status == STATUS_NO_DIRECTORY;
    bool fine = !status || fail_by_log(place, child.log, status, error);
    close_all(&child);
    return fine;
}
