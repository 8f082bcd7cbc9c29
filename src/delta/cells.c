#include "delta/cells.h"

#include <snappy-c.h>

#include "base/error.h"
#include "base/isal.h"
#include "base/library.h"
#include "base/limits.h"
#include "base/number.h"

#define FUNCTIONS(F) F(snappy_uncompress)
TN_LIBRARY(snappy, FUNCTIONS)

enum { INT32 = 1, INT64 = 2, BYTE_ARRAY = 6 };
enum { UNCOMPRESSED, SNAPPY };
enum { PLAIN = 0, PLAIN_DICTIONARY = 2, RLE = 3, RLE_DICTIONARY = 8 };

/* Parquet's names, by their numbers. */
static const char *const codecs[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO",
                                     "BROTLI",       "LZ4",    "ZSTD", "LZ4_RAW"};
static const char *const encodings[] = {
    "PLAIN",          "GROUP_VAR_INT",       "PLAIN_DICTIONARY",        "RLE",
    "BIT_PACKED",     "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY",
    "RLE_DICTIONARY", "BYTE_STREAM_SPLIT"};

typedef struct {
    const guchar *at;
    size_t left;
} span;

/* Small numbers in runs, each of which repeats one number or packs several. */
typedef struct {
    span bytes;
    unsigned width; /* in bits */
    uint64_t left;  /* in this run */
    bool is_packed;
    uint64_t bits; /* the repeated number, or the packed bits that were read ahead */
    unsigned bit_count;
} runs;

struct tn_cells {
    tn_stream *stream;
    tn_cell_type type;
    tn_column_chunk rest; /* the pages that are still to be read */
    uint64_t codec;
    tn_growing page, dictionary;
    tn_growing entries; /* where each value of the dictionary starts, as a uint32_t */
    uint64_t left;      /* in this page */
    runs definitions, repetitions, indexes;
    span values;
    bool uses_dictionary;
    tn_cell cell;
    char digits[24];
};

tn_cells *tn_cells_new(tn_stream *stream, tn_cell_type type, tn_column_chunk chunk, uint64_t codec)
{
    tn_cells *column = g_new(tn_cells, 1);
    *column = (tn_cells){.stream = stream, .type = type, .rest = chunk, .codec = codec};
    return column;
}

void tn_cells_free(tn_cells *column)
{
    g_free(column->page.bytes);
    g_free(column->dictionary.bytes);
    g_free(column->entries.bytes);
    g_free(column);
}

bool tn_fail_parquet(const tn_stream *stream, const char *part, tfdsname_error **error)
{
    tfdsname_error *cause = stream->error ? tn_error_repeat(stream->error) : NULL;
    return cause ? tn_pass(error, &cause)
                 : tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is damaged", part);
}

static bool fail_page(const tn_cells *c, tfdsname_error **error)
{
    return tn_fail_parquet(c->stream, "a page", error);
}

static bool fail_unsupported(const char *what, const char *const *names, size_t count,
                             uint64_t number, tfdsname_error **error)
{
    if (number < count)
        tn_error_set(error, TFDSNAME_ERROR_METADATA, NULL, 0, "the %s %s", what, names[number]);
    else
        tn_error_set(error, TFDSNAME_ERROR_METADATA, NULL, 0, "the %s number %" PRIu64, what,
                     number);
    tn_because(error, TN_UNSUPPORTED);
    return false;
}

static bool fail_encoding(uint64_t encoding, tfdsname_error **error)
{
    return fail_unsupported("encoding", encodings, G_N_ELEMENTS(encodings), encoding, error);
}

static bool cut(span *from, uint64_t length, span *part)
{
    if (length > from->left)
        return false;
    *part = (span){from->at, (size_t)length};
    *from = (span){from->at + length, from->left - (size_t)length};
    return true;
}

static bool cut_number(span *from, size_t size, uint64_t *number)
{
    span bytes;
    if (!cut(from, size, &bytes))
        return false;
    *number = tn_load(bytes.at, size);
    return true;
}

/* Bytes that follow their length. */
static bool cut_counted(span *from, span *part)
{
    uint64_t length;
    return cut_number(from, 4, &length) && cut(from, length, part);
}

