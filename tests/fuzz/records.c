/* Input: three bytes that pick a form and its damage, then the content of a TFRecord file. */
#include <isa-l/igzip_lib.h>

#include "support.h"

enum { HEADER = 12, FOOTER = 4 };
enum { AS_IS, RECORDS, GZIP, ZLIB, FORMS };
enum { WHOLE, CUT, FLIPPED, DAMAGES };

typedef struct {
    const char *kind; /* NULL for a sound file */
    uint64_t records;
} verdict;

static uint64_t load(const uint8_t *bytes, int size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static void append_number(GByteArray *file, uint64_t number, guint size)
{
    number = GUINT64_TO_LE(number);
    g_byte_array_append(file, (const uint8_t *)&number, size);
}

static uint32_t masked_crc(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0x82f63b78U;
    }
    crc = ~crc;
    return (crc >> 15 | crc << 17) + 0xa282ead8U;
}

static verdict read_naively(const uint8_t *at, size_t left)
{
    uint64_t records = 0;
    for (; left; records++) {
        if (left < HEADER)
            return (verdict){"truncated", records};
        if (masked_crc(at, 8) != load(at + 8, 4))
            return (verdict){"corrupt", records};
        uint64_t length = load(at, 8);
        if (left < HEADER + FOOTER || length > left - HEADER - FOOTER)
            return (verdict){"truncated", records};
        if (masked_crc(at + HEADER, length) != load(at + HEADER + length, FOOTER))
            return (verdict){"corrupt", records};
        at += HEADER + length + FOOTER;
        left -= HEADER + length + FOOTER;
    }
    return (verdict){NULL, records};
}

/* It starts with a frame, or with one that is skipped. */
static bool may_be_zstd(const GByteArray *file)
{
    uint64_t mark = file->len >= 4 ? load(file->data, 4) : 0;
    return mark == 0xfd2fb528 || mark >> 4 == 0x184d2a5;
}

static verdict check(const GByteArray *file)
{
    g_autoptr(memory) store = memory_new();
    const char *path = "mem://b/x.tfrecord";
    memory_put(store, path, file->data, file->len);
    tfdsname_options_set_deep(store->options, true);
    tfdsname_options_set_jobs(store->options, 1);
    g_autoptr(tfdsname_report) report =
        tfdsname_check((const char *[]){path}, 1, NULL, store->options, NULL);
    REQUIRE(report && tfdsname_report_count(report) <= 1);
    REQUIRE(!tfdsname_report_warnings(report) || may_be_zstd(file));
    require_sound_report(report);
    return (verdict){
        tfdsname_report_count(report) ? g_intern_string(tfdsname_report_kind(report, 0)) : NULL,
        tfdsname_report_tally(report, TFDSNAME_TALLY_RECORDS)};
}

/* Each record's length is the byte before it. */
static uint64_t append_records(GByteArray *file, const uint8_t *data, size_t size)
{
    uint64_t count = 0;
    for (size_t at = 0; at < size; count++) {
        guint length = (guint)MIN(data[at], size - at - 1);
        append_number(file, length, 8);
        append_number(file, masked_crc(file->data + file->len - 8, 8), 4);
        g_byte_array_append(file, data + at + 1, length);
        append_number(file, masked_crc(data + at + 1, length), FOOTER);
        at += 1 + length;
    }
    return count;
}

/* Makes a sound file, but for AS_IS. Returns its TFRecord records. */
static uint64_t build(GByteArray *file, int form, const uint8_t *data, guint size)
{
    if (form == RECORDS)
        return append_records(file, data, size);
    if (form == GZIP || form == ZLIB) {
        g_autoptr(GByteArray) raw = g_byte_array_new();
        uint64_t count = append_records(raw, data, size);
        append_deflated(file, raw->data, raw->len, form == GZIP ? IGZIP_GZIP : IGZIP_ZLIB);
        return count;
    }
    g_byte_array_append(file, data, size);
    return 0;
}

static bool may_be_compressed(const GByteArray *file)
{
    const uint8_t *start = file->data;
    if (file->len < 2 || (file->len >= HEADER && masked_crc(start, 8) == load(start + 8, 4)))
        return false;
    return load(start, 2) == 0x8b1f || may_be_zstd(file) ||
           ((start[0] & 0x0f) == 8 && (start[0] << 8 | start[1]) % 31 == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4)
        return 0;
    int form = data[0] % FORMS;
    int damage = data[0] / FORMS % DAMAGES;
    g_autoptr(GByteArray) file = g_byte_array_new();
    uint64_t records = build(file, form, data + 3, (guint)size - 3);
    guint place = (guint)load(data + 1, 2) % file->len;
    if (damage == CUT)
        g_byte_array_set_size(file, MAX(place, 1));
    else if (damage == FLIPPED)
        file->data[place] ^= (uint8_t)(1 << size % 8);

    verdict got = check(file);
    if (form != AS_IS && damage == WHOLE)
        REQUIRE(!got.kind && got.records == records);
    if (damage == CUT && (form == GZIP || form == ZLIB))
        REQUIRE_EQUAL(got.kind, "truncated");
    /* A flip may hit a byte that means nothing, but must never hide a record. */
    if (damage == FLIPPED && (form == GZIP || form == ZLIB))
        REQUIRE(got.kind || got.records == records);
    /* The start of a web page is corrupt even where it is too short for a record's header. */
    bool may_be_page = file->len < HEADER && memchr(file->data, '<', file->len);
    if (form <= RECORDS && !may_be_compressed(file) && !may_be_page &&
        g_strcmp0(got.kind, "lfs-pointer") != 0) {
        verdict wanted = read_naively(file->data, file->len);
        REQUIRE_EQUAL(got.kind, wanted.kind);
        REQUIRE(got.records == wanted.records);
    }
    return 0;
}
