#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>

#include "base/error.h"

/* A library stays for good, as it may have left destructors with the threads that used it. */
static void *open_library(const char *soname)
{
    int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    if (!*tn_carried.neighbour)
        return dlopen(soname, flags);
    /* The portable command has no search path, which would slow its start. */
    void *neighbour = dlopen(tn_carried.neighbour, RTLD_LAZY | RTLD_NOLOAD);
    char folder[PATH_MAX];
    if (!neighbour || dlinfo(neighbour, RTLD_DI_ORIGIN, folder))
        return NULL;
    g_autofree char *path = g_build_filename(folder, soname, NULL);
    return dlopen(path, flags);
}

static void *fail_to_load(const tn_library *library, tfdsname_error **error)
{
    const char *cause = dlerror();
    tn_fail(error, TFDSNAME_ERROR_IO, "can't load %s: %s", library->name,
            cause ? cause : library->soname);
    if (*tn_carried.neighbour)
        tn_hint(error, "tfdsname comes with that library; install tfdsname again");
    else
        tn_hint(error, "install the package that has %s", library->soname);
    return NULL;
}

const void *tn_library_load(const tn_library *library, const char *const *names,
                            _Atomic(void *) *loaded, tfdsname_error **error)
{
    void *earlier = atomic_load(loaded);
    if (earlier)
        return earlier;
    void *handle = open_library(library->soname);
    if (!handle)
        return fail_to_load(library, error);
    g_autofree void **functions = g_new(void *, g_strv_length((char **)names));
    for (size_t i = 0; names[i]; i++) {
        g_autofree char *symbol = g_strconcat(tn_carried.prefix, names[i], NULL);
        functions[i] = dlsym(handle, symbol);
        if (!functions[i])
            return fail_to_load(library, error);
    }
    /* Threads that race here have found the same addresses, and all use the first one's. */
    return atomic_compare_exchange_strong(loaded, &earlier, (void *)functions)
               ? g_steal_pointer(&functions)
               : earlier;
}
