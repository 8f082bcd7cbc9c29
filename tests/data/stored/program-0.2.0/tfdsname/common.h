/*
 * What every header shares. These rules hold throughout the library:
 *
 * - A function that can fail takes `error` last. On failure it returns NULL or false and, unless
 *   `error` is NULL, stores an error there for the caller to free.
 * - A `char *` result is the caller's, to free(). A `const` result belongs to the handle.
 * - No handle borrows another, so they can be freed in any order. Freeing NULL does nothing.
 * - Threads may share a handle in every function that takes it as `const`.
 * - A function that takes `buffer` and `size` and returns a size_t works like snprintf().
 * - Enums may gain values. A function without a "Since" is in every release.
 */
#ifndef TFDSNAME_COMMON_H
#define TFDSNAME_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TFDSNAME_BEGIN_DECLS extern "C" {
#define TFDSNAME_END_DECLS }
#else
#define TFDSNAME_BEGIN_DECLS
#define TFDSNAME_END_DECLS
#endif

#define TFDSNAME_VERSION "0.2.0"

/* A count, index or offset that is not known. */
#define TFDSNAME_UNKNOWN UINT64_MAX

/* The most bytes in a reference, a template or a path, without the closing NUL. */
#define TFDSNAME_TEXT_MAX 4096

TFDSNAME_BEGIN_DECLS

/* The TFDSNAME_VERSION of the library that is loaded. */
const char *tfdsname_version(void);

TFDSNAME_END_DECLS

#endif
