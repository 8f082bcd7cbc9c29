/* Riegeli: a fixed signature, and then chunks up to the end of the file. */
#include "formats/riegeli.h"

#include "base/number.h"

enum { BLOCK = TN_RIEGELI_BLOCK, BLOCK_HEADER = 24, CHUNK_HEADER = 40, MARK = 8, SIGNATURE = 64 };

static const char signature[SIGNATURE] =
    "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f\0\0\0\0\0\0\0\0\x40\0\0\0\0\0\0\0"
    "\x91\xba\xc2\x3c\x92\x87\xe1\xa9\0\0\0\0\0\0\0\0\xe1\x9f\x13\xc0\xe9\xb1\xc3\x72s";

static const char cut[] = "it ends inside a chunk";

static bool starts(const guchar *bytes, size_t length)
{
    return length >= MARK && memcmp(bytes, signature, MARK) == 0;
}

tn_verdict tn_riegeli_open(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, SIGNATURE, &bytes);
    if (memcmp(bytes, signature, MIN(length, SIGNATURE)) != 0)
        return tn_damage(TN_CORRUPT, 0,
                         "it does not start with the mark of Riegeli and ArrayRecord");
    return length < SIGNATURE ? tn_damage(TN_TRUNCATED, length, "it ends inside its opening mark")
                              : tn_whole(TFDSNAME_UNKNOWN);
}

size_t tn_riegeli_next(tn_stream *stream, uint64_t most, const guchar **bytes)
{
    if (stream->offset % BLOCK == 0 && !tn_next(stream, BLOCK_HEADER))
        return 0;
    size_t count = tn_peek(stream, 1, bytes);
    count = (size_t)MIN(MIN(count, most), BLOCK - stream->offset % BLOCK);
    tn_take(stream, count);
    return count;
}

/* The formula is that of Riegeli's specification. A chunk is padded to a byte for each record, and
 * does not end inside a block header or right after one. */
static uint64_t chunk_end(uint64_t start, const tn_chunk *chunk)
{
    uint64_t usable = BLOCK - BLOCK_HEADER;
    uint64_t size = tn_add(CHUNK_HEADER, chunk->size);
    uint64_t headers = tn_add(size, (start + usable - 1) % BLOCK) / usable;
    uint64_t filled = tn_add(tn_add(start, size), headers * BLOCK_HEADER);
    uint64_t padded = start + chunk->records;
    if (padded % BLOCK && padded % BLOCK <= BLOCK_HEADER)
        padded += BLOCK_HEADER + 1 - padded % BLOCK;
    return MAX(filled, padded);
}

bool tn_riegeli_chunk(tn_stream *stream, uint64_t offset, tn_chunk *chunk)
{
    guchar header[CHUNK_HEADER];
    if (!tn_seek(stream, offset))
        return false;
    for (size_t filled = 0, count; filled < sizeof header; filled += count) {
        const guchar *bytes;
        if (!(count = tn_riegeli_next(stream, sizeof header - filled, &bytes)))
            return false;
        memcpy(header + filled, bytes, count);
    }
    *chunk = (tn_chunk){header[24], tn_load(header + 8, 8), tn_load(header + 25, 7)};
    chunk->end = chunk_end(offset, chunk);
    return true;
}

static tn_verdict walk(tn_stream *stream, uint64_t start, uint64_t end)
{
    uint64_t records = 0;
    tn_chunk chunk;
    for (uint64_t at = start; at != end || end == UINT64_MAX; at = chunk.end) {
        const guchar *bytes;
        bool is_reached = tn_seek(stream, at);
        if (is_reached && !tn_peek(stream, 1, &bytes))
            break;
        if (!is_reached || !tn_riegeli_chunk(stream, at, &chunk))
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut);
        /* Every type so far is a letter, and only simple and transposed chunks hold records. */
        if (!g_ascii_isalpha(chunk.type) || chunk.end > end)
            return tn_damage(TN_CORRUPT, at, "the header of a chunk is damaged");
        if (chunk.records && chunk.type != 'r' && chunk.type != 't')
            return tn_damage(TN_UNVERIFIED, at, NULL);
        records += chunk.records;
    }
    return tn_whole(records);
}

tn_verdict tn_riegeli_walk(tn_stream *stream, uint64_t end)
{
    return walk(stream, SIGNATURE, end);
}

/* A block's header says where the chunk that it interrupts ends, so a walk can start there. */
static tn_verdict walk_last_block(tn_stream *stream)
{
    enum { NEXT_CHUNK_AT = 16 };
    uint64_t size = tn_stream_length(stream);
    uint64_t block = (size - 1) / BLOCK * BLOCK;
    const guchar *header = tn_seek(stream, block) ? tn_next(stream, BLOCK_HEADER) : NULL;
    if (!header)
        return tn_damage(TN_TRUNCATED, size, cut);
    uint64_t next = tn_load(header + NEXT_CHUNK_AT, 8);
    return next > BLOCK_HEADER ? walk(stream, tn_add(block, next), UINT64_MAX)
                               : tn_damage(TN_CORRUPT, block, "the header of a block is damaged");
}

static tn_verdict verify(tn_stream *stream)
{
    tn_verdict verdict = tn_riegeli_open(stream);
    if (verdict.is == TN_WHOLE && !stream->is_quick)
        verdict = tn_riegeli_walk(stream, UINT64_MAX);
    if (verdict.is == TN_WHOLE)
        verdict = walk_last_block(stream);
    /* It may be an ArrayRecord file under another name, whose footer holds records too. */
    verdict.examples = TFDSNAME_UNKNOWN;
    return verdict;
}

const tn_container tn_riegeli = {
    .name = "riegeli",
    .extensions = {"riegeli"},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
};
