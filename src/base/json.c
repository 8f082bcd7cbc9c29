#include "base/json.h"

#include <setjmp.h>
#include <yajl/yajl_parse.h>

#include "base/error.h"
#include "base/growing.h"
#include "base/json_dialect.h"
#include "base/limits.h"
#include "base/number.h"

enum { BLOCK_SIZE = 64 * 1024 };

/* Values are cut from blocks, and freed by going back to an earlier mark. */
typedef struct {
    guint blocks;
    char *free;
    size_t room;
    size_t values;
} mark;

typedef struct {
    tn_json *items; /* appending to a GArray would take a tenth of all the time */
    size_t count;
    size_t room;
    uint32_t length; /* of a streamed container */
    size_t first;
    bool is_object;
    bool is_streamed;
    mark start;
} open_container;

struct tn_json_doc {
    tn_json root;
    GPtrArray *blocks;
    mark now;

    yajl_handle parser;
    const char *name;
    const tn_json_sink *sink;
    size_t streamed;
    open_container open[TN_MAX_JSON_DEPTH];
    int depth;
    tfdsname_error *cause;

    jmp_buf *no_memory; /* while yajl parses */

    size_t quotes;
    size_t quotes_at_oddity;
    char held[2 * TN_JSON_LOOKAHEAD]; /* the end of the last piece, if it may start an oddity */
    size_t held_length;
    const char *word;    /* that the next null stands for */
    bool has_surrogates; /* in the next string */

    tn_growing waiting; /* text that yajl has not seen yet */
    size_t since_value; /* bytes that it has seen since the last piece that gave a value */
    size_t fed;
    size_t line;
};

/* The values go first, as the error needs memory too. */
static bool run_out(tn_json_doc *doc)
{
    g_ptr_array_set_size(doc->blocks, 0);
    doc->now = (mark){0};
    return tn_fail_memory(&doc->cause, doc->name);
}

/* Gives NULL, and sets the cause, if memory runs out. */
static void *allocate(tn_json_doc *doc, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > doc->now.room) {
        doc->now.room = MAX(size, BLOCK_SIZE);
        doc->now.free = g_try_malloc(doc->now.room);
        if (!doc->now.free) {
            run_out(doc);
            return NULL;
        }
        g_ptr_array_add(doc->blocks, doc->now.free);
        doc->now.blocks = doc->blocks->len;
    }
    doc->now.room -= size;
    doc->now.free += size;
    return doc->now.free - size;
}

/* Its text is NULL if memory ran out. */
static tn_json text_value(tn_json_doc *doc, tn_json_type type, const void *text, size_t length)
{
    char *copy = allocate(doc, length + 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return (tn_json){.type = type, .length = (uint32_t)length, .text = copy};
}

/* Behind the text and its NUL come the length and the bytes of the form with surrogates. */
static tn_json surrogates_value(tn_json_doc *doc, const char *text, size_t length)
{
    char *copy = allocate(doc, 2 * length + 1 + sizeof length);
    if (!copy)
        return (tn_json){.text = NULL};
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        unsigned surrogate = tn_surrogate_at(text + at, length - at);
        bool is_byte = surrogate >= 0xdc80 && surrogate <= 0xdcff;
        copy[used++] = (char)(is_byte ? (guchar)surrogate : (guchar)text[at]);
        at += is_byte ? TN_SURROGATE_BYTES : 1;
    }
    copy[used] = '\0';
    memcpy(copy + used + 1, &length, sizeof length);
    memcpy(copy + used + 1 + sizeof length, text, length);
    return (tn_json){
        .type = TN_JSON_STRING, .has_surrogates = true, .length = (uint32_t)used, .text = copy};
}

const char *tn_json_with_surrogates(const tn_json *string, size_t *length)
{
    const char *behind = string->text + string->length + 1;
    memcpy(length, behind, sizeof *length);
    return behind + sizeof *length;
}

static bool stream_item(tn_json_doc *doc, open_container *in, const tn_json *item)
{
    const char *key = in->is_object ? in->items[0].text : NULL;
    bool taken = doc->sink->take(doc->sink->data, key, item, &doc->cause);
    in->length++;
    doc->streamed++;
    in->count = 0;
    g_ptr_array_set_size(doc->blocks, (int)in->start.blocks);
    doc->now = in->start;
    return taken;
}

