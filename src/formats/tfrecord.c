/* TFRecord: each record is a length, its checksum, the data and its checksum. */
#include "base/limits.h"
#include "base/number.h"
#include "container/container.h"
#include "stream/boundaries.h"
#include "stream/crc32c.h"

enum { LENGTH = 8, CHECKSUM = 4, HEADER = LENGTH + CHECKSUM };

static const char ends_in_record[] = "the file ends inside a record";

static uint32_t masked(uint32_t crc)
{
    return (crc >> 15 | crc << 17) + 0xa282ead8U;
}

static bool crc_matches(uint32_t crc, const guchar *stored)
{
    return masked(crc) == tn_load(stored, CHECKSUM);
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= HEADER && crc_matches(tn_crc32c(0, bytes, LENGTH), bytes + LENGTH);
}

static size_t find_start(const guchar *bytes, size_t length)
{
    /* Few other bytes look like a length under 4 GiB, so few checksums are computed. */
    for (size_t at = 1; at + HEADER <= length; at++) {
        if (!tn_load(bytes + at + 4, 4) && starts(bytes + at, HEADER))
            return at;
    }
    return length;
}

/* Takes the data of a record a piece at a time, and spills it if `kept` is given. */
static bool read_data(tn_stream *stream, uint64_t length, uint32_t *crc, tn_example *kept)
{
    const guchar *bytes;
    for (uint64_t shown; length; length -= shown) {
        shown = tn_peek(stream, 1, &bytes);
        if (!(shown = MIN(shown, length)))
            return false;
        uint32_t part = tn_view_crc32c(stream, 0, stream->offset, shown);
        *crc = *crc ? tn_crc32c_join(*crc, part, shown) : part;
        if (kept && (kept->is_out_of_memory = !tn_append(&kept->spill, bytes, shown)))
            return false;
        tn_take_summed(stream, shown, part);
    }
    return true;
}

static tn_verdict read_record(tn_stream *stream, tn_example *example, bool passes_over)
{
    const tn_verdict cut = tn_damage(TN_TRUNCATED, 0, ends_in_record);
    const guchar *bytes;
    size_t shown = tn_peek(stream, HEADER, &bytes);
    if (shown < HEADER)
        return shown ? cut : tn_whole(0);
    if (!starts(bytes, HEADER))
        return tn_damage(TN_CORRUPT, 0, "the checksum of a length is wrong");
    uint64_t length = tn_load(bytes, LENGTH);
    tn_take(stream, HEADER);
    if (passes_over)
        return tn_seek(stream, tn_add(stream->offset + CHECKSUM, length)) ? tn_whole(1) : cut;
    if (example && length > TN_MAX_EXAMPLE)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    /* With the whole record in the window, nothing moves it before the caller has seen it. */
    bool fits = example && length <= TN_WINDOW - CHECKSUM;
    if (fits)
        tn_peek(stream, length + CHECKSUM, &example->bytes);
    tn_example *kept = fits ? NULL : example;
    if (kept)
        kept->spill.length = 0;
    uint32_t crc = 0;
    if (!read_data(stream, length, &crc, kept) || !(bytes = tn_next(stream, CHECKSUM)))
        return kept && kept->is_out_of_memory ? tn_damage(TN_UNVERIFIED, 0, NULL) : cut;
    if (kept)
        kept->bytes = (const guchar *)kept->spill.bytes;
    if (example)
        example->length = length;
    return crc_matches(crc, bytes) ? tn_whole(1)
                                   : tn_damage(TN_CORRUPT, 0, "the checksum of the data is wrong");
}

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    return read_record(stream, example, !example);
}

/* Takes the sound records that lie whole in the view, and gives their number. For short records,
 * read_record() costs several times what their checksums do. */
static uint64_t take_sound_records(tn_stream *stream)
{
    const guchar *start;
    size_t shown = tn_peek(stream, 0, &start);
    const guchar *at = start, *end = start + shown, *sound_header = NULL;
    uint64_t count = 0;
    for (; end - at >= HEADER + CHECKSUM; count++) {
        uint64_t length = tn_load(at, LENGTH);
        bool is_repeated = sound_header && memcmp(at, sound_header, HEADER) == 0;
        if (length > (size_t)(end - at) - HEADER - CHECKSUM ||
            !(is_repeated || starts(at, HEADER)) ||
            !crc_matches(tn_crc32c(0, at + HEADER, length), at + HEADER + length))
            break;
        sound_header = at;
        at += HEADER + length + CHECKSUM;
    }
    tn_take(stream, (size_t)(at - start));
    return count;
}

