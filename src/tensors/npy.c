/* NumPy's .npy: a mark, a version, a Python dict that describes one array, and the array. */
#include "base/number.h"
#include "base/text.h"
#include "container/container.h"

#define MARK "\x93NUMPY"

enum { MARK_LENGTH = 6, VERSIONED = MARK_LENGTH + 2, MOST_DEPTH = 32 };

typedef struct {
    uint64_t items;
    uint64_t first; /* axis, or TFDSNAME_UNKNOWN if there is none */
    unsigned long_axes;
    size_t axes;
    uint64_t lengths[TN_MAX_AXES]; /* of as many as fit */
} shape;

typedef struct {
    const char *at; /* in the dict, which has a NUL after it */
    bool is_pickled;
    bool is_unknown; /* it has a type whose size we can't tell */
    bool is_fortran;
    shape shape;
    uint64_t item_size;
    char code[24]; /* of its type, or empty for a structure */
    tn_tokens tokens;
} header;

static bool take(header *h, const char *word)
{
    h->at += strspn(h->at, " \t\r\n");
    bool is_there = g_str_has_prefix(h->at, word);
    h->at += is_there ? strlen(word) : 0;
    return is_there;
}

/* Whether another item follows in a list that `closer` ends. A comma may follow the last. */
static bool has_item(header *h, bool is_first, const char *closer, bool *is_closed)
{
    bool is_parted = is_first || take(h, ",");
    *is_closed = take(h, closer);
    return is_parted && !*is_closed;
}

/* Gives the text between the quotes with its escapes, or NULL. Python 2 wrote u'name'. */
static char *take_text(header *h)
{
    take(h, "u");
    char quote = *h->at;
    if (quote != '\'' && quote != '"')
        return NULL;
    const char *start = ++h->at;
    for (; *h->at != quote; h->at++) {
        h->at += *h->at == '\\';
        if (!*h->at)
            return NULL;
    }
    return g_strndup(start, (size_t)(h->at++ - start));
}

static bool skip_text(header *h)
{
    g_autofree char *text = take_text(h);
    return text != NULL;
}

static bool take_shape(header *h, shape *found)
{
    *found = (shape){1, TFDSNAME_UNKNOWN};
    bool is_closed = false;
    if (!take(h, "("))
        return false;
    for (bool is_first = true; has_item(h, is_first, ")", &is_closed); is_first = false) {
        const char *end = tn_skip_digits(h->at);
        uint64_t length = tn_number(h->at, end);
        if (end == h->at || length > INT64_MAX)
            return false;
        h->at = end + (*end == 'L');
        found->first = is_first ? length : found->first;
        found->items = length && found->items ? tn_multiply(found->items, length) : 0;
        found->long_axes += length > 1;
        if (found->axes++ < TN_MAX_AXES)
            found->lengths[found->axes - 1] = length;
    }
    return is_closed;
}

/* A type such as <u2, |S5, <M8[ns] or |O. */
static uint64_t size_of_code(header *h, const char *code)
{
    h->tokens.is_big_endian = *code == '>';
    code += *code && strchr("<>|=", *code);
    h->tokens.dtype = tn_dtype_named(code);
    h->is_pickled |= *code == 'O';
    const char *end = *code && strchr("biufcmMSaUV", *code) ? tn_skip_digits(code + 1) : NULL;
    if (!end || end == code + 1 || (*end && *end != '[')) {
        h->is_unknown = true;
        return 0;
    }
    return tn_multiply(tn_number(code + 1, end), *code == 'U' ? 4 : 1);
}

static bool take_type(header *h, unsigned depth, uint64_t *size);

/* What ends a field or a subarray: a type, perhaps a shape, and the parenthesis. */
static bool take_shaped_type(header *h, unsigned depth, uint64_t *size)
{
    bool is_closed;
    shape inner = {.items = 1};
    if (!take_type(h, depth + 1, size) ||
        (has_item(h, false, ")", &is_closed) &&
         (!take_shape(h, &inner) || has_item(h, false, ")", &is_closed))))
        return false;
    *size = inner.items ? tn_multiply(*size, inner.items) : 0;
    return is_closed;
}

