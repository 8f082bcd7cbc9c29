/*
 * `rclone cat` joins files in no fixed order and marks no borders. So they are copied to a
 * directory of our own, which is read and removed at once.
 */
#include "rclone/prefetch.h"

#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "rclone/rclone.h"

/* What does not fit is read one file at a time. */
enum { MOST_KEPT = 256 * 1024 * 1024, POLL_MILLISECONDS = 20 };

static GHashTable *contents;
static size_t kept;
static volatile sig_atomic_t caught;

GBytes *prefetched(const char *url)
{
    return contents ? g_hash_table_lookup(contents, url) : NULL;
}

static void catch_signal(int number)
{
    caught = number;
}

/* Asking for each name is quickest, but then rclone copies nothing if one of them is refused.
 * With `by_listing`, it finds them in their directories, and copies all that it can. */
static bool copy_files(const rclone_place *place, const char *from, const GString *names,
                       const char *dir, bool by_listing, tfdsname_error **error)
{
    const char *words[] = {"copy",
                           "--files-from-raw",
                           "-",
                           by_listing ? "--retries=1" : "--no-traverse",
                           "--no-check-dest",
                           "--transfers",
                           "32",
                           "--checkers",
                           "32",
                           "--",
                           from,
                           dir,
                           NULL};
    rclone_child child;
    if (!rclone_start(&child, place, words, names->str, error))
        return false;
    int64_t got = 1;
    for (char unused[256]; !caught && got > 0;) {
        if (poll(&(struct pollfd){.fd = child.output, .events = POLLIN}, 1, POLL_MILLISECONDS) > 0)
            got = rclone_read(&child, unused, sizeof unused, error);
    }
    rclone_stop(&child);
    return got == 0;
}

/* Returns whether the file has come. */
static bool keep(const char *url, const char *dir, const char *relative)
{
    g_autofree char *path = g_build_filename(dir, relative, NULL);
    char *bytes;
    size_t size;
    if (kept < MOST_KEPT && g_file_get_contents(path, &bytes, &size, NULL)) {
        g_hash_table_insert(contents, g_strdup(url), g_bytes_new_take(bytes, size));
        kept += size;
    }
    return access(path, F_OK) == 0;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *where)
{
    (void)remove(path);
    return 0;
}

/* The length of the directory that two URLs share, with its slash. */
static size_t shared_dir(const char *one, const char *other)
{
    size_t length = 0;
    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        length = one[i] == '/' ? i + 1 : length;
    return length;
}

/* The first `*count` URLs that have one root; sets how many those are. A file that does not come
 * is left to a run of its own, whose error is then about that file. It fails only if none comes. */
static bool fetch_from_root(const char *const *urls, size_t *count, const char *dir, bool anonymous,
                            tfdsname_error **error)
{
    g_auto(rclone_place) place = {0};
    if (!rclone_place_init(&place, *urls, anonymous, error))
        return false;
    size_t root_length = (size_t)(place.path - *urls);
    size_t above = MAX(shared_dir(*urls, *urls), root_length);
    size_t same = 1;
    for (; same < *count && shared_dir(urls[same], *urls) >= root_length &&
           urls[same][root_length] != '/';
         same++)
        above = MIN(above, shared_dir(urls[same], *urls));
    *count = same;
    g_autofree char *from =
        g_strdup_printf("%s%.*s", place.root, (int)(above - root_length), place.path);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < same; i++)
        g_string_append_printf(names, "%s\n", urls[i] + above);
    bool fine = copy_files(&place, from, names, dir, false, error);
    if (!fine && !caught) {
        g_clear_pointer(error, tfdsname_error_free);
        fine = copy_files(&place, from, names, dir, true, error);
    }
    for (size_t i = 0; i < same && !caught; i++)
        fine |= keep(urls[i], dir, urls[i] + above);
    if (fine)
        g_clear_pointer(error, tfdsname_error_free);
    return fine;
}

bool prefetch(void *data, const char *const *paths, size_t count, tfdsname_error **error)
{
    const rclone_settings *settings = data;
    if (!contents)
        contents =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    /* A signal waits until the directory is gone. */
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction before[G_N_ELEMENTS(signals)];
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        sigaction(signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = catch_signal}, NULL);
    }
    bool fine = true;
    for (size_t done = 0, taken = count; fine && done < count;
         done += taken, taken = count - done) {
        g_autofree char *dir = g_dir_make_tmp("tfdsname-XXXXXX", NULL);
        if (!dir)
            break;
        fine = fetch_from_root(paths + done, &taken, dir, settings->anonymous, error);
        nftw(dir, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    if (caught)
        (void)raise(caught);
    return fine;
}
