/* ArrayRecord: Riegeli whose last block, the postscript, points to a chunk that lists the others.
 */
#include "base/number.h"
#include "formats/riegeli.h"

enum { BLOCK = TN_RIEGELI_BLOCK, POSTSCRIPT = 160, COPIES = 3, VERSION = 1, QUICK_ENTRIES = 4096 };
/* A field's number and wire type, as protocol buffers write them. */
enum { NUMBER_1 = 0x08, NUMBER_2 = 0x10, NUMBER_3 = 0x18, MESSAGE_1 = 0x0a };

static const char closing[] = "\xde\xc0\xeb\xfe\x84\xce\xc3\xc9\x71";

/* The data of a chunk. After a fault it gives zeros. */
typedef struct {
    tn_stream *stream;
    uint64_t left;     /* of the stored bytes */
    uint64_t position; /* in the decoded ones */
    tn_soundness is;
    bool is_zstd; /* from here on */
    void *decoder;
    tn_decoded decoded;
    tn_window stored, plain;
} chunk_data;

static void close_data(chunk_data *in)
{
    if (in->is_zstd)
        tn_zstd.end(in->decoder);
    g_free(in->plain.bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(chunk_data, close_data)

static void require(chunk_data *in, bool holds)
{
    if (!holds && in->is == TN_WHOLE)
        in->is = TN_CORRUPT;
}

static tn_window take_stored(chunk_data *in, uint64_t most)
{
    const guchar *bytes = NULL;
    size_t count = in->left ? tn_riegeli_next(in->stream, MIN(most, in->left), &bytes) : 0;
    in->left -= count;
    return (tn_window){(guchar *)bytes, 0, count};
}

static bool has_more(chunk_data *in)
{
    if (!in->is_zstd)
        return in->is == TN_WHOLE && in->left;
    while (in->is == TN_WHOLE && in->plain.at == in->plain.end && in->decoded != TN_AT_BOUNDARY) {
        if (in->stored.at == in->stored.end)
            in->stored = take_stored(in, BLOCK);
        size_t before = in->stored.at;
        in->plain.at = in->plain.end = 0;
        in->decoded = tn_zstd.decode(in->decoder, &in->stored, &in->plain);
        if (in->decoded == TN_OVER_LIMITS)
            in->is = TN_UNVERIFIED;
        require(in, in->decoded != TN_UNDECODABLE && (in->plain.end || in->stored.at > before));
    }
    return in->is == TN_WHOLE && in->plain.at < in->plain.end;
}

static guchar read_byte(chunk_data *in)
{
    /* An entry is shorter than the header of the chunk that it lists, so no footer decodes to much
     * more than the file's length before it. */
    require(in, has_more(in) && in->position < in->stream->offset + BLOCK);
    if (in->is != TN_WHOLE)
        return 0;
    in->position++;
    if (in->is_zstd)
        return in->plain.bytes[in->plain.at++];
    tn_window one = take_stored(in, 1);
    require(in, one.end);
    return one.end ? *one.bytes : 0;
}

static uint64_t read_varint(chunk_data *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        guchar byte = read_byte(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return require(in, false), 0;
}

static void skip(chunk_data *in, uint64_t count)
{
    for (; count && in->is == TN_WHOLE; count--)
        read_byte(in);
}

/* Gives the value of a varint, and passes over a field of any other wire type. */
static uint64_t read_field(chunk_data *in, uint64_t tag)
{
    uint64_t type = tag & 7;
    require(in, tag >> 3 && (type <= 2 || type == 5));
    if (type == 0)
        return read_varint(in);
    skip(in, type == 2 ? read_varint(in) : type == 1 ? 8 : 4);
    return 0;
}

/* Moves to the records of a simple chunk. Gives false if we can't decode them. */
static bool open_records(chunk_data *in)
{
    guchar compression = read_byte(in);
    require(in, !compression || g_ascii_isalpha(compression));
    if (compression && compression != 'z')
        return false;
    skip(in, read_varint(in)); /* their sizes, which the fields make plain */
    if (compression) {
        read_varint(in); /* the size when decoded */
        in->is_zstd = true;
        in->decoder = tn_zstd.begin();
        in->plain.bytes = g_malloc(TN_WINDOW);
    }
    return true;
}

/* Gives the footer's offset, of which the postscript holds three copies. */
static uint64_t read_postscript(tn_stream *stream, uint64_t offset)
{
    tn_chunk chunk;
    if (!tn_riegeli_chunk(stream, offset, &chunk) || chunk.type != 'r' || chunk.records != COPIES)
        return 0;
    g_auto(chunk_data) in = {stream, MIN(chunk.size, POSTSCRIPT), .is = TN_WHOLE};
    require(&in, open_records(&in) && !in.is_zstd);
    uint64_t footer = 0;
    for (int i = 0; i < COPIES; i++) {
        require(&in, read_varint(&in) == NUMBER_1);
        uint64_t copy = read_varint(&in);
        require(&in, (!i || copy == footer) && read_varint(&in) == NUMBER_2);
        require(&in, read_varint(&in) == 0x71930e704fdae05e);
        footer = copy;
    }
    return in.is == TN_WHOLE ? footer : 0;
}

/* The footer's first record has the totals, and each of the others is about one chunk. */
static uint64_t read_totals(chunk_data *in, uint64_t chunks)
{
    uint64_t values[4] = {0}; /* version, chunks and records, from 1 */
    require(in, read_varint(in) == MESSAGE_1);
    uint64_t length = read_varint(in);
    uint64_t end = tn_add(in->position, length);
    while (in->position < end && in->is == TN_WHOLE) {
        uint64_t tag = read_varint(in);
        values[tag >> 3 < G_N_ELEMENTS(values) ? tag >> 3 : 0] = read_field(in, tag);
    }
    if (values[1] > VERSION && in->is == TN_WHOLE)
        in->is = TN_UNVERIFIED;
    require(in, in->position == end && values[2] == chunks);
    return values[3];
}

static void check_entries(chunk_data *in, uint64_t chunks, uint64_t records, uint64_t footer)
{
    uint64_t listed = 0, sum = 0, last = 0;
    while (has_more(in)) {
        uint64_t tag = read_varint(in);
        uint64_t value = read_field(in, tag);
        if (tag == NUMBER_1) {
            require(in, value > last && value < footer);
            last = value;
            listed++;
        } else if (tag == NUMBER_3) {
            sum = tn_add(sum, value);
        }
    }
    require(in, listed == chunks && sum == records);
}

static tn_verdict read_footer(tn_stream *stream, uint64_t offset, uint64_t end, bool to_its_end)
{
    tn_verdict damaged = tn_damage(TN_CORRUPT, offset, "its footer is damaged");
    tn_chunk chunk;
    if (!tn_riegeli_chunk(stream, offset, &chunk) || chunk.end > end || !chunk.records ||
        (chunk.type != 'r' && chunk.type != 't'))
        return damaged;
    g_auto(chunk_data) in = {stream, chunk.size, .is = TN_WHOLE};
    /* The totals come after the size of every entry. */
    if (stream->is_quick && chunk.records > QUICK_ENTRIES)
        return tn_whole(TFDSNAME_UNKNOWN);
    if (chunk.type == 't' || !open_records(&in))
        return in.is != TN_WHOLE  ? damaged
               : stream->is_quick ? tn_whole(TFDSNAME_UNKNOWN)
                                  : tn_riegeli_walk(stream, offset);
    uint64_t records = read_totals(&in, chunk.records - 1);
    require(&in, records <= offset); /* Riegeli gives each record a byte at least */
    if (to_its_end)
        check_entries(&in, chunk.records - 1, records, offset);
    if (in.is == TN_UNVERIFIED)
        return tn_damage(TN_UNVERIFIED, offset, NULL);
    return in.is == TN_WHOLE ? tn_whole(records) : damaged;
}

static tn_verdict read_end(tn_stream *stream, bool to_its_end)
{
    uint64_t size = tn_stream_length(stream);
    if (size % BLOCK)
        return tn_damage(TN_TRUNCATED, size, "it ends inside a block of 64 KiB");
    uint64_t last = size - MIN(size, BLOCK);
    const guchar *bytes = last && tn_seek(stream, last) ? tn_next(stream, POSTSCRIPT) : NULL;
    if (!bytes || !memmem(bytes, POSTSCRIPT, closing, strlen(closing)))
        return tn_damage(TN_TRUNCATED, size, "it ends without ArrayRecord's closing mark");
    uint64_t footer = read_postscript(stream, last);
    if (!footer || footer >= last)
        return tn_damage(TN_CORRUPT, last, "its postscript does not lead to a footer");
    return read_footer(stream, footer, last, to_its_end);
}

static tn_verdict verify(tn_stream *stream)
{
    tn_verdict verdict = tn_riegeli_open(stream);
    return verdict.is == TN_WHOLE ? read_end(stream, !stream->is_quick) : verdict;
}

static tn_verdict count(tn_stream *stream)
{
    return read_end(stream, false);
}

/* It has no `starts`, as its first bytes are those of any Riegeli file. */
const tn_container tn_array_record = {
    .name = "array_record",
    .extensions = {"array_record", "arrayrecord"},
    .starts = NULL,
    .verify = verify,
    .has_opaque_data = true,
    .count = count,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