static tn_verdict verify_every_record(tn_stream *stream)
{
    for (uint64_t count = 0;; count++) {
        count += stream->boundaries ? 0 : take_sound_records(stream);
        uint64_t offset = stream->offset;
        tn_verdict verdict = read_record(stream, NULL, false);
        if (verdict.is != TN_WHOLE || !verdict.examples)
            return (tn_verdict){verdict.is, verdict.what, offset, count,
                                .is_checksummed = verdict.is == TN_WHOLE};
        tn_end_example(stream);
    }
}

/* Follows the records from each place in a file's last bytes that has a header. */
static tn_verdict verify_last_records(const guchar *bytes, size_t length, uint64_t offset)
{
    tn_verdict first = tn_damage(TN_UNVERIFIED, 0, NULL);
    for (size_t at = 0; (at += find_start(bytes + at, length - at)) < length;) {
        tn_stream rest = tn_excerpt(bytes + at, length - at, offset + at);
        tn_verdict verdict = verify_every_record(&rest);
        if (verdict.is == TN_WHOLE)
            return tn_whole(TFDSNAME_UNKNOWN);
        /* So it looks when a record's data is itself a TFRecord file. */
        if (verdict.offset + CHECKSUM == offset + length)
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        if (!first.what)
            first = tn_damage(verdict.is, verdict.offset, verdict.what);
    }
    return first;
}

static tn_verdict verify_ends(tn_stream *stream)
{
    uint64_t size = stream->reader.size;
    const guchar *bytes;
    size_t shown = tn_peek(stream, HEADER, &bytes);
    if (!starts(bytes, shown))
        return read_record(stream, NULL, true);
    uint64_t first_end = tn_add(tn_load(bytes, LENGTH), HEADER + CHECKSUM);
    if (first_end > size)
        return tn_damage(TN_TRUNCATED, 0, ends_in_record);
    size_t length = (size_t)MIN(size, TN_END_BYTES);
    if (!(bytes = tn_peek_end(stream, length)))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    size_t written = tn_length_without_zeros(bytes, length);
    if (length - written >= HEADER + CHECKSUM)
        return tn_damage(TN_CORRUPT, size - length + written,
                         "it ends in zeros, as an unfinished download does");
    tn_verdict verdict = verify_last_records(bytes, length, size - length);
    if (!verdict.what || !tn_seek(stream, 0))
        return verdict;
    /* If the first record's data holds a header, then those at the end may be data too. */
    size_t first = (size_t)MIN(first_end, length);
    return tn_peek(stream, first, &bytes) < first || find_start(bytes, first) < first
               ? tn_damage(TN_UNVERIFIED, 0, NULL)
               : verdict;
}

static tn_verdict verify(tn_stream *stream)
{
    return stream->is_quick ? verify_ends(stream) : verify_every_record(stream);
}

static void store_checksum(guchar *to, const guchar *bytes, size_t length)
{
    uint32_t crc = GUINT32_TO_LE(masked(tn_crc32c(0, bytes, length)));
    memcpy(to, &crc, CHECKSUM);
}

static tn_frame frame(const tn_example *example)
{
    tn_frame around = {.head_length = HEADER, .tail_length = CHECKSUM};
    uint64_t length = GUINT64_TO_LE(example->length);
    memcpy(around.head, &length, LENGTH);
    store_checksum(around.head + LENGTH, around.head, LENGTH);
    store_checksum(around.tail, example->bytes, example->length);
    return around;
}

const tn_container tn_tfrecord = {
    .name = "tfrecord",
    .extensions = {"tfrecord", "tfrecords", "tfrec"},
    .starts = starts,
    .verify = verify,
    .find_start = find_start,
    .next = next,
    .writing = {.frame = frame},
    .has_examples = true,
    .framing = HEADER + CHECKSUM,
    .may_hide_compression = true,
    .takes_offsets = true,
};