static bool start_run(runs *r)
{
    uint64_t header = 0, byte = 0x80;
    for (int shift = 0; byte & 0x80; shift += 7) {
        if (shift > 28 || !cut_number(&r->bytes, 1, &byte))
            return false;
        header |= (byte & 0x7f) << shift;
    }
    r->is_packed = header & 1;
    r->left = (header >> 1) * (r->is_packed ? 8 : 1);
    r->bits = r->bit_count = 0;
    return r->is_packed || cut_number(&r->bytes, (r->width + 7) / 8, &r->bits);
}

static bool next_number(runs *r, unsigned *number)
{
    *number = 0;
    if (!r->width)
        return true;
    while (!r->left) {
        if (!start_run(r))
            return false;
    }
    r->left--;
    if (!r->is_packed)
        return *number = (unsigned)r->bits, true;
    for (uint64_t byte; r->bit_count < r->width; r->bit_count += 8) {
        if (!cut_number(&r->bytes, 1, &byte))
            return false;
        r->bits |= byte << r->bit_count;
    }
    *number = (unsigned)(r->bits & ((UINT64_C(1) << r->width) - 1));
    r->bits >>= r->width;
    r->bit_count -= r->width;
    return true;
}

static bool cut_value(const tn_cells *c, span *from, span *value)
{
    return c->type.type == BYTE_ARRAY ? cut_counted(from, value)
                                      : (c->type.type == INT32 || c->type.type == INT64) &&
                                            cut(from, c->type.type == INT32 ? 4 : 8, value);
}

/* Puts the page's body in `to`. Version 2 leaves the levels at its start uncompressed. */
static bool decompress(tn_cells *c, const tn_page *page, span stored, tn_growing *to,
                       tfdsname_error **error)
{
    uint64_t levels =
        page->type == TN_DATA_PAGE_V2 ? tn_add(page->definition, page->repetition) : 0;
    bool is_plain = c->codec == UNCOMPRESSED || page->is_uncompressed ||
                    (levels == page->plain_size && levels == stored.left);
    span kept;
    if (!cut(&stored, is_plain ? stored.left : levels, &kept) || kept.left > page->plain_size)
        return fail_page(c, error);
    to->length = 0;
    if (!tn_reserve(to, (size_t)page->plain_size + 1) || !tn_append(to, kept.at, kept.left))
        return tn_fail_memory(error, "a page");
    if (!is_plain) {
        if (c->codec != SNAPPY)
            return fail_unsupported("codec", codecs, G_N_ELEMENTS(codecs), c->codec, error);
        const snappy_functions *snappy = load_snappy(error);
        size_t length = (size_t)page->plain_size - to->length;
        if (!snappy)
            return false;
        if (snappy->snappy_uncompress((const char *)stored.at, stored.left, to->bytes + to->length,
                                      &length) != SNAPPY_OK)
            return fail_page(c, error);
        to->length += length;
    }
    return to->length == page->plain_size || fail_page(c, error);
}

static bool read_body(tn_cells *c, const tn_page *page, tn_growing *to, tfdsname_error **error)
{
    if (MAX(page->plain_size, page->stored_size) > TN_MAX_CHECKPOINT_PAGE)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "a page is over the limit of 256 MiB");
    tn_growing spill = {0};
    bool is_out_of_memory = false;
    span stored = {.left = (size_t)page->stored_size};
    stored.at = tn_read_at(c->stream, c->stream->offset, stored.left, &spill, &is_out_of_memory);
    G_GNUC_UNUSED g_autofree char *spilled = spill.bytes;
    if (is_out_of_memory)
        return tn_fail_memory(error, "a page");
    if (!stored.at || (page->has_crc && tn_isal_crc32(0, stored.at, stored.left) != page->crc))
        return fail_page(c, error);
    return decompress(c, page, stored, to, error);
}

static span span_of(const tn_growing *bytes)
{
    return (span){(const guchar *)bytes->bytes, bytes->length};
}

