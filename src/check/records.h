/* TFRecord framing: a length, its checksum, the data and its checksum. Fed in pieces of any size.
 */
#ifndef TN_CHECK_RECORDS_H
#define TN_CHECK_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TN_RECORD_HEADER = 12, TN_RECORD_FOOTER = 4 };

typedef enum { TN_IN_HEADER, TN_IN_DATA, TN_IN_FOOTER, TN_BAD_HEADER, TN_BAD_DATA } tn_record_state;

/* All zeros are the start of a file. */
typedef struct {
    tn_record_state state;
    uint64_t count;  /* of sound records, and so the number of the current one */
    uint64_t offset; /* where that starts */
    uint64_t length; /* of its data */
    uint64_t left;   /* of its data */
    uint32_t crc;
    size_t held; /* bytes of its header or footer */
    unsigned char hold[TN_RECORD_HEADER];
} tn_records;

bool tn_record_header_is_sound(const unsigned char *header);

/* Gives false once a checksum is wrong. */
bool tn_records_feed(tn_records *records, const unsigned char *bytes, size_t size);

static inline bool tn_records_between(const tn_records *records)
{
    return records->state == TN_IN_HEADER && !records->held;
}

#endif
