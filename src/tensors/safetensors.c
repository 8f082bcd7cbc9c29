/* safetensors: a length, JSON that gives each tensor's place, and the tensors without gaps. */
#include "base/json.h"
#include "base/number.h"
#include "container/container.h"

enum {
    LENGTH = 8,
    PIECE = 4096,
    MAX_HEADER = 100000000,     /* the format's own limit */
    MAX_STRING = TN_EXACT_NAME, /* characters that the parser gets to see */
    MAX_ENTRY = 1 << 20,        /* bytes, with its strings shortened */
};

typedef struct {
    const tn_stream *stream;
    uint64_t end;     /* of the furthest tensor */
    uint64_t balance; /* the hashes of all ends, less those of all starts */
    const char *wrong;
    size_t entry_size;
    bool in_string;
    size_t characters; /* of that string */
    int escape;        /* how many more bytes the escape may have */
} header;

static bool starts(const guchar *bytes, size_t length)
{
    return length > LENGTH + 2 && tn_load(bytes, LENGTH) <= MAX_HEADER &&
           memcmp(bytes + LENGTH, "{\"", 2) == 0 &&
           (memmem(bytes, length, "\"data_offsets\"", 14) ||
            memmem(bytes, length, "\"__metadata__\"", 14));
}

/* Gives 0 for a dtype that is newer than we are. */
static uint64_t bits_of(const char *dtype)
{
    static const struct {
        const char *name;
        uint8_t bits;
    } dtypes[] = {{"BF16", 16},   {"F16", 16},        {"F32", 32},        {"F64", 64},
                  {"C64", 64},    {"BOOL", 8},        {"U8", 8},          {"I8", 8},
                  {"U16", 16},    {"I16", 16},        {"U32", 32},        {"I32", 32},
                  {"U64", 64},    {"I64", 64},        {"F8_E5M2", 8},     {"F8_E4M3", 8},
                  {"F8_E8M0", 8}, {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8}, {"F6_E2M3", 6},
                  {"F6_E3M2", 6}, {"F4", 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        if (tn_equal(dtypes[i].name, dtype))
            return dtypes[i].bits;
    }
    return 0;
}

/* Scatters a number, and keeps 0. Tensors tile their bytes just when each end but the last is also
 * a start, so a sum of hashes tells without keeping and sorting them. */
static uint64_t hash(uint64_t number)
{
    for (int round = 0; round < 2; round++)
        number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return number ^ number >> 31;
}

static bool read_number(const tn_json *value, uint64_t *number)
{
    return tn_json_is(value, TN_JSON_NUMBER) && tn_json_count(value, number);
}

/* Returns what is wrong with the tensor, or NULL. */
static const char *add_tensor(header *all, const tn_json *tensor)
{
    static const char malformed[] = "a tensor lacks a proper dtype, shape or data_offsets";
    const char *dtype = tn_json_text(tn_json_get(tensor, "dtype"));
    const tn_json *shape = tn_json_get(tensor, "shape");
    const tn_json *offsets = tn_json_get(tensor, "data_offsets");
    uint64_t start, end;
    if (!dtype || !tn_json_is(shape, TN_JSON_LIST) || !tn_json_is(offsets, TN_JSON_LIST) ||
        offsets->length != 2 || !read_number(&offsets->items[0], &start) ||
        !read_number(&offsets->items[1], &end) || start > end)
        return malformed;
    uint64_t elements = 1;
    for (uint64_t i = 0, extent; i < shape->length; i++) {
        if (!read_number(&shape->items[i], &extent))
            return malformed;
        elements = tn_multiply(elements, extent);
    }
    uint64_t bits = bits_of(dtype);
    if (bits && tn_multiply(elements, bits) != tn_multiply(end - start, 8))
        return "the size of a tensor does not fit its shape and dtype";
    all->end = MAX(all->end, end);
    all->balance += hash(end) - hash(start);
    return NULL;
}

static bool take_entry(void *data, const char *key, const tn_json *entry, tfdsname_error **error)
{
    (void)error;
    header *all = data;
    all->entry_size = 0;
    if (all->wrong || tn_equal(key, "__metadata__"))
        return true;
    all->wrong = add_tensor(all, entry);
    if (key && all->stream->on_name)
        all->stream->on_name(all->stream->name_data, key, strlen(key));
    return true;
}

/* Metadata can hold megabytes in one string, which the parser would keep several times over. So it
 * gets only the start of each, and any control character, which it refuses. */
static bool is_for_parser(header *all, guchar byte)
{
    enum { LONGEST_ESCAPE = sizeof "u0000" - 1 };
    if (all->escape) {
        all->escape = all->escape == LONGEST_ESCAPE && byte != 'u' ? 0 : all->escape - 1;
    } else if (byte == '"') {
        all->in_string = !all->in_string;
        all->characters = 0;
    } else if (all->in_string) {
        all->characters++;
        all->escape = byte == '\\' ? LONGEST_ESCAPE : 0;
    }
    return all->characters <= MAX_STRING || byte < ' ';
}

static tn_verdict read_header(tn_stream *stream, uint64_t length, header *all)
{
    tn_json_sink sink = {.take = take_entry, .data = all, .is_strict = true};
    g_autoptr(tn_json_doc) doc = tn_json_begin("the header", &sink);
    tfdsname_error *error = NULL;
    for (size_t size; length && !error; length -= size) {
        const guchar *bytes = tn_next(stream, size = (size_t)MIN(length, PIECE));
        if (!bytes)
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream),
                             "the file ends inside its header");
        char piece[PIECE];
        size_t kept = 0;
        for (size_t i = 0; i < size; i++) {
            piece[kept] = (char)bytes[i];
            kept += is_for_parser(all, bytes[i]);
        }
        if ((all->entry_size += kept) > MAX_ENTRY)
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        tn_json_feed(doc, piece, kept, &error);
    }
    if (!error && tn_json_end(doc, &error))
        return all->wrong ? tn_damage(TN_CORRUPT, LENGTH, all->wrong) : tn_whole(TFDSNAME_UNKNOWN);
    tfdsname_error_free(error);
    return tn_damage(TN_CORRUPT, LENGTH, "its header is not the JSON of safetensors");
}

static tn_verdict verify(tn_stream *stream)
{
    const guchar *bytes = tn_next(stream, LENGTH);
    if (!bytes)
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream), "the file ends inside its header");
    uint64_t length = tn_load(bytes, LENGTH);
    if (!length || length > MAX_HEADER)
        return tn_damage(TN_CORRUPT, 0, "it does not start with the length of a header");
    header all = {.stream = stream};
    tn_verdict verdict = read_header(stream, length, &all);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (all.balance != hash(all.end))
        return tn_damage(TN_CORRUPT, LENGTH, "its tensors overlap or leave a gap");
    uint64_t end = LENGTH + length + all.end;
    uint64_t size = tn_stream_length(stream);
    if (size < end)
        return tn_damage(TN_TRUNCATED, size, "the file ends before its last tensor does");
    return size > end ? tn_damage(TN_CORRUPT, end, "bytes follow its last tensor") : verdict;
}

const tn_container tn_safetensors = {
    .name = "safetensors",
    .extensions = {"safetensors"},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
    .outranks_other_weights = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
    .names = TN_TENSORS,
};
