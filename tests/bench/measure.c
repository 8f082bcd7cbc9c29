/*
 * measure TIMES COMMAND...: runs a command, and prints to standard error its median seconds and its
 * peak KiB. A child of Python would be charged for Python's memory, and for its slow fork.
 */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_TIMES = 1000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    long times = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (times < 1 || times > MOST_TIMES)
        return 2;
    double seconds[MOST_TIMES];
    struct rusage usage;
    for (long i = 0; i < times; i++) {
        pid_t child;
        int status;
        double start = now();
        if (posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            wait4(child, &status, 0, &usage) < 0 || status != 0)
            return 1;
        seconds[i] = now() - start;
    }
    qsort(seconds, (size_t)times, sizeof *seconds, compare);
    fprintf(stderr, "%.9f %ld\n", seconds[times / 2], usage.ru_maxrss);
    return 0;
}
