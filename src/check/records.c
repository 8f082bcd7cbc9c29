#include "check/records.h"

#include <glib.h>
#include <isa-l/crc.h>

#define CRC_START UINT32_MAX

static uint32_t add_to_crc(uint32_t crc, const unsigned char *bytes, size_t size)
{
    return crc32_iscsi((unsigned char *)bytes, (int)size, crc);
}

static bool crc_matches(uint32_t running, const unsigned char *stored)
{
    uint32_t crc = ~running;
    uint32_t wanted;
    memcpy(&wanted, stored, sizeof wanted);
    return (crc >> 15 | crc << 17) + 0xa282ead8U == GUINT32_FROM_LE(wanted);
}

bool tn_record_header_is_sound(const unsigned char *header)
{
    return crc_matches(add_to_crc(CRC_START, header, sizeof(uint64_t)), header + sizeof(uint64_t));
}

static void end_header(tn_records *records, const unsigned char *header)
{
    memcpy(&records->length, header, sizeof records->length);
    records->left = records->length = GUINT64_FROM_LE(records->length);
    records->crc = CRC_START;
    records->state = !tn_record_header_is_sound(header) ? TN_BAD_HEADER
                     : records->left                    ? TN_IN_DATA
                                                        : TN_IN_FOOTER;
}

static void end_footer(tn_records *records, const unsigned char *footer)
{
    records->state = crc_matches(records->crc, footer) ? TN_IN_HEADER : TN_BAD_DATA;
    if (records->state == TN_IN_HEADER) {
        records->count++;
        records->offset += TN_RECORD_HEADER + records->length + TN_RECORD_FOOTER;
    }
}

bool tn_records_feed(tn_records *records, const unsigned char *bytes, size_t size)
{
    for (size_t used; size && records->state < TN_BAD_HEADER; bytes += used, size -= used) {
        if (records->state == TN_IN_DATA) {
            used = (size_t)MIN(records->left, size);
            records->crc = add_to_crc(records->crc, bytes, used);
            records->left -= used;
            records->state = records->left ? TN_IN_DATA : TN_IN_FOOTER;
            continue;
        }
        size_t whole = records->state == TN_IN_HEADER ? TN_RECORD_HEADER : TN_RECORD_FOOTER;
        used = MIN(whole - records->held, size);
        if (used < whole)
            memcpy(records->hold + records->held, bytes, used);
        records->held = records->held + used == whole ? 0 : records->held + used;
        if (!records->held)
            (records->state == TN_IN_HEADER ? end_header : end_footer)(
                records, used < whole ? records->hold : bytes);
    }
    return records->state < TN_BAD_HEADER;
}
