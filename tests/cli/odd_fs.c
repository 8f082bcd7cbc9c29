/* Preloaded by odd-fs.sh, which says what each ODD_FS does. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool is_like(const char *kind)
{
    const char *wanted = getenv("ODD_FS");
    return wanted && strcmp(wanted, kind) == 0;
}

static bool is_second_shard(const char *path)
{
    return strstr(path, "-00001-of-") != NULL;
}

/* Sets errno if a call that takes `from` is to fail. */
static bool refuses(const char *from, int on_s3fs)
{
    int code = is_like("s3fs") ? on_s3fs : is_like("sticky") && is_second_shard(from) ? EPERM : 0;
    if (code)
        errno = code;
    return code != 0;
}

int rename(const char *from, const char *to)
{
    return refuses(from, 0) ? -1 : REAL(rename)(from, to);
}

int renameat2(int a, const char *from, int b, const char *to, unsigned flags)
{
    return refuses(from, flags ? EINVAL : 0) ? -1 : REAL(renameat2)(a, from, b, to, flags);
}

int linkat(int a, const char *from, int b, const char *to, int flags)
{
    return refuses(from, ENOTSUP) ? -1 : REAL(linkat)(a, from, b, to, flags);
}

struct dirent64 *readdir64(DIR *dir)
{
    struct dirent64 *entry = REAL(readdir64)(dir);
    if (entry && is_like("vanishing") && is_second_shard(entry->d_name))
        unlinkat(dirfd(dir), entry->d_name, 0);
    return entry;
}

DIR *opendir(const char *name)
{
    if (is_like("telling"))
        (void)fprintf(stderr, "opendir %s\n", name);
    return REAL(opendir)(name);
}
