/* Libraries that are loaded when they are first needed, as linking them would slow every start.
 *
 * Each is a row of LOADED in the Makefile. The one file that uses it includes its header, and says:
 *
 *     #define FUNCTIONS(F) F(lzma_code) F(lzma_end)
 *     TN_LIBRARY(lzma, FUNCTIONS)
 *
 *     const lzma_functions *lzma = load_lzma(error);
 *     if (lzma)
 *         lzma->lzma_end(&stream);
 *
 * Any thread may load at any time. No lock of ours is held meanwhile, so fork() is safe too. */
#ifndef TN_BASE_LIBRARY_H
#define TN_BASE_LIBRARY_H

#include <glib.h>
#include <stdatomic.h>
#include <tfdsname/error.h>

/* The Makefile defines one of these for each row, and `tn_carried`. */
typedef struct {
    const char *soname; /* of the version whose header we were built with */
    const char *name;   /* as a person would look for it */
} tn_library;

/* The portable files carry renamed copies of the libraries. In any other build, both are "". */
extern const struct tn_carried {
    const char *prefix;    /* of their symbols */
    const char *neighbour; /* the SONAME of a linked library in their directory */
} tn_carried;

/* Gives the addresses of `names`, which ends with NULL, and remembers them in `*loaded`. If the
 * library or a function is absent, it fails with IO, and the next call tries again. */
const void *tn_library_load(const tn_library *library, const char *const *names,
                            _Atomic(void *) *loaded, tfdsname_error **error);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TN_LIBRARY_MEMBER(function) __typeof__(function) *function;
#define TN_LIBRARY_NAME(function) G_STRINGIFY(function),

/* Defines the type ROW_functions, and load_ROW(), whose result lasts as long as the process. */
#define TN_LIBRARY(row, FUNCTIONS)                                            \
    typedef struct {                                                          \
        FUNCTIONS(TN_LIBRARY_MEMBER)                                          \
    } row##_functions;                                                        \
    static const row##_functions *load_##row(tfdsname_error **error)          \
    {                                                                         \
        extern const tn_library tn_library_##row;                             \
        static const char *const names[] = {FUNCTIONS(TN_LIBRARY_NAME) NULL}; \
        static _Atomic(void *) loaded;                                        \
        return tn_library_load(&tn_library_##row, names, &loaded, error);     \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