static int add(tn_json_doc *doc, tn_json value)
{
    doc->since_value = 0;
    if (!doc->depth) {
        doc->root = value;
        return true;
    }
    open_container *in = &doc->open[doc->depth - 1];
    if (in->is_streamed && (!in->is_object || in->count))
        return stream_item(doc, in, &value);
    if (++doc->now.values > TN_MAX_JSON_VALUES)
        return tn_fail(&doc->cause, TFDSNAME_ERROR_LIMIT,
                       "%s is over the limit of 8 million values", doc->name);
    if (in->count == in->room) {
        tn_json *items = g_try_renew(tn_json, in->items, MAX(2 * in->room, 16));
        if (!items)
            return run_out(doc);
        in->items = items;
        in->room = MAX(2 * in->room, 16);
    }
    in->items[in->count++] = value;
    return true;
}

static int add_word(tn_json_doc *doc, tn_json_type type, const char *word)
{
    return add(doc, (tn_json){.type = type, .length = (uint32_t)strlen(word), .text = word});
}

static int on_null(void *data)
{
    tn_json_doc *doc = data;
    return doc->word ? add_word(doc, TN_JSON_NUMBER, g_steal_pointer(&doc->word))
                     : add_word(doc, TN_JSON_NULL, "null");
}

static int on_bool(void *doc, int value)
{
    return add_word(doc, TN_JSON_BOOL, value ? "true" : "false");
}

static int on_number(void *doc, const char *text, size_t length)
{
    tn_json value = text_value(doc, TN_JSON_NUMBER, text, length);
    return value.text && add(doc, value);
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
    tn_json_doc *doc = data;
    tn_json value = doc->has_surrogates ? surrogates_value(doc, (const char *)text, length)
                                        : text_value(doc, TN_JSON_STRING, text, length);
    doc->has_surrogates = false;
    return value.text && add(doc, value);
}

static bool is_for_sink(const tn_json_doc *doc)
{
    const open_container *top = &doc->open[0];
    if (doc->sink && doc->sink->also && doc->depth == 1 && top->is_object &&
        tn_equal(doc->sink->also, top->items[top->count - 1].text))
        return true;
    if (!doc->sink || doc->sink->depth != doc->depth)
        return false;
    if (doc->sink->below &&
        !(top->is_object && tn_equal(doc->sink->below, top->items[top->count - 1].text)))
        return false;
    const open_container *in = doc->depth ? &doc->open[doc->depth - 1] : NULL;
    return !doc->sink->keys ||
           (in && in->is_object && g_strv_contains(doc->sink->keys, in->items[in->count - 1].text));
}

static int open_one(tn_json_doc *doc, bool is_object)
{
    if (doc->depth == TN_MAX_JSON_DEPTH)
        return tn_fail(&doc->cause, TFDSNAME_ERROR_LIMIT, "%s is nested past the limit of %d",
                       doc->name, TN_MAX_JSON_DEPTH);
    open_container *new = &doc->open[doc->depth];
    *new = (open_container){new->items,    0,         new->room,        0,
                            doc->streamed, is_object, is_for_sink(doc), doc->now};
    doc->depth++;
    return true;
}

static int on_object(void *doc)
{
    return open_one(doc, true);
}

static int on_list(void *doc)
{
    return open_one(doc, false);
}

static int on_close(void *data)
{
    tn_json_doc *doc = data;
    open_container *done = &doc->open[--doc->depth];
    tn_json value = {.type = done->is_object ? TN_JSON_OBJECT : TN_JSON_LIST,
                     .length = (uint32_t)(done->count / (1 + done->is_object))};
    size_t size = done->count * sizeof(tn_json);
    if (done->is_streamed) {
        value.length = done->length;
        value.first = done->first;
    } else if (size > BLOCK_SIZE) {
        value.items = g_realloc(g_steal_pointer(&done->items), size);
        done->room = 0;
        g_ptr_array_add(doc->blocks, value.items);
        doc->now.blocks = doc->blocks->len;
    } else if (size) {
        if (!(value.items = allocate(doc, size)))
            return false;
        memcpy(value.items, done->items, size);
    }
    return add(doc, value);
}

