/* The limits that tfdsname-limits(7) promises. */
#ifndef TN_BASE_LIMITS_H
#define TN_BASE_LIMITS_H

#include <tfdsname/pattern.h>

#define TN_KIB ((size_t)1024)
#define TN_MIB (1024 * TN_KIB)

#define TN_MAX_EXPRESSION (64 * TN_KIB)
#define TN_MAX_PATTERN TFDSNAME_PATTERN_MAX
#define TN_MAX_BRACE_DEPTH 32
#define TN_MAX_WILDCARD_BYTES (256 * TN_MIB)
#define TN_MAX_UNMATCHED 1000000
#define TN_MAX_SETS_CHECKED 100000
#define TN_MAX_PATHS UINT64_C(1000000000)
#define TN_MAX_PLAN_ROWS UINT64_C(10000000)
#define TN_MAX_PLAN_BYTES (1024 * TN_MIB)
#define TN_MAX_JSON (64 * TN_MIB)
#define TN_MAX_MANIFEST (1024 * TN_MIB) /* one that is read without keeping its list */
#define TN_MAX_CHECKSUM_LIST (256 * TN_MIB)
#define TN_MAX_CHECKPOINT_PAGE (256 * TN_MIB)
#define TN_MAX_EXAMPLE (2048 * TN_MIB)
#define TN_MAX_LISTED 4000000
#define TN_MAX_MIX_LIST 10000 /* of sources, or of phases */
#define TN_MAX_LANES (1 << 20)
#define TN_MAX_JSON_VALUES 8000000
#define TN_MAX_JOURNAL (128 * TN_MIB)
#define TN_MAX_JSON_DEPTH 64
#define TN_MAX_XZ_MEMORY (129 * TN_MIB) /* a dictionary of 128 MiB, twice that of xz -9 */
#define TN_MAX_ZSTD_WINDOW_BITS 27      /* 128 MiB, which is the zstd command's own limit */
#define TN_MAX_CHECKED_WINDOW_BITS 31   /* 2 GiB, the most that zstd --long writes */

#endif
