/* What every header shares. libtfdsname(3) has the conventions that hold for all functions: errors,
 * ownership, buffers, options, threads and fork. */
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

#define TFDSNAME_VERSION "0.4.0"

/* A count, index or offset that is not known. */
#define TFDSNAME_UNKNOWN UINT64_MAX

/* The most bytes in a reference, a template or a path, without the closing NUL. */
#define TFDSNAME_TEXT_MAX 4096

TFDSNAME_BEGIN_DECLS

/* The TFDSNAME_VERSION of the library that is loaded. */
const char *tfdsname_version(void);

TFDSNAME_END_DECLS

#endif
