/* Riegeli, and ArrayRecord, which is Riegeli with a footer. */
#include "container/container.h"

enum { BLOCK = 64 * 1024 };

static const char opening[] = "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f";
static const char closing[] = "\xde\xc0\xeb\xfe\x84\xce\xc3\xc9\x71";

static tn_verdict verify_riegeli(tn_stream *stream)
{
    if (!tn_starts_with(stream, opening))
        return tn_damage(TN_CORRUPT, 0,
                         "it does not start with the mark of Riegeli and ArrayRecord");
    return tn_next(stream, strlen(opening)) ? tn_whole(TFDSNAME_UNKNOWN)
                                            : tn_damage(TN_TRUNCATED, tn_stream_length(stream),
                                                        "it ends inside its opening mark");
}

static tn_verdict verify_array_record(tn_stream *stream)
{
    tn_verdict verdict = verify_riegeli(stream);
    uint64_t size = tn_stream_length(stream);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (size % BLOCK)
        return tn_damage(TN_TRUNCATED, size, "it ends inside a block of 64 KiB");
    const guchar *last = tn_seek(stream, size - BLOCK) ? tn_next(stream, BLOCK) : NULL;
    return last && memmem(last, BLOCK, closing, strlen(closing))
               ? verdict
               : tn_damage(TN_TRUNCATED, size, "it ends without ArrayRecord's closing mark");
}

const tn_container tn_riegeli = {"riegeli", {"riegeli"}, .verify = verify_riegeli};
const tn_container tn_array_record = {
    "array_record", {"array_record", "arrayrecord"}, .verify = verify_array_record};
