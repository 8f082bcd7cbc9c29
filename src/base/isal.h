/* ISA-L, which inflates and computes CRCs. It is loaded on first use. */
#ifndef TN_BASE_ISAL_H
#define TN_BASE_ISAL_H

#include <isa-l/igzip_lib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tfdsname/error.h>

/* This must have succeeded before any of the next three, which are ISA-L's own. */
bool tn_isal_load(tfdsname_error **error);
void tn_isal_inflate_init(struct inflate_state *state);
void tn_isal_inflate_reset(struct inflate_state *state);
int tn_isal_inflate(struct inflate_state *state);

/* Each adds bytes to a CRC that starts at 0. They never fail: while the library can't be loaded,
 * they give the same values slowly. */
uint32_t tn_isal_crc32(uint32_t crc, const void *bytes, size_t length); /* zlib's */
uint32_t tn_isal_crc32c(uint32_t crc, const void *bytes, size_t length);
uint64_t tn_isal_crc64(uint64_t crc, const void *bytes, size_t length); /* xz's */

#endif