/* yajl's buffers grow with a token, and it would write through NULL. A jump out of it leaves the
 * old buffer in place, for yajl_free(). */
static void *resize_for_yajl(void *data, void *bytes, size_t size)
{
    tn_json_doc *doc = data;
    if (!doc->no_memory)
        return g_realloc(bytes, size);
    void *resized = g_try_realloc(bytes, size);
    if (!resized)
        longjmp(*doc->no_memory, 1);
    return resized;
}

static void *allocate_for_yajl(void *doc, size_t size)
{
    return resize_for_yajl(doc, NULL, size);
}

static void free_for_yajl(void *doc, void *bytes)
{
    (void)doc;
    g_free(bytes);
}

/* NULL ends the text. */
static bool run_yajl(tn_json_doc *doc, const char *bytes, size_t length)
{
    jmp_buf no_memory;
    if (setjmp(no_memory)) {
        doc->no_memory = NULL;
        return run_out(doc);
    }
    doc->no_memory = &no_memory;
    yajl_status status = bytes ? yajl_parse(doc->parser, (const unsigned char *)bytes, length)
                               : yajl_complete_parse(doc->parser);
    doc->no_memory = NULL;
    return status == yajl_status_ok;
}

tn_json_doc *tn_json_begin(const char *name, const tn_json_sink *sink)
{
    static const yajl_callbacks callbacks = {on_null,   on_bool,   NULL,      NULL,
                                             on_number, on_string, on_object, on_string,
                                             on_close,  on_list,   on_close};
    tn_json_doc *doc = g_new0(tn_json_doc, 1);
    doc->blocks = g_ptr_array_new_with_free_func(g_free);
    yajl_alloc_funcs memory = {
        .malloc = allocate_for_yajl, .realloc = resize_for_yajl, .free = free_for_yajl, .ctx = doc};
    doc->parser = yajl_alloc(&callbacks, &memory, doc);
    /* A description in Latin-1 must not keep a dataset from opening. */
    yajl_config(doc->parser, yajl_dont_validate_strings, 1);
    doc->name = name;
    doc->sink = sink;
    doc->line = 1;
    return doc;
}

void tn_json_free(tn_json_doc *doc)
{
    if (!doc)
        return;
    for (size_t i = 0; i < TN_MAX_JSON_DEPTH; i++)
        g_free(doc->open[i].items);
    yajl_free(doc->parser);
    g_ptr_array_unref(doc->blocks);
    g_free(doc->waiting.bytes);
    tfdsname_error_free(doc->cause);
    g_free(doc);
}

static bool fail_syntax(const tn_json_doc *doc, tfdsname_error **error)
{
    unsigned char *reason = yajl_get_error(doc->parser, 0, NULL, 0);
    const char *colon = strstr((char *)reason, ": ");
    g_autofree char *words = g_strdup(colon ? colon + 2 : (char *)reason);
    yajl_free_error(doc->parser, reason);
    words[strcspn(words, ".\n")] = '\0';
    return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is not valid JSON at line %zu: %s",
                   doc->name, doc->line, words);
}

static bool parse_piece(tn_json_doc *doc, const char *bytes, size_t length, tfdsname_error **error)
{
    doc->since_value += length;
    bool parsed = run_yajl(doc, bytes, length);
    size_t used = parsed ? length : MIN(yajl_get_bytes_consumed(doc->parser), length);
    doc->line += tn_count_byte(bytes, used - (!parsed && used), '\n');
    return parsed || (doc->cause ? tn_pass(error, &doc->cause) : fail_syntax(doc, error));
}

static bool parse_waiting(tn_json_doc *doc, tfdsname_error **error)
{
    size_t length = doc->waiting.length;
    doc->waiting.length = 0;
    return !length || parse_piece(doc, doc->waiting.bytes, length, error);
}

static bool feed_plain(tn_json_doc *doc, const char *bytes, size_t length, tfdsname_error **error)
{
    if (!doc->waiting.length && length >= doc->since_value)
        return parse_piece(doc, bytes, length, error);
    /* yajl scans an unfinished string again with each piece, so the pieces have to grow with it. */
    if (!tn_append(&doc->waiting, bytes, length))
        return run_out(doc) || tn_pass(error, &doc->cause);
    return doc->waiting.length < doc->since_value || parse_waiting(doc, error);
}

