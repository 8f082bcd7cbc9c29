/* Preloaded by common.sh. Writes the path of each file that is read to descriptor 9. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static void note(int fd)
{
    char link[32];
    char path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path);
    if (length > 0)
        dprintf(9, "%.*s\n", (int)length, path);
}

ssize_t read(int fd, void *to, size_t size)
{
    note(fd);
    return REAL(read)(fd, to, size);
}

ssize_t pread64(int fd, void *to, size_t size, off64_t at)
{
    note(fd);
    return REAL(pread64)(fd, to, size, at);
}