static bool start_dictionary(tn_cells *c, const tn_page *page, tfdsname_error **error)
{
    if (page->encoding != PLAIN && page->encoding != PLAIN_DICTIONARY)
        return fail_encoding(page->encoding, error);
    c->entries.length = 0;
    for (span rest = span_of(&c->dictionary), value; rest.left;) {
        uint32_t start = (uint32_t)(c->dictionary.length - rest.left);
        if (!cut_value(c, &rest, &value))
            return fail_page(c, error);
        if (!tn_append(&c->entries, &start, sizeof start))
            return tn_fail_memory(error, "a page");
    }
    return true;
}

/* `described` is what the page's header says of these levels. */
static bool start_levels(tn_cells *c, const tn_page *page, unsigned highest, uint64_t described,
                         runs *levels, tfdsname_error **error)
{
    *levels = (runs){.width = highest ? g_bit_storage(highest) : 0};
    if (page->type == TN_DATA_PAGE_V2)
        return cut(&c->values, described, &levels->bytes) || fail_page(c, error);
    if (highest && described != RLE)
        return fail_encoding(described, error);
    return !highest || cut_counted(&c->values, &levels->bytes) || fail_page(c, error);
}

static bool start_data(tn_cells *c, const tn_page *page, tfdsname_error **error)
{
    c->values = span_of(&c->page);
    if (!start_levels(c, page, c->type.repetition, page->repetition, &c->repetitions, error) ||
        !start_levels(c, page, c->type.definition, page->definition, &c->definitions, error))
        return false;
    c->uses_dictionary = page->encoding == PLAIN_DICTIONARY || page->encoding == RLE_DICTIONARY;
    if (!c->uses_dictionary && page->encoding != PLAIN)
        return fail_encoding(page->encoding, error);
    uint64_t width = 0; /* a page of nulls need not give one */
    if (page->values > c->rest.values ||
        (c->uses_dictionary && cut_number(&c->values, 1, &width) && width > 32))
        return fail_page(c, error);
    c->indexes = (runs){.bytes = c->values, .width = (unsigned)width};
    c->left = page->values;
    c->rest.values -= page->values;
    return true;
}

static bool next_page(tn_cells *c, tfdsname_error **error)
{
    tn_page page;
    if (!tn_seek(c->stream, c->rest.start) ||
        !tn_read_page_header(&(tn_thrift){c->stream, c->rest.end}, &page))
        return fail_page(c, error);
    c->rest.start = c->stream->offset + page.stored_size;
    if (page.type == TN_DICTIONARY_PAGE)
        return read_body(c, &page, &c->dictionary, error) && start_dictionary(c, &page, error);
    return !page.values || (read_body(c, &page, &c->page, error) && start_data(c, &page, error));
}

static bool next_value(tn_cells *c, span *value)
{
    if (!c->uses_dictionary)
        return cut_value(c, &c->values, value);
    unsigned index;
    uint32_t start;
    if (!next_number(&c->indexes, &index) || index >= c->entries.length / sizeof start)
        return false;
    memcpy(&start, c->entries.bytes + index * sizeof start, sizeof start);
    span rest = span_of(&c->dictionary);
    return cut(&rest, start, value) && cut_value(c, &rest, value);
}

bool tn_cells_next(tn_cells *column, const tn_cell **cell, tfdsname_error **error)
{
    *cell = NULL;
    while (!column->left) {
        if (!column->rest.values)
            return true;
        if (!next_page(column, error))
            return false;
    }
    column->left--;
    tn_cell *to = &column->cell;
    span value = {0};
    if (!next_number(&column->repetitions, &to->repetition) ||
        !next_number(&column->definitions, &to->definition) ||
        to->definition > column->type.definition ||
        (to->definition == column->type.definition && !next_value(column, &value)))
        return fail_page(column, error);
    to->text = (const char *)value.at;
    to->length = value.left;
    if (value.at && column->type.type != BYTE_ARRAY) {
        uint64_t bits = tn_load(value.at, value.left);
        to->text = column->digits;
        to->length = (size_t)g_snprintf(column->digits, sizeof column->digits, "%" PRId64,
                                        value.left == 4 ? (int32_t)bits : (int64_t)bits);
    }
    *cell = to;
    return true;
}
