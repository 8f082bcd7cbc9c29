/* Preloaded by large-host.sh, which says what it does. Events go to descriptor 3. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    (void)pid;
    CPU_ZERO_S(size, set);
    for (int core = 0; core < 64; core++)
        CPU_SET_S(core, size, set);
    return 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *data)
{
    dprintf(3, "thread\n");
    return REAL(pthread_create)(thread, attributes, start, data);
}

int open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char instead[4096];
    if (strcmp(path, "/proc/self/cgroup") == 0 || strcmp(path, "/proc/self/mountinfo") == 0) {
        dprintf(3, ", quota read\n");
        (void)snprintf(instead, sizeof instead, "%s%s", getenv("HOME"), strrchr(path, '/'));
        path = instead;
    }
    return REAL(open64)(path, flags, mode);
}
