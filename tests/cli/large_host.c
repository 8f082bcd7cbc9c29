/* Preloaded by large-host.sh, which says what it does. Events go to descriptor 3. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

int g_file_get_contents(const char *path, char **bytes, size_t *size, void **error);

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

int g_file_get_contents(const char *path, char **bytes, size_t *size, void **error)
{
    char instead[4096];
    if (strncmp(path, "/proc/self/", strlen("/proc/self/")) == 0) {
        dprintf(3, ", quota read\n");
        (void)snprintf(instead, sizeof instead, "%s%s", getenv("HOME"), strrchr(path, '/'));
        path = instead;
    }
    return REAL(g_file_get_contents)(path, bytes, size, error);
}
