/* TFRecord: each record is a length, its checksum, the data and its checksum. */
#include <isa-l/crc.h>

#include "container/container.h"

enum { LENGTH = 8, CHECKSUM = 4, HEADER = LENGTH + CHECKSUM };

static bool crc_matches(uint32_t running, const guchar *stored)
{
    uint32_t crc = ~running;
    return (crc >> 15 | crc << 17) + 0xa282ead8U == tn_load(stored, CHECKSUM);
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= HEADER &&
           crc_matches(crc32_iscsi((guchar *)bytes, LENGTH, UINT32_MAX), bytes + LENGTH);
}

/* Returns what is wrong with the next record, or NULL. */
static const char *read_record(tn_stream *stream, tn_soundness *is)
{
    static const char cut[] = "the file ends inside a record";
    const guchar *bytes = tn_next(stream, HEADER);
    *is = bytes && !starts(bytes, HEADER) ? TN_CORRUPT : TN_TRUNCATED;
    if (!bytes || *is == TN_CORRUPT)
        return bytes ? "the checksum of a length is wrong" : cut;
    uint32_t crc = UINT32_MAX;
    for (uint64_t left = tn_load(bytes, LENGTH), shown; left; left -= shown) {
        shown = tn_peek(stream, 1, &bytes);
        if (!(shown = MIN(shown, left)))
            return cut;
        crc = crc32_iscsi((guchar *)bytes, (int)shown, crc);
        tn_take(stream, shown);
    }
    if (!(bytes = tn_next(stream, CHECKSUM)))
        return cut;
    *is = crc_matches(crc, bytes) ? TN_WHOLE : TN_CORRUPT;
    return *is == TN_WHOLE ? NULL : "the checksum of the data is wrong";
}

static tn_verdict verify(tn_stream *stream)
{
    tn_verdict verdict = tn_whole(0);
    for (const guchar *bytes;
         tn_peek(stream, 1, &bytes) && !(verdict.what = read_record(stream, &verdict.is));
         verdict.examples++)
        verdict.offset = stream->offset;
    return verdict;
}

const tn_container tn_tfrecord = {
    "tfrecord",           {"tfrecord", "tfrecords", "tfrec"}, starts, verify,
    .has_examples = true, .framing = HEADER + CHECKSUM};
