#include "base/isal.h"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>

#include "base/library.h"

// clang-format off
#define FUNCTIONS(F) \
    F(isal_inflate_init) F(isal_inflate_reset) F(isal_inflate) \
    F(crc32_gzip_refl) F(crc32_iscsi) F(crc64_ecma_refl)
// clang-format on
TN_LIBRARY(isal, FUNCTIONS)

bool tn_isal_load(tfdsname_error **error)
{
    return load_isal(error);
}

void tn_isal_inflate_init(struct inflate_state *state)
{
    load_isal(NULL)->isal_inflate_init(state);
}

void tn_isal_inflate_reset(struct inflate_state *state)
{
    load_isal(NULL)->isal_inflate_reset(state);
}

int tn_isal_inflate(struct inflate_state *state)
{
    return load_isal(NULL)->isal_inflate(state);
}

/* Updates the register of a reflected CRC of any width. */
static uint64_t sum_by_bits(uint64_t crc, uint64_t polynomial, const guchar *bytes, size_t length)
{
    while (length--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
    }
    return crc;
}

uint32_t tn_isal_crc32(uint32_t crc, const void *bytes, size_t length)
{
    const isal_functions *isal = load_isal(NULL);
    return isal ? isal->crc32_gzip_refl(crc, bytes, length)
                : ~(uint32_t)sum_by_bits(~crc, 0xedb88320, bytes, length);
}

uint32_t tn_isal_crc32c(uint32_t crc, const void *bytes, size_t length)
{
    const isal_functions *isal = load_isal(NULL);
    if (!isal)
        return ~(uint32_t)sum_by_bits(~crc, 0x82f63b78, bytes, length);
    for (size_t done = 0, step; done < length; done += step) {
        step = MIN(length - done, (size_t)1 << 30); /* ISA-L counts in an int */
        crc = ~isal->crc32_iscsi((guchar *)bytes + done, (int)step, ~crc);
    }
    return crc;
}

uint64_t tn_isal_crc64(uint64_t crc, const void *bytes, size_t length)
{
    const isal_functions *isal = load_isal(NULL);
    return isal ? isal->crc64_ecma_refl(crc, bytes, length)
                : ~sum_by_bits(~crc, UINT64_C(0xc96c5795d7870f42), bytes, length);
}
