/* Parquet: a mark at both ends, and before the last a footer with its length. */
#include "container/container.h"

enum { MARK = 4, TAIL = 8 };

static tn_verdict verify(tn_stream *stream)
{
    const char *mark =
        tn_starts_with(stream, "PARE") ? "PARE" : "PAR1"; /* the first is encrypted */
    if (!tn_starts_with(stream, mark))
        return tn_damage(TN_CORRUPT, 0, "it does not start with Parquet's mark");
    uint64_t size = tn_stream_length(stream);
    const guchar *tail =
        size >= MARK + TAIL && tn_seek(stream, size - TAIL) ? tn_next(stream, TAIL) : NULL;
    if (!tail || memcmp(tail + MARK, mark, MARK) != 0)
        return tn_damage(TN_TRUNCATED, size, "it ends without Parquet's closing mark");
    if (tn_load(tail, 4) > size - MARK - TAIL)
        return tn_damage(TN_CORRUPT, size - TAIL, "the length of its footer does not fit the file");
    return tn_whole(TFDSNAME_UNKNOWN);
}

const tn_container tn_parquet = {"parquet", {"parquet"}, .verify = verify};
