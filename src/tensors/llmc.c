/* llm.c's token files. A header of 256 little-endian 32-bit numbers starts with a magic number, a
 * version and the count of the tokens that follow it. */
#include "container/container.h"

enum { FIELD = 4, HEADER = 256 * FIELD };

typedef struct {
    uint32_t magic, version;
    const char *dtype;
} variant;

static const variant *variant_of(const guchar *bytes, size_t length)
{
    static const variant variants[] = {{20240520, 1, "uint16"}, {20240801, 7, "uint32"}};
    for (size_t i = 0; length >= FIELD && i < G_N_ELEMENTS(variants); i++) {
        if (tn_load(bytes, FIELD) == variants[i].magic)
            return &variants[i];
    }
    return NULL;
}

static bool starts(const guchar *bytes, size_t length)
{
    return variant_of(bytes, length) != NULL;
}

static tn_verdict find_tokens(tn_stream *stream, tn_tokens *tokens)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, HEADER, &bytes);
    const variant *own = variant_of(bytes, shown);
    if (!own && shown >= FIELD)
        return tn_damage(TN_CORRUPT, 0, "it does not start with llm.c's header");
    if (shown < HEADER)
        return tn_damage(TN_TRUNCATED, shown, "the file ends inside its header");
    if (tn_load(bytes + FIELD, FIELD) != own->version)
        return tn_damage(TN_UNVERIFIED, 0, "llm.c's header has an unknown version");
    *tokens = (tn_tokens){.dtype = tn_dtype_named(own->dtype),
                          .start = HEADER,
                          .count = tn_load(bytes + (size_t)2 * FIELD, FIELD)};
    uint64_t end = HEADER + tokens->count * tokens->dtype->size;
    uint64_t length = tn_stream_length(stream);
    if (length < end)
        return tn_damage(TN_TRUNCATED, length, "it has fewer tokens than its header says");
    return length > end ? tn_damage(TN_CORRUPT, end, "it has more tokens than its header says")
                        : tn_whole(TFDSNAME_UNKNOWN);
}

static tn_verdict verify(tn_stream *stream)
{
    tn_tokens tokens;
    return find_tokens(stream, &tokens);
}

const tn_container tn_llmc = {
    .name = "llmc",
    .possible_extensions = {"bin"},
    .starts = starts,
    .verify = verify,
    .find_tokens = find_tokens,
    .has_opaque_data = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