/* A field's name may come with a title. */
static bool skip_name(header *h)
{
    return take(h, "(") ? skip_text(h) && take(h, ",") && skip_text(h) && take(h, ")")
                        : skip_text(h);
}

/* NumPy writes the padding of a structure as fields, so the sizes add up. */
static bool take_fields(header *h, unsigned depth, uint64_t *size)
{
    bool is_closed;
    *size = 0;
    for (bool is_first = true; has_item(h, is_first, "]", &is_closed); is_first = false) {
        uint64_t field;
        if (!take(h, "(") || !skip_name(h) || !take(h, ",") || !take_shaped_type(h, depth, &field))
            return false;
        *size = tn_add(*size, field);
    }
    return is_closed;
}

static bool take_type(header *h, unsigned depth, uint64_t *size)
{
    if (depth > MOST_DEPTH) {
        h->is_unknown = true;
        return false;
    }
    bool is_list = take(h, "[");
    if (is_list || take(h, "(")) {
        bool is_taken = (is_list ? take_fields : take_shaped_type)(h, depth, size);
        h->tokens.dtype = NULL;
        *h->code = '\0';
        return is_taken;
    }
    g_autofree char *code = take_text(h);
    *size = code ? size_of_code(h, code) : 0;
    g_strlcpy(h->code, code && strlen(code) < sizeof h->code ? code : "", sizeof h->code);
    return code != NULL;
}

static bool take_dict(header *h)
{
    bool has_type = false, has_order = false, has_shape = false, is_closed = false;
    if (!take(h, "{"))
        return false;
    for (bool is_first = true; has_item(h, is_first, "}", &is_closed); is_first = false) {
        g_autofree char *key = take_text(h);
        if (!key || !take(h, ":"))
            return false;
        bool is_taken = false;
        if (tn_equal(key, "descr"))
            is_taken = has_type = take_type(h, 0, &h->item_size);
        else if (tn_equal(key, "shape"))
            is_taken = has_shape = take_shape(h, &h->shape);
        else if (tn_equal(key, "fortran_order"))
            is_taken = has_order = (h->is_fortran = take(h, "True")) || take(h, "False");
        if (!is_taken)
            return false;
    }
    return is_closed && has_type && has_order && has_shape && take(h, "") && !*h->at;
}

static bool starts(const guchar *bytes, size_t length)
{
    return length >= MARK_LENGTH && memcmp(bytes, MARK, MARK_LENGTH) == 0;
}

static tn_verdict read_header(tn_stream *stream, header *h)
{
    static const char cut[] = "the file ends inside its header";
    if (tn_starts_blank(stream))
        return tn_damage(TN_CORRUPT, 0, TN_BLANK);
    if (!tn_starts_with(stream, MARK))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    const guchar *bytes = tn_next(stream, VERSIONED);
    if (!bytes)
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut);
    unsigned version = bytes[MARK_LENGTH];
    if (version < 1 || version > 3 || bytes[MARK_LENGTH + 1])
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    size_t width = version == 1 ? 2 : 4;
    if (!(bytes = tn_next(stream, width)))
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut);
    size_t length = (size_t)tn_load(bytes, width);
    if (length > TN_WINDOW && tn_seek(stream, stream->offset + length))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (length > TN_WINDOW || !(bytes = tn_next(stream, length)))
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut);
    g_autofree char *dict = g_strndup((const char *)bytes, length);
    h->at = dict;
    bool is_parsed = strlen(dict) == length && take_dict(h);
    h->at = NULL;
    if (is_parsed)
        return tn_whole(h->shape.first);
    return h->is_unknown ? tn_damage(TN_UNVERIFIED, 0, NULL)
                         : tn_damage(TN_CORRUPT, VERSIONED + width,
                                     "its header is no dict of descr, fortran_order and shape");
}

/* Objects have no fixed size, but every pickle ends with a full stop. */
static tn_verdict judge_pickle(tn_stream *stream)
{
    uint64_t start = stream->offset;
    uint64_t size = tn_stream_length(stream);
    const guchar *last = size > start && tn_seek(stream, size - 1) ? tn_next(stream, 1) : NULL;
    return last && *last == '.' ? tn_damage(TN_UNVERIFIED, 0, NULL)
                                : tn_damage(TN_TRUNCATED, size, "the file ends inside its pickle");
}

