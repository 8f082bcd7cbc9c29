/* tar (v7, ustar, GNU and PAX): headers with checksums, each before its data, then two blocks of
 * zeros. Where readers differ, this follows Python's tarfile, which WebDataset reads with. */
#include "base/limits.h"
#include "base/number.h"
#include "container/container.h"
#include "formats/samples.h"
#include "stream/boundaries.h"

enum {
    MAX_NAME = 65536,
    MAX_RECORD = 4 << 20, /* the largest unit that a writer is taken to pad an archive to */
};

enum { BLOCK = 512, USUAL_RECORD = 20 * BLOCK, MAX_BLOCKING_FACTOR = 128 };
enum { NAME_BYTES = 100, SIZE = 124, SIZE_BYTES = 12, SUM = 148, SUM_BYTES = 8, TYPE = 156 };
enum { PREFIX = 345, PREFIX_BYTES = 155, HEADER_HAS_MAP = 482, MAP_HAS_MORE = 504 };
enum { PAX_RECORD_START = 64 }; /* holds the length and any key that we need, and a size */

static const char lacks_marker[] = "it ends without tar's end marker";

typedef struct {
    tn_stream *stream;
    tn_verdict verdict;
    uint64_t header; /* where the latest one starts */
    /* What its headers have said of the latest member. */
    GString *name;
    uint64_t size;
    bool has_sparse_name;
    bool is_announced;
    bool is_sparse;
    bool is_regular;
} archive;

static bool fail(archive *tar, tn_soundness is, const char *what)
{
    tar->verdict = (tn_verdict){is, what, tar->header, tar->verdict.examples};
    return false;
}

static bool fail_as_cut(archive *tar)
{
    return fail(tar, TN_TRUNCATED, "the file ends inside a member");
}

