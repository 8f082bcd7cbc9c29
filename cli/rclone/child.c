/* The life of one rclone process. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rclone/rclone.h"

enum { LOG_TAIL = 4096, SHORTEST_SECRET = 4 };

/* However we end, even by SIGKILL, the child ends too. */
static void tie_to_parent(void *parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent))
        _exit(1);
}

/* A descriptor that reads `text`, or -1. */
static int file_of(const char *text)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || pwrite(file, text, strlen(text), 0) == (ssize_t)strlen(text))
        return file;
    close(file);
    return -1;
}

static bool spawn(rclone_child *child, const rclone_place *place, const char *const *words,
                  int source, tfdsname_error **error)
{
    *child = (rclone_child){.output = -1, .log = memfd_create("rclone", MFD_CLOEXEC)};
    child->environment = g_strdupv(place->environment);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, "rclone");
    do
        g_ptr_array_add(argv, (char *)*words);
    while (*words++);

    int ends[2] = {-1, -1};
    g_autoptr(GError) cause = NULL;
    bool started = source >= 0 && child->log >= 0 && pipe2(ends, O_CLOEXEC) == 0 &&
                   g_spawn_async_with_fds(NULL, (char **)argv->pdata, place->environment,
                                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                          tie_to_parent, GINT_TO_POINTER(getpid()), &child->pid,
                                          source, ends[1], child->log, &cause);
    if (g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        *error =
            tfdsname_error_new(TFDSNAME_ERROR_IO, "object stores need rclone, which is not on PATH",
                               "install it, with apt install rclone or from rclone.org");
    else if (!started)
        *error =
            tfdsname_error_new(TFDSNAME_ERROR_IO, cause ? cause->message : g_strerror(errno), NULL);
    child->output = ends[0];
    if (ends[1] >= 0)
        close(ends[1]);
    if (!started)
        rclone_stop(child);
    return started;
}

bool rclone_start(rclone_child *child, const rclone_place *place, const char *const *words,
                  const char *input, tfdsname_error **error)
{
    int source = file_of(input ? input : "");
    bool started = spawn(child, place, words, source, error);
    if (source >= 0)
        close(source);
    return started;
}

typedef struct {
    rclone_child *child;
    const rclone_place *place;
    const char *const *words;
    int source;
} launch;

static void carry_out(void *data, void *done)
{
    const launch *it = data;
    tfdsname_error *error = NULL;
    if (it->source < 0)
        rclone_start(it->child, it->place, it->words, NULL, &error);
    else
        spawn(it->child, it->place, it->words, it->source, &error);
    tfdsname_error_free(error);
    g_async_queue_push(done, data);
}

/* The kernel kills a child when the thread that started it ends, and the library's threads end
 * with their task. So these children get a parent that stays. */
bool rclone_start_lasting(rclone_child *child, const rclone_place *place, const char *const *words,
                          int source)
{
    static GMutex mutex;
    static GAsyncQueue *done;
    static GThreadPool *parent;
    *child = (rclone_child){.output = -1, .log = -1};
    launch order = {.child = child, .place = place, .words = words, .source = source};
    g_mutex_lock(&mutex);
    if (!done) {
        done = g_async_queue_new();
        parent = g_thread_pool_new(carry_out, done, 1, TRUE, NULL);
    }
    if (parent && g_thread_pool_get_num_threads(parent) && g_thread_pool_push(parent, &order, NULL))
        g_async_queue_pop(done);
    g_mutex_unlock(&mutex);
    return child->pid != 0;
}

static void replace_all(char **text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *changed = regex ? g_regex_replace(regex, *text, -1, 0, replacement, 0, NULL) : NULL;
    g_free(*text);
    *text = changed ? changed : g_strdup("(withheld)");
}

/* A server may echo a key, and a URL may carry a password or a signature. */
static void hide_secrets(char **text, char **environment)
{
    for (char **entry = environment; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        const char *value = equals ? equals + 1 : "";
        if (strlen(value) >= SHORTEST_SECRET &&
            g_regex_match_simple("^(AWS|AZURE|GOOGLE|RCLONE)_(?!ASK_)[^=]*"
                                 "(SECRET|KEY|TOKEN|PASS|SAS(?!_URL=[^?]*$)|CREDENTIAL|CONNECTION)",
                                 *entry, G_REGEX_RAW, 0)) {
            g_auto(GStrv) parts = g_strsplit(*text, value, -1);
            g_free(*text);
            *text = g_strjoinv("***", parts);
        }
    }
    replace_all(text, "\\b(sig|AccountKey)=[^\\s\"&;]*", "\\1=***");
    replace_all(text, "://[^/\\s\"]*@", "://");
    replace_all(text, "(://[^\\s\"?]*)\\?[^\\s\"]*", "\\1");
}

static tfdsname_error *last_words(const rclone_child *child)
{
    char tail[LOG_TAIL + 1] = "";
    off_t size = lseek(child->log, 0, SEEK_END);
    ssize_t got = pread(child->log, tail, LOG_TAIL, MAX(size - LOG_TAIL, 0));
    g_autofree char *text = g_strndup(tail, (size_t)MAX(got, 0));
    hide_secrets(&text, child->environment);
    /* Each entry of its log starts with the time, and may take several lines. */
    replace_all(&text, "(?s)^.*(?:^|\\n)\\d{4}/\\d\\d/\\d\\d [\\d:]+ (?:[A-Z]+ *: )?", "");
    replace_all(&text, "\\s+", " ");
    g_autofree char *message = *g_strstrip(text) ? g_strconcat("rclone: ", text, NULL)
                                                 : g_strdup("rclone failed without a word");
    return tfdsname_error_new(TFDSNAME_ERROR_IO, message,
                              "check the address and the credentials, or give --anonymous for a "
                              "public bucket; see tfdsname-remote(7)");
}

static void reap(rclone_child *child)
{
    int status = -1;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    child->pid = 0;
}

int64_t rclone_read(rclone_child *child, void *buffer, size_t size, tfdsname_error **error)
{
    ssize_t got;
    while ((got = read(child->output, buffer, size)) < 0 && errno == EINTR)
        continue;
    if (got > 0)
        return got;
    if (child->pid && got < 0)
        kill(child->pid, SIGKILL);
    if (child->pid)
        reap(child);
    if (!child->status)
        return 0;
    *error = last_words(child);
    return -1;
}

void rclone_stop(rclone_child *child)
{
    if (child->pid) {
        kill(child->pid, SIGKILL);
        reap(child);
    }
    if (child->output >= 0)
        close(child->output);
    if (child->log >= 0)
        close(child->log);
    child->output = child->log = -1;
    g_clear_pointer(&child->environment, g_strfreev);
}
