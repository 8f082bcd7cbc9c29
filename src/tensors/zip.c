/* zip: the members, a central directory that lists them, and an end record that points to that.
 * A quick check reads no member. */
#include "tensors/zip.h"

#include "base/number.h"
#include "stream/crc32.h"

enum { MARK = 4, ENTRY = 46, END64 = 56, LOCATOR = 20, END = 22 };
enum { SHORT_TAIL = 1024, LONG_TAIL = END + UINT16_MAX }; /* the second has room for any comment */
enum { QUICK_ENTRIES = 64 };

#define ENTRY_MARK "PK\1\2"
#define END_MARK "PK\5\6"
#define END64_MARK "PK\6\6"
#define LOCATOR_MARK "PK\6\7"
#define SPANNED_MARK "PK\7\10"

static bool has_mark(const guchar *bytes, const char *mark)
{
    return bytes && memcmp(bytes, mark, MARK) == 0;
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= MARK && (has_mark(bytes, TN_ZIP_MEMBER) || has_mark(bytes, END_MARK));
}

static const guchar *read_at(tn_stream *stream, uint64_t offset, size_t count)
{
    return tn_seek(stream, offset) ? tn_next(stream, count) : NULL;
}

uint64_t tn_zip_find_end(tn_stream *stream, uint64_t length)
{
    static const size_t tails[] = {SHORT_TAIL, LONG_TAIL};
    uint64_t last = TFDSNAME_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
        size_t size = (size_t)MIN(length, tails[i]);
        const guchar *tail = read_at(stream, length - size, size);
        for (size_t back = END; tail && back <= size; back++) {
            const guchar *record = tail + size - back;
            if (!has_mark(record, END_MARK))
                continue;
            if (END + tn_load(record + 20, 2) == back)
                return length - back;
            last = last == TFDSNAME_UNKNOWN ? length - back : last;
        }
    }
    return last;
}

tn_verdict tn_zip_read_end(tn_stream *stream, uint64_t at, uint64_t length, tn_zip_directory *list)
{
    const guchar *end = read_at(stream, at, END);
    if (!end || END + tn_load(end + 20, 2) > length - at)
        return tn_damage(TN_TRUNCATED, length, "the file ends inside zip's end record");
    *list =
        (tn_zip_directory){tn_load(end + 10, 2), tn_load(end + 12, 4), tn_load(end + 16, 4), at};
    bool is_spanned = tn_load(end + 4, 4);
    uint64_t archive_end = at + END + tn_load(end + 20, 2);

    const guchar *locator = at >= LOCATOR ? read_at(stream, at - LOCATOR, LOCATOR) : NULL;
    if (has_mark(locator, LOCATOR_MARK)) {
        uint64_t stated = tn_load(locator + 8, 8);
        if (tn_load(locator + 16, 4) > 1)
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        uint64_t usual = at - MIN(at, LOCATOR + END64);
        const guchar *end64 = read_at(stream, usual, END64);
        /* A longer record has extensions, such as for an encrypted directory. */
        if (!has_mark(end64, END64_MARK))
            return has_mark(read_at(stream, stated, MARK), END64_MARK)
                       ? tn_damage(TN_UNVERIFIED, 0, NULL)
                       : tn_damage(TN_CORRUPT, usual, "its zip64 end record is missing");
        *list = (tn_zip_directory){tn_load(end64 + 32, 8), tn_load(end64 + 40, 8),
                                   tn_load(end64 + 48, 8), usual, true};
        is_spanned = tn_load(end64 + 16, 8);
        if (!is_spanned && stated != tn_add(list->offset, list->size))
            return tn_damage(TN_CORRUPT, usual, "its zip64 end records disagree");
    }
    if (is_spanned)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (tn_add(list->offset, list->size) > list->end)
        return tn_damage(TN_CORRUPT, list->end, "its central directory does not fit the file");
    list->archive_start = list->end - list->size - list->offset;
    list->archive_end = archive_end;
    return tn_whole(TFDSNAME_UNKNOWN);
}

/* Replaces those of an entry's three numbers that are all ones, from its zip64 extra field. */
static void widen(uint64_t numbers[3], const guchar *extra, size_t length)
{
    for (size_t at = 0, end; at + 4 <= length; at = end) {
        end = at + 4 + (size_t)tn_load(extra + at + 2, 2);
        if (tn_load(extra + at, 2) != 1)
            continue;
        at += 4;
        for (size_t i = 0; i < 3 && at + 8 <= MIN(end, length); i++) {
            if (numbers[i] == UINT32_MAX) {
                numbers[i] = tn_load(extra + at, 8);
                at += 8;
            }
        }
    }
}

/* Reads the entry at `*at`, and moves that to the next. The member's start is the stated one. */
static bool read_entry(tn_stream *stream, uint64_t *at, uint64_t end, tn_zip_member *member)
{
    enum { UNPACKED, PACKED, OFFSET };
    const guchar *entry = read_at(stream, *at, ENTRY);
    if (!has_mark(entry, ENTRY_MARK))
        return false;
    *member = (tn_zip_member){.flags = (uint16_t)tn_load(entry + 8, 2),
                              .method = (uint16_t)tn_load(entry + 10, 2),
                              .crc = (uint32_t)tn_load(entry + 16, 4)};
    uint64_t numbers[] = {tn_load(entry + 24, 4), tn_load(entry + 20, 4), tn_load(entry + 42, 4)};
    uint64_t name_size = tn_load(entry + 28, 2);
    uint64_t extra_at = *at + ENTRY + name_size;
    size_t extra_size = (size_t)tn_load(entry + 30, 2);
    *at = extra_at + extra_size + tn_load(entry + 32, 2);
    if (*at > end || (!stream->is_quick && !tn_crc32_stored(stream, name_size, &member->name_crc)))
        return false;
    const guchar *extra = read_at(stream, extra_at, extra_size);
    if (!extra)
        return false;
    widen(numbers, extra, extra_size);
    member->start = numbers[OFFSET];
    member->packed = numbers[PACKED];
    member->unpacked = numbers[UNPACKED];
    return true;
}