/* yajl gets a stand-in. It has to catch up first, so that the note reaches the right callback. */
static bool feed_oddity(tn_json_doc *doc, const tn_json_oddity *oddity, tfdsname_error **error)
{
    bool is_same_string = !oddity->word && doc->quotes == doc->quotes_at_oddity;
    doc->quotes_at_oddity = doc->quotes;
    if (!is_same_string && !parse_waiting(doc, error))
        return false;
    if (oddity->word) {
        doc->word = oddity->word;
        const char *text = doc->sink && doc->sink->is_strict ? oddity->word : " null ";
        return parse_piece(doc, text, strlen(text), error);
    }
    char encoded[TN_SURROGATE_BYTES];
    tn_put_surrogate(encoded, oddity->surrogate);
    doc->has_surrogates = true;
    return feed_plain(doc, encoded, sizeof encoded, error);
}

/* Sets `used`, which leaves out an end that is too short to tell what it is. */
static bool feed_some(tn_json_doc *doc, const char *bytes, size_t length, bool is_last,
                      size_t *used, tfdsname_error **error)
{
    tn_json_oddity oddity;
    for (*used = 0;; *used += oddity.length) {
        size_t plain =
            tn_json_find_oddity(bytes + *used, length - *used, is_last, &doc->quotes, &oddity);
        if (plain && !feed_plain(doc, bytes + *used, plain, error))
            return false;
        *used += plain;
        if (!oddity.length)
            return true;
        if (!feed_oddity(doc, &oddity, error))
            return false;
    }
}

static void hold(tn_json_doc *doc, const char *bytes, size_t length)
{
    memmove(doc->held, bytes, length);
    doc->held_length = length;
}

bool tn_json_feed(tn_json_doc *doc, const char *bytes, size_t length, tfdsname_error **error)
{
    if (!doc->fed && tn_is_lfs_pointer(bytes, length)) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is a Git LFS pointer", doc->name);
        tn_because(error, TN_NOT_ALL_THERE);
        return tn_hint(error, "run git lfs pull");
    }
    doc->fed += length;
    size_t start = 0;
    size_t used;
    if (doc->held_length) {
        size_t lent = MIN(length, TN_JSON_LOOKAHEAD);
        memcpy(doc->held + doc->held_length, bytes, lent);
        if (!feed_some(doc, doc->held, doc->held_length + lent, false, &used, error))
            return false;
        if (used < doc->held_length) {
            hold(doc, doc->held + used, doc->held_length + lent - used);
            return true;
        }
        start = used - doc->held_length;
    }
    if (!feed_some(doc, bytes + start, length - start, false, &used, error))
        return false;
    hold(doc, bytes + start + used, length - start - used);
    return true;
}

bool tn_json_end_any(tn_json_doc *doc, tfdsname_error **error)
{
    if (!feed_some(doc, doc->held, doc->held_length, true, &(size_t){0}, error) ||
        !parse_waiting(doc, error))
        return false;
    bool is_whole = run_yajl(doc, NULL, 0);
    if (doc->cause)
        return tn_pass(error, &doc->cause);
    if (!is_whole && doc->root.type != TN_JSON_OBJECT) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s %s", doc->name,
                doc->fed ? "ends in the middle of its JSON" : "is empty");
        tn_because(error, TN_NOT_ALL_THERE);
        return tn_hint(error, "copy it again");
    }
    return is_whole || fail_syntax(doc, error);
}

bool tn_json_end(tn_json_doc *doc, tfdsname_error **error)
{
    if (!tn_json_end_any(doc, error))
        return false;
    return doc->root.type == TN_JSON_OBJECT ||
           tn_fail(error, TFDSNAME_ERROR_METADATA,
                   "%s is not valid JSON at line 1: expected one object", doc->name);
}

tn_json *tn_json_root(tn_json_doc *doc)
{
    return &doc->root;
}

