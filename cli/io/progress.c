#include "io/progress.h"

#include <glib.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "io/terminal.h"

enum { BAR_WIDTH = 20, QUIET_MICROSECONDS = 200000 };

static const char wipe[] = "\r\033[K";
static volatile sig_atomic_t shown;
static int64_t started;

void progress_end(void)
{
    if (shown && write(STDERR_FILENO, wipe, sizeof wipe - 1) > 0)
        shown = false;
}

/* Wipes the bar and dies at once: a check writes no file, so it has nothing to finish. */
static void interrupted(int number)
{
    progress_end();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static bool draw(G_GNUC_UNUSED void *data, uint64_t done, uint64_t total)
{
    int64_t elapsed = g_get_monotonic_time() - started;
    if (total == TFDSNAME_UNKNOWN)
        started += elapsed; /* the rate is that of reading alone */
    if (total == TFDSNAME_UNKNOWN || !total || !done || elapsed < QUIET_MICROSECONDS)
        return true;
    done = MIN(done, total); /* a file may be read twice, or have grown */
    double rate = (double)done * G_USEC_PER_SEC / (double)elapsed;
    uint64_t left = (uint64_t)((double)(total - done) / rate + 0.5);
    double part = (double)done / (double)total;
    g_autofree char *bar = g_strnfill((gsize)(part * BAR_WIDTH), '=');
    g_autofree char *size = readable_size(total);
    g_autofree char *speed = readable_size((uint64_t)rate);
    g_autofree char *line = g_strdup_printf("[%-*s] %3d%% of %s, %s/s, %" PRIu64 ":%02d:%02d left",
                                            BAR_WIDTH, bar, (int)(part * 100), size, speed,
                                            left / 3600, (int)(left / 60 % 60), (int)(left % 60));
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    shown = true;
    (void)fprintf(stderr, "%s%.*s", wipe, window.ws_col ? window.ws_col - 1 : 79, line);
    return true;
}

void progress_start(tfdsname_options *options)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    started = g_get_monotonic_time();
    if (signal(SIGINT, interrupted) == SIG_IGN)
        (void)signal(SIGINT, SIG_IGN);
    tfdsname_options_set_progress(options, draw, NULL);
}