/* Gives the offset of the earliest member in `first`, unless there is none. */
static tn_verdict read_entries(tn_stream *stream, const tn_zip_directory *list, uint64_t *first,
                               tn_parts *members)
{
    uint64_t entries = 0;
    size_t earlier = tn_parts_count(members);
    bool has_crcs = false; /* torch.save can be told to leave them all 0 */
    for (uint64_t next = list->end - list->size; next < list->end; entries++) {
        if (stream->is_quick && entries == QUICK_ENTRIES)
            return tn_whole(TFDSNAME_UNKNOWN);
        uint64_t at = next;
        tn_zip_member member;
        if (!read_entry(stream, &next, list->end, &member))
            return tn_damage(TN_CORRUPT, at, "its central directory is damaged");
        if (tn_add(tn_add(member.start, TN_ZIP_LOCAL_HEADER), member.packed) > list->offset)
            return tn_damage(TN_CORRUPT, at, "a member does not fit before its central directory");
        member.start += list->archive_start;
        member.limit = list->end - list->size;
        *first = MIN(*first, member.start);
        has_crcs |= member.crc != 0;
        if (!stream->is_quick)
            tn_parts_add(members, &member);
    }
    for (size_t i = earlier; i < tn_parts_count(members); i++)
        ((tn_zip_member *)tn_part(members, i))->has_crc = has_crcs;
    /* Writers that know no zip64 let the count wrap, or stop it at the largest. */
    bool is_counted = entries == list->entries ||
                      (!list->is_zip64 && entries > UINT16_MAX &&
                       (list->entries == UINT16_MAX || list->entries == (entries & UINT16_MAX)));
    return is_counted
               ? tn_whole(TFDSNAME_UNKNOWN)
               : tn_damage(TN_CORRUPT, list->end,
                           "its central directory has another number of entries than it states");
}

tn_verdict tn_zip_read_directory(tn_stream *stream, const tn_zip_directory *list,
                                 bool starts_with_member, tn_parts *members)
{
    uint64_t first = TFDSNAME_UNKNOWN;
    tn_verdict verdict = read_entries(stream, list, &first, members);
    if (verdict.is != TN_WHOLE || first == TFDSNAME_UNKNOWN)
        return verdict;
    return (!first && starts_with_member) || has_mark(read_at(stream, first, MARK), TN_ZIP_MEMBER)
               ? verdict
               : tn_damage(TN_CORRUPT, first,
                           "its first member is not where its central directory says");
}

static tn_verdict read_archive(tn_stream *stream)
{
    bool starts_with_member = tn_starts_with(stream, TN_ZIP_MEMBER);
    bool starts_as_zip = starts_with_member || tn_starts_with(stream, END_MARK);
    bool starts_as_spanned = !starts_as_zip && tn_starts_with(stream, SPANNED_MARK);
    uint64_t length = tn_stream_length(stream);
    uint64_t end = tn_zip_find_end(stream, length);
    if (end == TFDSNAME_UNKNOWN && starts_as_spanned)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (end == TFDSNAME_UNKNOWN)
        return starts_as_zip
                   ? tn_damage(TN_TRUNCATED, length, TN_ZIP_CUT)
                   : tn_damage(TN_CORRUPT, 0, "it neither starts nor ends as a zip archive");
    tn_zip_directory list;
    tn_verdict verdict = tn_zip_read_end(stream, end, length, &list);
    if (verdict.is != TN_WHOLE)
        return verdict;

    /* A program may stand before an archive. But if a zip does, this end record belongs to an
     * archive that is stored in that one; or the writer let its offsets wrap at 4 GiB. */
    uint64_t before = list.archive_start;
    if (before && starts_as_zip)
        return before & UINT32_MAX
                   ? tn_damage(TN_TRUNCATED, length,
                               "it ends with a central directory that is not its own")
                   : tn_damage(TN_UNVERIFIED, 0, NULL);
    g_auto(tn_parts) members = {.size = sizeof(tn_zip_member)};
    verdict = tn_zip_read_directory(stream, &list, starts_with_member, &members);
    return verdict.is == TN_WHOLE && !stream->is_quick ? tn_read_members(stream, &members)
                                                       : verdict;
}

static tn_verdict verify(tn_stream *stream)
{
    tn_stream_look_ahead(stream);
    tn_verdict verdict = read_archive(stream);
    /* After a fault of the compression or the store, reads fail, and that fault says more. */
    return stream->flow > TN_ENDED ? tn_whole(TFDSNAME_UNKNOWN) : verdict;
}

const tn_container tn_zip = {
    .name = "zip",
    .extensions = {"zip", "npz"},
    .starts = starts,
    .verify = verify,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .is_guess_by_name = true,
};