size_t tn_utf8_mark(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool tn_has_utf16_mark(const char *bytes, size_t length)
{
    return length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

/* g_convert() would abort where memory runs out. */
static char *from_utf16(const char *bytes, size_t *length, const char *name, tfdsname_error **error)
{
    size_t room = *length / 2 * 3;
    g_autofree char *converted = g_try_malloc(room);
    if (!converted) {
        tn_fail_memory(error, name);
        return NULL;
    }
    char *end = converted;
    GIConv converter = g_iconv_open("UTF-8", "UTF-16");
    bool is_open = (intptr_t)converter != -1;
    bool is_done = is_open && g_iconv(converter, (char **)&bytes, length, &end, &room) != (gsize)-1;
    if (is_open)
        g_iconv_close(converter);
    *length = (size_t)(end - converted);
    if (!is_done)
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s starts as UTF-16, but is not", name);
    return is_done ? g_steal_pointer(&converted) : NULL;
}

tn_json_doc *tn_json_parse(const char *bytes, size_t length, const char *name,
                           const tn_json_sink *sink, tfdsname_error **error)
{
    g_autofree char *converted = NULL;
    if (tn_has_utf16_mark(bytes, length)) {
        converted = from_utf16(bytes, &length, name, error);
        if (!converted)
            return NULL;
        bytes = converted;
    }
    size_t skip = tn_utf8_mark(bytes, length);
    g_autoptr(tn_json_doc) doc = tn_json_begin(name, sink);
    return tn_json_feed(doc, bytes + skip, length - skip, error) && tn_json_end(doc, error)
               ? g_steal_pointer(&doc)
               : NULL;
}

/* Of two members with one key the last counts, as in Python. */
static tn_json *find_member(const tn_json *object, const char *key)
{
    size_t length = strlen(key);
    for (size_t i = tn_json_is(object, TN_JSON_OBJECT) ? object->length : 0; i-- > 0;) {
        if (object->items[2 * i].length == length &&
            memcmp(object->items[2 * i].text, key, length) == 0)
            return &object->items[2 * i + 1];
    }
    return NULL;
}

tn_json *tn_json_get(const tn_json *object, const char *key)
{
    tn_json *value = find_member(object, key);
    return tn_json_is(value, TN_JSON_NULL) ? NULL : value;
}

const char *tn_json_text(const tn_json *value)
{
    return tn_json_is(value, TN_JSON_STRING) && strlen(value->text) == value->length ? value->text
                                                                                     : NULL;
}

bool tn_json_count(const tn_json *value, uint64_t *count)
{
    if (!tn_json_is(value, TN_JSON_STRING) && !tn_json_is(value, TN_JSON_NUMBER))
        return false;
    const char *end = value->text;
    for (*count = 0; tn_is_digit(*end) && *count <= INT64_MAX / 10; end++)
        *count = *count * 10 + (uint64_t)(*end - '0');
    if (value->length && end == value->text + value->length)
        return *count <= INT64_MAX;
    double real = value->type == TN_JSON_NUMBER ? g_ascii_strtod(value->text, NULL) : -1;
    bool is_exact = real >= 0 && real < 0x1p53 && real == (double)(uint64_t)real;
    *count = is_exact ? (uint64_t)real : 0;
    return is_exact;
}

bool tn_json_fail(const char *what, const char *wanted, const tn_json *value,
                  tfdsname_error **error)
{
    const char *quote = tn_json_is(value, TN_JSON_STRING) ? "\"" : "";
    const char *shown = !value                          ? "absent"
                        : value->type == TN_JSON_LIST   ? "a list"
                        : value->type == TN_JSON_OBJECT ? "an object"
                                                        : value->text;
    return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s must be %s, not %s%.60s%s", what, wanted,
                   quote, shown, quote);
}

bool tn_json_set(tn_json_doc *doc, tn_json *object, const char *key, const char *text,
                 tfdsname_error **error)
{
    tn_json string = text_value(doc, TN_JSON_STRING, text, strlen(text));
    if (!string.text)
        return tn_pass(error, &doc->cause);
    tn_json *value = find_member(object, key);
    if (!value) {
        size_t count = 2 * (size_t)object->length;
        tn_json name = text_value(doc, TN_JSON_STRING, key, strlen(key));
        tn_json *items = name.text ? allocate(doc, (count + 2) * sizeof *items) : NULL;
        if (!items)
            return tn_pass(error, &doc->cause);
        if (count)
            memcpy(items, object->items, count * sizeof *items);
        items[count] = name;
        object->items = items;
        object->length++;
        value = &items[count + 1];
    }
    *value = string;
    return true;
}