static tn_verdict read_array(tn_stream *stream, header *h)
{
    tn_verdict verdict = read_header(stream, h);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (h->is_pickled)
        return judge_pickle(stream);
    if (h->is_unknown)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    h->tokens.start = stream->offset;
    h->tokens.count = h->shape.items;
    uint64_t end = tn_add(stream->offset, tn_multiply(h->shape.items, h->item_size));
    /* A store need not be asked for the end of a file that has the right size. */
    if (!stream->codec && end == tn_stream_length(stream))
        return verdict;
    if (!tn_seek(stream, end))
        return tn_damage(TN_TRUNCATED, tn_stream_length(stream),
                         "the file ends before its array does");
    const guchar *rest;
    size_t length = tn_peek(stream, MARK_LENGTH, &rest);
    /* np.save() may be called again on an open file. */
    if (starts(rest, length))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return length ? tn_damage(TN_CORRUPT, end, "bytes follow its array") : verdict;
}

static tn_verdict verify(tn_stream *stream)
{
    return read_array(stream, &(header){0});
}

static bool has_header(tn_stream *stream)
{
    const guchar *bytes;
    size_t length = tn_peek(stream, MARK_LENGTH, &bytes);
    return starts(bytes, length);
}

/* Tokens without a header may well be zeros. */
static tn_verdict count(tn_stream *stream)
{
    return has_header(stream) ? verify(stream) : tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_verdict find_tokens(tn_stream *stream, tn_tokens *tokens)
{
    if (!has_header(stream))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    header h = {0};
    tn_verdict verdict = read_array(stream, &h);
    if (verdict.is > TN_WHOLE)
        return verdict;
    if (verdict.is == TN_UNVERIFIED || !h.tokens.dtype)
        return tn_damage(TN_UNVERIFIED, 0, "it is not one array of integers or floats");
    if (h.is_fortran && h.shape.long_axes > 1)
        return tn_damage(TN_UNVERIFIED, 0, "it has several axes in Fortran order");
    *tokens = h.tokens;
    return verdict;
}

static const char *why_unreadable(const header *h)
{
    if (h->is_pickled)
        return "the array holds Python objects";
    if (h->is_unknown || h->shape.axes > TN_MAX_AXES)
        return "the array's type or shape is not one that can be read";
    if (!h->shape.axes)
        return "the array has no axis";
    return h->is_fortran && h->shape.long_axes > 1
               ? "the array has several axes in Fortran order; save numpy.ascontiguousarray() of it"
               : NULL;
}

/* It stays at the start, as the size of compressed content shows only at its end. */
static tn_verdict read_table(tn_stream *stream, tn_table *table)
{
    header h = {0};
    tn_verdict verdict = read_header(stream, &h);
    if (verdict.is == TN_UNVERIFIED)
        verdict.what = "the file has no header of NumPy's that can be read";
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (why_unreadable(&h))
        return tn_damage(TN_UNVERIFIED, 0, why_unreadable(&h));
    uint64_t size = h.shape.items && h.item_size ? tn_multiply(h.shape.items, h.item_size) : 0;
    table->count = h.shape.first;
    table->start = stream->offset;
    table->stride = table->count ? size / table->count : 0;
    table->end = tn_add(table->start, size);
    if (table->end == TFDSNAME_UNKNOWN ||
        (!stream->codec && table->end != tn_stream_length(stream)))
        return tn_damage(TN_CORRUPT, 0, "the file does not end where its array does");
    tn_array *array = &table->array;
    if (*h.code)
        g_strlcpy(array->dtype, h.code, sizeof array->dtype);
    else
        g_snprintf(array->dtype, sizeof array->dtype, "|V%" G_GUINT64_FORMAT, h.item_size);
    array->axes = h.shape.axes - 1;
    memcpy(array->lengths, h.shape.lengths + 1, array->axes * sizeof *array->lengths);
    return verdict;
}

const tn_container tn_npy = {
    .name = "npy",
    .shared = {.extension = "npy", .is_usual = true},
    .starts = starts,
    .verify = verify,
    .has_opaque_data = true,
    .count = count,
    .read_table = read_table,
    .find_tokens = find_tokens,
    .has_examples = true,
};
