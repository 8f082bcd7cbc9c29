/* The checksum of TFRecord and of stored offsets. */
#ifndef TN_STREAM_CRC32C_H
#define TN_STREAM_CRC32C_H

#include <glib.h>
#include <stdint.h>

/* Adds bytes to a plain CRC32C, which starts at 0. */
uint32_t tn_crc32c(uint32_t crc, const void *bytes, size_t length);

/* The CRC32C of two runs of bytes end to end, from that of each and the length of the second. */
uint32_t tn_crc32c_join(uint32_t first, uint32_t second, uint64_t length);

#endif
