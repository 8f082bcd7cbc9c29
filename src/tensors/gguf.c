/* GGUF: a mark, pairs of keys and values, a list of tensors, and then their aligned data. */
#include "base/number.h"
#include "container/container.h"

enum { MARK = 4, DEFAULT_ALIGNMENT = 32, MAX_KEY = 65535, MAX_RANK = 64, MAX_DEPTH = 64 };
enum { UINT16 = 2, UINT32 = 4, STRING = 8, ARRAY = 9 };

static const uint8_t value_sizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

/* GGML_QUANT_SIZES of the gguf package. Type 9 is left out, as ggml gives it another size. */
static const struct {
    uint16_t elements;
    uint16_t bytes;
} blocks[] = {
    [0] = {1, 4},      [1] = {1, 2},      [2] = {32, 18},    [3] = {32, 20},    [6] = {32, 22},
    [7] = {32, 24},    [8] = {32, 34},    [10] = {256, 84},  [11] = {256, 110}, [12] = {256, 144},
    [13] = {256, 176}, [14] = {256, 210}, [15] = {256, 292}, [16] = {256, 66},  [17] = {256, 74},
    [18] = {256, 98},  [19] = {256, 50},  [20] = {32, 18},   [21] = {256, 110}, [22] = {256, 82},
    [23] = {256, 136}, [24] = {1, 1},     [25] = {1, 2},     [26] = {1, 4},     [27] = {1, 8},
    [28] = {1, 8},     [29] = {256, 56},  [30] = {1, 2},     [34] = {256, 54},  [35] = {256, 66},
    [39] = {32, 17},   [40] = {64, 36},   [41] = {128, 18}};

/* Once the verdict is no longer whole it stays, and every number reads as 0. */
typedef struct {
    tn_stream *stream;
    tn_verdict verdict;
    bool is_big_endian;
    bool has_unknown_type;
    uint64_t alignment;
    uint64_t end; /* of the furthest tensor, from the start of the data */
    uint32_t part, parts;
} header;

typedef enum { OTHER, ALIGNMENT, SPLIT_NO, SPLIT_COUNT } key;

static const char *const keys[] = {
    [ALIGNMENT] = "general.alignment", [SPLIT_NO] = "split.no", [SPLIT_COUNT] = "split.count"};

static bool is_sound(const header *in)
{
    return in->verdict.is == TN_WHOLE;
}

static void stop(header *in, tn_soundness is, const char *what)
{
    if (is_sound(in))
        in->verdict = tn_damage(is, in->stream->offset, what);
}

static void stop_at_end(header *in)
{
    in->verdict =
        tn_damage(TN_TRUNCATED, tn_stream_length(in->stream), "the file ends inside its header");
}

static uint64_t read_number(header *in, size_t size)
{
    const guchar *bytes = is_sound(in) ? tn_next(in->stream, size) : NULL;
    if (!bytes && is_sound(in))
        stop_at_end(in);
    uint64_t number = bytes ? tn_load(bytes, size) : 0;
    return in->is_big_endian ? GUINT64_SWAP_LE_BE(number) >> (64 - 8 * size) : number;
}

static void skip(header *in, uint64_t size)
{
    if (is_sound(in) && !tn_seek(in->stream, tn_add(in->stream->offset, size)))
        stop_at_end(in);
}

static void skip_values(header *in, uint64_t type, uint64_t count, int depth)
{
    if (type >= G_N_ELEMENTS(value_sizes))
        stop(in, TN_CORRUPT, "a value in its header is of no type that GGUF has");
    else if (depth > MAX_DEPTH)
        stop(in, TN_UNVERIFIED, NULL);
    else if (value_sizes[type])
        skip(in, tn_multiply(count, value_sizes[type]));
    for (; (type == STRING || type == ARRAY) && count && is_sound(in); count--) {
        uint64_t inner = type == ARRAY ? read_number(in, 4) : 0;
        uint64_t length = read_number(in, 8);
        if (type == ARRAY)
            skip_values(in, inner, length, depth + 1);
        else
            skip(in, length);
    }
}

