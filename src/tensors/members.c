/* A member of a zip archive is a local header that repeats its entry in the directory, and data. */
#include "tensors/members.h"

#include "base/number.h"
#include "stream/crc32.h"

enum { STORED = 0, DEFLATED = 8 };
enum { ENCRYPTED = 1, HAS_DESCRIPTOR = 8 }; /* flags */

/* All ones stands for a number in the zip64 extra field. */
static bool size_agrees(const guchar *field, uint64_t size)
{
    return tn_load(field, 4) == size || tn_load(field, 4) == UINT32_MAX;
}

/* Moves to the member's data. */
static bool header_agrees(tn_stream *stream, const tn_zip_member *member)
{
    const guchar *header =
        tn_seek(stream, member->start) ? tn_next(stream, TN_ZIP_LOCAL_HEADER) : NULL;
    if (!header || memcmp(header, TN_ZIP_MEMBER, strlen(TN_ZIP_MEMBER)) != 0)
        return false;
    uint64_t flags = tn_load(header + 6, 2);
    if ((flags ^ member->flags) & ENCRYPTED || tn_load(header + 8, 2) != member->method)
        return false;
    /* A writer that can't seek puts these after the data instead. */
    if (!(flags & HAS_DESCRIPTOR) &&
        !(tn_load(header + 14, 4) == member->crc && size_agrees(header + 18, member->packed) &&
          size_agrees(header + 22, member->unpacked)))
        return false;
    uint64_t extra = tn_load(header + 28, 2);
    uint32_t name_crc = 0;
    return tn_crc32_stored(stream, tn_load(header + 26, 2), &name_crc) &&
           name_crc == member->name_crc && tn_seek(stream, stream->offset + extra);
}

static bool can_decode(const tn_zip_member *member)
{
    return !(member->flags & ENCRYPTED) && (member->method == STORED || member->method == DEFLATED);
}

/* Returns what is wrong with the data, or NULL. */
static const char *read_data(tn_stream *stream, const tn_zip_member *member, tn_inflater *inflater)
{
    uint32_t crc = 0;
    if (member->method == DEFLATED && member->packed) {
        if (!tn_crc32_deflated(stream, inflater, member->packed, member->unpacked, &crc))
            return "the compressed data of a member is damaged";
    } else if (member->packed != member->unpacked ||
               (member->has_crc && !tn_crc32_stored(stream, member->packed, &crc))) {
        return "a member has another size than its central directory says";
    }
    return member->has_crc && crc != member->crc ? "the CRC-32 of a member is wrong" : NULL;
}

tn_verdict tn_read_members(tn_stream *stream, tn_parts *members)
{
    tn_verdict all = tn_whole(TFDSNAME_UNKNOWN);
    all.is_checksummed = !members->lacks_some;
    g_autofree tn_inflater *inflater = tn_inflater_new();
    tn_parts_begin_pass(members, stream);
    uint64_t end = 0; /* of the member before */
    for (size_t i = 0; i < tn_parts_count(members); i++) {
        const tn_zip_member *member = tn_part(members, i);
        if (member->start < end)
            return tn_damage(TN_CORRUPT, member->start, "two of its members overlap");
        if (!header_agrees(stream, member))
            return tn_damage(TN_CORRUPT, member->start,
                             "the header of a member disagrees with its central directory");
        if ((end = tn_add(stream->offset, member->packed)) > member->limit)
            return tn_damage(TN_CORRUPT, member->start, "a member runs into its central directory");
        const char *wrong = can_decode(member) ? read_data(stream, member, inflater) : NULL;
        if (wrong)
            return tn_damage(TN_CORRUPT, member->start, wrong);
        all.is_checksummed &= !member->unpacked || (member->has_crc && can_decode(member));
    }
    return all;
}
