/* The checksum of TFRecord and of stored offsets. */
#ifndef TN_STREAM_CRC32C_H
#define TN_STREAM_CRC32C_H

#include <glib.h>
#include <isa-l/crc.h>
#include <stdint.h>

/* Adds bytes to a plain CRC32C, which starts at 0. */
static inline uint32_t tn_crc32c(uint32_t crc, const void *bytes, size_t length)
{
    for (size_t done = 0, step; done < length; done += step) {
        step = MIN(length - done, (size_t)1 << 30); /* ISA-L counts in an int */
        crc = ~crc32_iscsi((guchar *)bytes + done, (int)step, ~crc);
    }
    return crc;
}

#endif
