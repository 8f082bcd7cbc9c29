/* ISA-L sums the bytes. It can't join checksums, and on a few bytes its set-up takes most of the
 * time, so those two use the processor's instructions directly where it has them. */
#include "stream/crc32c.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <nmmintrin.h>
#include <wmmintrin.h>
#endif

#include "base/isal.h"

enum { FEW_BYTES = 128 };

/* Polynomials here are modulo that of CRC32C, and have x^0 in their top bit. */
static const uint32_t polynomial = 0x82f63b78, one = 1U << 31;

/* Written once. Appending n * 256^k zero bytes multiplies a checksum by powers[k][n]. */
static uint32_t powers[sizeof(uint64_t)][256];
static atomic_bool is_prepared;

#ifdef __x86_64__
static bool has_instructions;

__attribute__((target("sse4.2,pclmul"))) static uint32_t multiply_directly(uint32_t a, uint32_t b)
{
    __m128i wide = _mm_clmulepi64_si128(_mm_cvtsi64_si128(a), _mm_cvtsi64_si128(b), 0);
    uint64_t product = (uint64_t)_mm_cvtsi128_si64(wide) << 1;
    return _mm_crc32_u32(0, (uint32_t)product) ^ (uint32_t)(product >> 32);
}

__attribute__((target("sse4.2"))) static uint32_t sum_directly(uint32_t crc, const guchar *bytes,
                                                               size_t length)
{
    for (uint64_t word; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = (uint32_t)_mm_crc32_u64(crc, word);
    }
    for (uint32_t word; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        crc = _mm_crc32_u32(crc, word);
    }
    while (length--)
        crc = _mm_crc32_u8(crc, *bytes++);
    return crc;
}
#endif

static uint32_t multiply(uint32_t a, uint32_t b)
{
#ifdef __x86_64__
    if (has_instructions)
        return multiply_directly(a, b);
#endif
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? polynomial : 0))
        product ^= a >> 31 ? b : 0;
    return product;
}

static void prepare_once(void)
{
#ifdef __x86_64__
    unsigned unused, features;
    has_instructions = __get_cpuid(1, &unused, &unused, &features, &unused) &&
                       features & bit_SSE4_2 && features & bit_PCLMUL;
#endif
    uint32_t step = one >> 8;
    for (size_t k = 0; k < G_N_ELEMENTS(powers); k++) {
        uint32_t power = one;
        for (size_t n = 0; n < G_N_ELEMENTS(*powers); n++, power = multiply(power, step))
            powers[k][n] = power;
        step = power;
    }
    atomic_store(&is_prepared, true);
}

static inline void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_load_explicit(&is_prepared, memory_order_acquire))
        pthread_once(&once, prepare_once);
}

uint32_t tn_crc32c(uint32_t crc, const void *bytes, size_t length)
{
#ifdef __x86_64__
    prepare();
    if (length <= FEW_BYTES && has_instructions)
        return ~sum_directly(~crc, bytes, length);
#endif
    return tn_isal_crc32c(crc, bytes, length);
}

uint32_t tn_crc32c_join(uint32_t first, uint32_t second, uint64_t length)
{
    prepare();
    for (size_t k = 0; first && length; k++, length >>= 8)
        first = length & 255 ? multiply(first, powers[k][length & 255]) : first;
    return first ^ second;
}
