#include "storage/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "storage/change.h"

#define PREFIX ".tfdsname-draft-"

/* NFS and FUSE give a name of their own to a file that is removed while it is open. */
bool tn_is_draft_name(const char *name)
{
    return g_str_has_prefix(name, PREFIX) || g_str_has_prefix(name, ".nfs0") ||
           g_str_has_prefix(name, ".fuse_hidden");
}

static char *new_hidden_path(const tn_draft *draft)
{
    g_autofree char *dir = tn_path_parent(draft->destination);
    g_autofree char *name = g_strdup_printf(PREFIX "%08x%08x", g_random_int(), (guint)getpid());
    return tn_path_join(dir, name);
}

/* Gives the mask to restore. */
static sigset_t defer_interrupts(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t deferred;
    sigset_t before;
    sigemptyset(&deferred);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&deferred, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &deferred, &before);
    return before;
}

tn_draft tn_draft_of_nothing(const char *destination)
{
    return (tn_draft){.destination = g_strdup(destination), .fd = -1};
}

bool tn_draft_open(tn_draft *draft, const char *destination, tfdsname_error **error)
{
    *draft = tn_draft_of_nothing(destination);
    g_autofree char *dir = tn_path_parent(destination);
    if ((draft->fd = open(dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)) >= 0)
        return true;
    g_autofree char *path = new_hidden_path(draft);
    sigset_t before = defer_interrupts();
    draft->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_open =
        draft->fd >= 0 ? tn_remove_file(path, error) : tn_fail_errno(error, "write", destination);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_open;
}

void tn_draft_clear(tn_draft *draft)
{
    if (draft->destination && draft->fd >= 0)
        close(draft->fd);
    g_clear_pointer(&draft->destination, g_free);
}

bool tn_draft_write(const tn_draft *draft, uint64_t place, const void *bytes, size_t length,
                    tfdsname_error **error)
{
    for (size_t done = 0; done < length;) {
        ssize_t wrote =
            pwrite(draft->fd, (const char *)bytes + done, length - done, (off_t)(place + done));
        if (wrote < 0 && errno != EINTR)
            return tn_fail_errno(error, "write", draft->destination);
        done += (size_t)MAX(wrote, 0);
    }
    return true;
}

bool tn_draft_read(const tn_draft *draft, uint64_t place, void *bytes, size_t length,
                   tfdsname_error **error)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(draft->fd, (char *)bytes + done, length - done, (off_t)(place + done));
        errno = got ? errno : EIO;
        if (got <= 0 && errno != EINTR)
            return tn_fail_errno(error, "write", draft->destination);
        done += (size_t)MAX(got, 0);
    }
    return true;
}

static bool is_written(const tn_draft *draft)
{
    return draft->destination && draft->fd >= 0;
}

static bool copy(const tn_draft *from, const tn_draft *to, tfdsname_error **error)
{
    enum { STEP = 1 << 20 };
    off_t size = lseek(from->fd, 0, SEEK_END);
    g_autofree char *bytes = g_malloc(STEP);
    for (off_t at = 0; at < size; at += STEP) {
        size_t length = (size_t)MIN(size - at, STEP);
        if (!tn_draft_read(from, (uint64_t)at, bytes, length, error) ||
            !tn_draft_write(to, (uint64_t)at, bytes, length, error))
            return false;
    }
    return (size >= 0 && fsync(to->fd) == 0) || tn_fail_errno(error, "write", to->destination);
}

/* Only a file from O_TMPFILE can be linked, and only with /proc. Any other is copied. */
static bool stage(tn_draft *draft, tfdsname_error **error)
{
    draft->staged = new_hidden_path(draft);
    g_autofree char *open_file = g_strdup_printf("/proc/self/fd/%d", draft->fd);
    if (linkat(AT_FDCWD, open_file, AT_FDCWD, draft->staged, AT_SYMLINK_FOLLOW) == 0)
        return true;
    const tn_draft named = {.destination = draft->destination,
                            .fd = tn_create(draft->staged, error)};
    if (named.fd < 0)
        return false;
    bool is_copied = copy(draft, &named, error);
    bool is_closed = close(named.fd) == 0;
    return is_copied && (is_closed || tn_fail_errno(error, "write", draft->destination));
}

/* Gives a descriptor to close, or -1. A publisher holds the lock for a few renames. Whoever holds
 * it for seconds is another program, such as a flock(1) that runs us, and is not waited for. */
static int lock_dir(const char *dir)
{
    enum { MOST_TRIES = 3000, PAUSE_MICROSECONDS = 1000 };
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0;
         fd >= 0 && i < MOST_TRIES && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         i++)
        g_usleep(PAUSE_MICROSECONDS);
    return fd;
}

static bool put_in_place(const char *dir, const tn_draft *drafts, size_t count, bool may_replace,
                         tfdsname_error **error)
{
    int lock = lock_dir(dir);
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++) {
        const tn_draft *draft = &drafts[i];
        if (draft->staged)
            is_done =
                (i || may_replace ? tn_replace : tn_move)(draft->staged, draft->destination, error);
        else if (draft->destination)
            is_done = tn_remove_file(draft->destination, error);
    }
    if (lock >= 0)
        close(lock);
    return is_done;
}

bool tn_publish(tn_draft *drafts, size_t count, bool may_replace, tfdsname_error **error)
{
    for (size_t i = 0; i < count; i++) {
        if (is_written(&drafts[i]) && fsync(drafts[i].fd) != 0)
            return tn_fail_errno(error, "write", drafts[i].destination);
    }
    g_autofree char *dir = tn_path_parent(drafts[0].destination);
    sigset_t before = defer_interrupts();
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++)
        is_done = !is_written(&drafts[i]) || stage(&drafts[i], error);
    is_done = is_done && put_in_place(dir, drafts, count, may_replace, error);
    for (size_t i = 0; i < count; i++) {
        if (!is_done && drafts[i].staged)
            tn_remove_file(drafts[i].staged, NULL);
        g_clear_pointer(&drafts[i].staged, g_free);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_done && tn_sync_dir(dir, error);
}