/* Skips a key or a tensor's name, and says which key it is. A hole reads as an empty one. */
static key skip_name(header *in)
{
    uint64_t length = read_number(in, 8);
    if (!length || length > MAX_KEY)
        stop(in, TN_CORRUPT, "a name in its header is empty or too long");
    key found = OTHER;
    for (key i = ALIGNMENT; i <= SPLIT_COUNT; i++) {
        if (length == strlen(keys[i]) && tn_starts_with(in->stream, keys[i]))
            found = i;
    }
    skip(in, length);
    return found;
}

static void read_pair(header *in)
{
    key name = skip_name(in);
    uint64_t type = read_number(in, 4);
    if (name == SPLIT_NO && type == UINT16)
        in->part = (uint32_t)read_number(in, 2) + 1;
    else if (name == SPLIT_COUNT && type == UINT16)
        in->parts = (uint32_t)read_number(in, 2);
    else if (name != ALIGNMENT)
        skip_values(in, type, 1, 0);
    else if (type != UINT32 || !(in->alignment = read_number(in, 4)))
        stop(in, TN_CORRUPT, "its general.alignment is not a positive number of 32 bits");
}

static void read_tensor(header *in)
{
    skip_name(in);
    uint64_t rank = read_number(in, 4);
    if (rank > MAX_RANK)
        stop(in, TN_CORRUPT, "a tensor has too many dimensions");
    uint64_t elements = 1;
    for (; rank && is_sound(in); rank--)
        elements = tn_multiply(elements, read_number(in, 8));
    uint64_t type = read_number(in, 4);
    uint64_t end = read_number(in, 8);
    if (end % in->alignment)
        stop(in, TN_CORRUPT, "the offset of a tensor is not aligned");
    if (type >= G_N_ELEMENTS(blocks) || !blocks[type].bytes)
        in->has_unknown_type = true;
    else if (elements % blocks[type].elements)
        stop(in, TN_CORRUPT, "the shape of a tensor does not fit its type");
    else
        end = tn_add(end, tn_multiply(elements / blocks[type].elements, blocks[type].bytes));
    in->end = MAX(in->end, end);
}

/* Only the version shows the byte order. */
static bool has_big_version(const guchar *start)
{
    return !start[MARK] && !start[MARK + 1];
}

static uint32_t version_of(const guchar *start)
{
    uint32_t version = (uint32_t)tn_load(start + MARK, 4);
    return has_big_version(start) ? GUINT32_SWAP_LE_BE(version) : version;
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= MARK + 4 && memcmp(bytes, "GGUF", MARK) == 0 && version_of(bytes) &&
           version_of(bytes) <= UINT8_MAX;
}

static tn_verdict verify(tn_stream *stream)
{
    if (!tn_starts_with(stream, "GGUF"))
        return tn_damage(TN_CORRUPT, 0, "it does not start with GGUF's mark");
    header in = {stream, tn_whole(TFDSNAME_UNKNOWN), .alignment = DEFAULT_ALIGNMENT};
    const guchar *start = tn_next(stream, MARK + 4);
    if (!start)
        stop_at_end(&in);
    else if (!starts(start, MARK + 4))
        return tn_damage(TN_CORRUPT, MARK, "no version follows GGUF's mark");
    else if (version_of(start) != 2 && version_of(start) != 3)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    else
        in.is_big_endian = has_big_version(start);
    uint64_t tensors = read_number(&in, 8);
    for (uint64_t pairs = read_number(&in, 8); pairs && is_sound(&in); pairs--)
        read_pair(&in);
    for (; tensors && is_sound(&in); tensors--)
        read_tensor(&in);
    if (!is_sound(&in))
        return in.verdict;
    /* Writers differ in whether they pad after the last tensor, or a header without tensors. */
    uint64_t data = (stream->offset + in.alignment - 1) / in.alignment * in.alignment;
    uint64_t size = tn_stream_length(stream);
    if (in.end && size < tn_add(data, in.end))
        return tn_damage(TN_TRUNCATED, size, "the file ends before its last tensor does");
    tn_verdict verdict = in.has_unknown_type ? tn_damage(TN_UNVERIFIED, 0, NULL) : in.verdict;
    /* A count of 0 says that the file is not split. */
    if (in.part && in.parts) {
        verdict.part = in.part;
        verdict.parts = in.parts;
    }
    return verdict;
}

const tn_container tn_gguf = {
    .name = "gguf",
    .extensions = {"gguf"},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
