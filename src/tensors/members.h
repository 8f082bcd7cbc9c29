/* The members of zip archives, which a quick check leaves unread. */
#ifndef TN_TENSORS_MEMBERS_H
#define TN_TENSORS_MEMBERS_H

#include "container/container.h"
#include "container/parts.h"

#define TN_ZIP_MEMBER "PK\3\4"

enum { TN_ZIP_LOCAL_HEADER = 30 }; /* without the name and the extra field */

/* As the central directory describes it. */
typedef struct {
    uint64_t start; /* of its local header, in the file */
    uint64_t limit; /* where its archive's directory starts */
    uint64_t packed, unpacked;
    uint32_t crc, name_crc;
    uint16_t flags, method;
    bool has_crc; /* some member of its archive has one other than 0 */
} tn_zip_member;

/* Holds each tn_zip_member to its local header and its data. */
tn_verdict tn_read_members(tn_stream *stream, tn_parts *members);

#endif