static bool is_zero(const guchar *bytes, size_t length)
{
    return !*bytes && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Octal between spaces or NULs, or base 256 after 0x80. Anything else gives TFDSNAME_UNKNOWN. */
static uint64_t read_number(const guchar *at, size_t length)
{
    const guchar *end = at + length;
    uint64_t value = 0;
    if (*at == 0x80) {
        while (++at < end)
            value = tn_add(tn_multiply(value, 256), *at);
        return value;
    }
    while (at < end && *at == ' ')
        at++;
    for (; at < end && *at >= '0' && *at <= '7'; at++)
        value = value * 8 + (uint64_t)(*at - '0');
    return at == end || !*at || *at == ' ' ? value : TFDSNAME_UNKNOWN;
}

/* Adds eight bytes at a time, in four sums of 16 bits, which a block can't overflow. */
static unsigned sum_block(const guchar *block)
{
    const uint64_t low_bytes = UINT64_C(0x00ff00ff00ff00ff);
    uint64_t sums = 0;
    for (size_t i = 0; i < BLOCK; i += sizeof sums) {
        uint64_t word = tn_load(block + i, sizeof word);
        sums += (word & low_bytes) + (word >> 8 & low_bytes);
    }
    unsigned sum = 0;
    for (; sums; sums >>= 16)
        sum += sums & UINT16_MAX;
    return sum;
}

static bool is_header(const guchar *block)
{
    unsigned sum = sum_block(block);
    for (size_t i = SUM; i < SUM + SUM_BYTES; i++)
        sum = sum - block[i] + ' ';
    uint64_t stored = read_number(block + SUM, SUM_BYTES);
    if (stored == sum)
        return true;
    /* Some old writers add the bytes up as signed. */
    for (size_t i = 0; i < BLOCK; i++)
        sum -= block[i] >= 0x80 ? 256 : 0;
    return stored == sum;
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= BLOCK && g_ascii_isdigit((char)bytes[SUM + 3]) && is_header(bytes) &&
           read_number(bytes + SIZE, SIZE_BYTES) != TFDSNAME_UNKNOWN;
}

static void append_field(GString *text, const guchar *field, size_t room)
{
    g_string_append_len(text, (const char *)field, (gssize)strnlen((const char *)field, room));
}

static bool read_name(archive *tar, uint64_t length)
{
    if (length > MAX_NAME)
        return fail(tar, TN_UNVERIFIED, "the name of a member is over the limit of 64 KiB");
    const guchar *bytes = tn_next(tar->stream, (size_t)length);
    if (bytes)
        append_field(g_string_truncate(tar->name, 0), bytes, (size_t)length);
    return bytes || fail_as_cut(tar);
}

/* Records of the form "LENGTH KEY=VALUE\n", up to `end`. */
static bool read_pax(archive *tar, uint64_t end)
{
    static const char bad[] = "an extended header is malformed";
    tn_stream *stream = tar->stream;
    while (stream->offset < end) {
        const guchar *bytes;
        size_t wanted = (size_t)MIN(end - stream->offset, PAX_RECORD_START);
        if (tn_peek(stream, wanted, &bytes) < wanted)
            return fail_as_cut(tar);
        char text[PAX_RECORD_START + 1] = "";
        memcpy(text, bytes, wanted);
        const char *space = tn_skip_digits(text);
        uint64_t length = tn_number(text, space);
        if (*space != ' ' || length < (uint64_t)(space - text) + sizeof " k=" ||
            length > end - stream->offset)
            return fail(tar, TN_CORRUPT, bad);
        uint64_t line_end = stream->offset + length - 1;
        text[MIN(length - 1, wanted)] = '\0';
        const char *key = space + 1;
        bool is_sparse_name = g_str_has_prefix(key, "GNU.sparse.name=");
        tar->is_sparse |= g_str_has_prefix(key, "GNU.sparse.");
        if (is_sparse_name || (g_str_has_prefix(key, "path=") && !tar->has_sparse_name)) {
            tar->has_sparse_name = is_sparse_name;
            tn_take(stream, (size_t)(strchr(key, '=') + 1 - text));
            if (!read_name(tar, line_end - stream->offset))
                return false;
            while (tar->name->len > 1 && tar->name->str[tar->name->len - 1] == '/')
                g_string_truncate(tar->name, tar->name->len - 1);
        } else if (g_str_has_prefix(key, "size=")) {
            const char *digits = key + strlen("size=");
            tar->size = tn_number(digits, tn_skip_digits(digits));
            if (*tn_skip_digits(digits) || tar->size == TFDSNAME_UNKNOWN)
                return fail(tar, TN_CORRUPT, bad);
        }
        if (!tn_seek(stream, line_end) || !(bytes = tn_next(stream, 1)))
            return fail_as_cut(tar);
        if (*bytes != '\n')
            return fail(tar, TN_CORRUPT, bad);
    }
    return true;
}

static uint64_t end_of_data(uint64_t start, uint64_t size)
{
    return tn_add(start, tn_add(size, BLOCK - 1) / BLOCK * BLOCK);
}

static bool skip_data(archive *tar, uint64_t start, uint64_t size)
{
    return tn_seek(tar->stream, end_of_data(start, size)) || fail_as_cut(tar);
}

static bool is_extended(guchar type)
{
    return type && strchr("xXgLK", type);
}

/* Moves past a header that was just taken, and what it says of a member, up to any data. */
static bool read_header(archive *tar, const guchar *header)
{
    tn_stream *stream = tar->stream;
    uint64_t size = read_number(header + SIZE, SIZE_BYTES);
    guchar type = header[TYPE];
    if (size == TFDSNAME_UNKNOWN)
        return fail(tar, TN_CORRUPT, "the size in a header is not valid");
    if (is_extended(type)) {
        uint64_t start = stream->offset;
        tar->is_announced |= type != 'g';
        bool is_read = type == 'L'
                           ? read_name(tar, size)
                           : type == 'g' || type == 'K' || read_pax(tar, tn_add(start, size));
        return is_read && skip_data(tar, start, size);
    }

    if (!tar->name->len) {
        if (header[PREFIX] && type != 'S') {
            append_field(tar->name, header + PREFIX, PREFIX_BYTES);
            g_string_append_c(tar->name, '/');
        }
        append_field(tar->name, header, NAME_BYTES);
    }
    /* The map of a GNU sparse file may go on in blocks that its size leaves out. */
    for (bool has_more = type == 'S' && header[HEADER_HAS_MAP]; has_more;) {
        const guchar *map = tn_next(stream, BLOCK);
        if (!map)
            return fail_as_cut(tar);
        has_more = map[MAP_HAS_MORE];
    }
    /* Links, devices, directories and pipes have no data, whatever size they state. */
    bool has_data = type < '1' || type > '6';
    tar->size = !has_data ? 0 : tar->size == TFDSNAME_UNKNOWN ? size : tar->size;
    tar->is_regular = !type || type == '0' || type == '7' || type == 'S';
    tar->is_sparse |= type == 'S';
    return true;
}

/* Whether a writer could have added so many zeros to fill its last record. */
static bool is_padding(uint64_t zeros, uint64_t length)
{
    for (uint64_t blocks = zeros / BLOCK + 1; blocks <= MAX_BLOCKING_FACTOR; blocks++) {
        if (length % (blocks * BLOCK) == 0)
            return true;
    }
    uint64_t largest_power_of_two = length & -length;
    return zeros < largest_power_of_two;
}

/* Readers stop at the first block of zeros without a word. So a hole, a second archive or the
 * unwritten end of a preallocated file loses samples, and only what follows can show that. */
static bool read_end(archive *tar)
{
    static const char unread[] = "data follows an end marker, and readers never reach it";
    tn_stream *stream = tar->stream;
    uint64_t marker_end = tar->header + (uint64_t)2 * BLOCK;
    uint64_t record_end = (marker_end + USUAL_RECORD - 1) / USUAL_RECORD * USUAL_RECORD;
    bool has_leftovers = false;
    if (tar->is_announced)
        return fail(tar, TN_CORRUPT, "zeros stand where a member's header must be");
    const guchar *bytes;
    for (size_t shown;
         stream->offset < marker_end + MAX_RECORD && (shown = tn_peek(stream, BLOCK, &bytes));) {
        shown = MIN(shown, BLOCK);
        bool is_data = !is_zero(bytes, shown);
        if (is_data && (stream->offset < marker_end || starts(bytes, shown)))
            return fail(tar, TN_CORRUPT, unread);
        has_leftovers |= is_data;
        tn_take(stream, shown);
        if (has_leftovers && stream->offset > record_end)
            return fail(tar, TN_CORRUPT, unread);
    }
    if (stream->offset < marker_end)
        return fail(tar, TN_TRUNCATED, "the file ends inside tar's end marker");
    uint64_t zeros = stream->offset - marker_end;
    if (zeros >= USUAL_RECORD &&
        (!tar->header || zeros >= MAX_RECORD || !is_padding(zeros, stream->offset)))
        return fail(tar, TN_CORRUPT,
                    "it ends in more zeros than tar pads with, as an unfinished download does");
    /* POSIX leaves the rest of the last record undefined, so this may be sound or a small hole. */
    return !has_leftovers || fail(tar, TN_UNVERIFIED, NULL);
}

/* Reads the headers of the next member. Gives false at the end, or at a fault. */
static bool read_member(archive *tar)
{
    *tar = (archive){tar->stream, tar->verdict, .name = g_string_truncate(tar->name, 0),
                     .size = TFDSNAME_UNKNOWN};
    const guchar *block;
    for (;;) {
        tar->header = tar->stream->offset;
        if (!(block = tn_next(tar->stream, BLOCK)))
            return !tar->stream->is_excerpt && fail(tar, TN_TRUNCATED, lacks_marker);
        if (!is_header(block))
            break;
        bool is_last = !is_extended(block[TYPE]);
        if (!read_header(tar, block))
            return false;
        if (is_last)
            return true;
    }
    if (!is_zero(block, BLOCK))
        return fail(tar, TN_CORRUPT,
                    tar->header ? "the checksum of a header is wrong"
                                : "it does not start with a tar header");
    read_end(tar);
    return false;
}

static tn_verdict verify_every_header(tn_stream *stream)
{
    g_autoptr(tn_samples) samples = tn_samples_new();
    g_autoptr(GString) name = g_string_new(NULL);
    archive tar = {stream, tn_whole(0), .name = name};
    /* Only the next member's headers, or the end, show whether a sample ended before them. */
    for (bool has_member = true; has_member;) {
        tn_propose_end(stream);
        has_member = read_member(&tar);
        bool is_new = has_member && tar.is_regular && tn_samples_add(samples, name->str);
        tn_decide_end(stream, tar.verdict.examples && (is_new || !has_member));
        has_member = has_member && skip_data(&tar, stream->offset, tar.size);
        tar.verdict.examples += has_member && is_new;
    }
    if (tar.verdict.is == TN_WHOLE)
        tar.verdict.doubt = tn_samples_doubt(samples);
    return tar.verdict.is == TN_UNVERIFIED ? tn_damage(TN_UNVERIFIED, 0, NULL) : tar.verdict;
}

/* Judges the last bytes of a file, which start with the block at `offset`. */
static tn_verdict verify_end(const guchar *bytes, size_t length, uint64_t offset)
{
    enum { MARKER = 2 * BLOCK };
    size_t written = (size_t)end_of_data(0, tn_length_without_zeros(bytes, length));
    /* More zeros than padding may be a member's, or stand for bytes that were never written. */
    if (written + MARKER <= length)
        return tn_damage(written && length % BLOCK == 0 ? TN_WHOLE : TN_UNVERIFIED, 0, NULL);
    /* What follows an end marker in the last record is undefined. */
    for (size_t at = 0; at + MARKER <= length; at += BLOCK) {
        tn_stream rest = tn_excerpt(bytes + at, length - at, offset + at);
        archive tar = {&rest, tn_whole(0), .header = offset + at};
        if (!read_end(&tar) && tar.verdict.is == TN_UNVERIFIED)
            return tn_damage(TN_UNVERIFIED, 0, NULL);
    }
    return tn_damage(TN_TRUNCATED, offset + length, lacks_marker);
}

static tn_verdict verify_ends(tn_stream *stream)
{
    g_autoptr(GString) name = g_string_new(NULL);
    archive tar = {stream, tn_whole(0), .name = name};
    uint64_t size = stream->reader.size;
    if (!read_member(&tar) || (end_of_data(stream->offset, tar.size) > size && !fail_as_cut(&tar)))
        return tar.verdict.is == TN_UNVERIFIED ? tn_damage(TN_UNVERIFIED, 0, NULL) : tar.verdict;
    /* The last block of data, the end marker and the usual padding. */
    size_t length = (size_t)MIN(size, USUAL_RECORD + 2 * BLOCK + size % BLOCK);
    const guchar *bytes = tn_peek_end(stream, length);
    return bytes ? verify_end(bytes, length, size - length) : tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_verdict verify(tn_stream *stream)
{
    return stream->is_quick ? verify_ends(stream) : verify_every_header(stream);
}

/* Copies the member whose headers were just read, from `start`, and names its data as a part. */
static bool keep_member(archive *tar, uint64_t start, size_t key_length, tn_example *example)
{
    tn_stream *stream = tar->stream;
    uint64_t end = end_of_data(stream->offset, tar->size);
    if (tar->is_sparse)
        return fail(tar, TN_UNVERIFIED, "it holds a sparse file; pack it again without --sparse");
    if (tn_add(example->spill.length, end - start) > TN_MAX_EXAMPLE)
        return fail(tar, TN_UNVERIFIED, NULL);
    if (!tn_sample_add_part(example, tar->name->str, key_length,
                            example->spill.length + (size_t)(stream->offset - start),
                            (size_t)tar->size))
        return fail(tar, TN_UNVERIFIED, NULL);
    if (!tn_seek(stream, start))
        return fail_as_cut(tar);
    const guchar *bytes;
    for (size_t shown; stream->offset < end; tn_take(stream, shown)) {
        shown = tn_peek(stream, 1, &bytes);
        if (!(shown = (size_t)MIN(shown, end - stream->offset)))
            return fail_as_cut(tar);
        if (!tn_example_add(example, &example->spill, bytes, shown))
            return fail(tar, TN_UNVERIFIED, NULL);
    }
    return true;
}

/* Only the next sample's first headers, or a sound end, show that a sample is complete. So this
 * reads those and goes back. Members of no sample count as the end of the one before them. */
static tn_verdict next(tn_stream *stream, tn_example *example)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    archive tar = {stream, tn_whole(0), .name = name};
    if (example)
        tn_example_reset(example);
    uint64_t start;
    for (;;) {
        start = stream->offset;
        /* Going back is free within the window. Beyond it, a compression starts over. */
        tn_peek(stream, stream->codec || stream->reader.callbacks ? TN_WINDOW / 4 : 3 * BLOCK,
                &(const guchar *){NULL});
        if (!read_member(&tar)) {
            /* Leftovers in the last record hide no sample. A name over the limit does. */
            if (tar.verdict.is == TN_UNVERIFIED && !tar.verdict.what)
                tar.verdict = tn_whole(0);
            break;
        }
        size_t length = tar.is_regular ? tn_key_length(name->str) : 0;
        if (length && !key->len)
            g_string_append_len(key, name->str, (gssize)length);
        if (length && (length != key->len || memcmp(key->str, name->str, length) != 0))
            break;
        if (!(length && example ? keep_member(&tar, start, length, example)
                                : skip_data(&tar, stream->offset, tar.size)))
            break;
    }
    if (tar.verdict.is != TN_WHOLE || !key->len)
        return tar.verdict;
    if (!tn_seek(stream, start))
        return tn_damage(TN_TRUNCATED, start, "the file ends inside a member");
    if (!example)
        return tn_whole(1);
    example->bytes = (const guchar *)example->spill.bytes;
    example->length = example->spill.length;
    const char *fault = tn_sample_fault(example);
    return fault ? tn_damage(TN_UNVERIFIED, start, fault) : tn_whole(1);
}

/* A sample's bytes are whole members. */
static tn_frame frame(G_GNUC_UNUSED const tn_example *example)
{
    return (tn_frame){0};
}

const tn_container tn_tar = {
    .name = "tar",
    .extensions = {"tar", "tgz", "tzst"},
    .starts = starts,
    .verify = verify,
    .next = next,
    .writing = {.frame = frame, .closing_zeros = (size_t)2 * BLOCK},
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .may_be_split = true,
    .takes_offsets = true,
};
