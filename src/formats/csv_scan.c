/* Each block of 64 bytes becomes a few masks with a bit a byte. Only quotes and line ends are then
 * visited one by one; the separators between them are counted in the mask. */
#include "formats/csv_scan.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum { BLOCK = 64 };

/* Gives a bit for each byte of a block that has the value. */
typedef uint64_t matcher(const guchar *block, guchar value);

static inline uint64_t match_words(const guchar *block, guchar value)
{
    const uint64_t ones = UINT64_MAX / 0xff, low = ones * 0x7f;
    uint64_t mask = 0;
    for (unsigned i = 0; i < BLOCK; i += 8) {
        uint64_t word = tn_load(block + i, 8) ^ (ones * value);
        uint64_t zeros = ~(((word & low) + low) | word | low);
        mask |= ((zeros >> 7) * 0x0102040810204080U >> 56) << i;
    }
    return mask;
}

INLINE void take_quote(tn_csv_scan *s, uint64_t at, bool follows_separator)
{
    /* A quote opens only at the start of a field, or as the second of a doubled one. */
    if (s->is_quoted)
        s->closed_at = at + 1;
    s->is_quoted = !s->is_quoted && (follows_separator || at == s->row_start || at == s->closed_at);
}

INLINE tn_csv_stop take_line_end(tn_csv_scan *s, uint64_t at)
{
    if (s->is_quoted)
        return s->heading->keeps_to_lines ? TN_CSV_SPANS : TN_CSV_MORE;
    bool is_row = at != s->row_start;
    if (is_row && s->separators + 1 != s->fields && s->fields)
        return TN_CSV_RAGGED;
    s->rows += is_row;
    s->row_start = at + 1;
    s->row_line = s->line_ends;
    s->separators = 0;
    return s->stops_at_rows && is_row ? TN_CSV_ROW : TN_CSV_MORE;
}

INLINE tn_csv_stop feed_block(tn_csv_scan *s, const guchar *block, unsigned length, matcher *match)
{
    uint64_t separators = match(block, s->heading->separator);
    uint64_t crs = match(block, '\r'), lfs = match(block, '\n');
    uint64_t events =
        crs | lfs | match(block, 0) | (s->heading->has_quotes ? match(block, '"') : 0);
    uint64_t after_separators = separators << 1 | s->follows_separator;
    uint64_t line_ends = crs | (lfs & ~(crs << 1 | s->follows_cr));
    tn_csv_stop stop = TN_CSV_MORE;
    for (; events; events &= events - 1) {
        unsigned i = (unsigned)__builtin_ctzll(events);
        uint64_t before = events ^ (events - 1);
        s->separators += s->is_quoted ? 0 : (unsigned)__builtin_popcountll(separators & before);
        separators &= ~before;
        if (block[i] == '"') {
            take_quote(s, s->offset + i, after_separators >> i & 1);
            continue;
        }
        s->line_ends += line_ends >> i & 1;
        if ((stop = block[i] ? take_line_end(s, s->offset + i) : TN_CSV_NUL)) {
            length = i + 1;
            separators = 0;
            break;
        }
    }
    s->separators += s->is_quoted ? 0 : (unsigned)__builtin_popcountll(separators);
    s->follows_separator = block[length - 1] == s->heading->separator;
    s->follows_cr = block[length - 1] == '\r';
    s->offset += length;
    return stop;
}

INLINE tn_csv_stop feed(tn_csv_scan *scan, const guchar *bytes, size_t length, matcher *match)
{
    tn_csv_scan s = *scan; /* so that it can stay in registers */
    tn_csv_stop stop = TN_CSV_MORE;
    for (; !stop && length >= BLOCK; bytes += BLOCK, length -= BLOCK)
        stop = feed_block(&s, bytes, BLOCK, match);
    if (!stop && length) {
        guchar last[BLOCK];
        memcpy(memset(last, ' ', BLOCK), bytes, length);
        stop = feed_block(&s, last, (unsigned)length, match);
    }
    *scan = s;
    return stop;
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

WITH_AVX2 static inline uint64_t match_avx2(const guchar *block, guchar value)
{
    __m256i wanted = _mm256_set1_epi8((char)value);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

WITH_AVX2 static tn_csv_stop feed_avx2(tn_csv_scan *scan, const guchar *bytes, size_t length)
{
    return feed(scan, bytes, length, match_avx2);
}
#endif

tn_csv_stop tn_csv_feed(tn_csv_scan *scan, const guchar *bytes, size_t length)
{
#ifdef __x86_64__
    if (length >= BLOCK && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return feed_avx2(scan, bytes, length);
#endif
    return feed(scan, bytes, length, match_words);
}
