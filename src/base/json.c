#include "base/json.h"

#include <yajl/yajl_parse.h>

#include "base/error.h"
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

    GString *waiting;   /* text that yajl has not seen yet */
    size_t since_value; /* bytes that it has seen since the last piece that gave a value */
    size_t fed;
    size_t line;
};

static void *allocate(tn_json_doc *doc, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > doc->now.room) {
        doc->now.room = MAX(size, BLOCK_SIZE);
        doc->now.free = g_malloc(doc->now.room);
        g_ptr_array_add(doc->blocks, doc->now.free);
        doc->now.blocks = doc->blocks->len;
    }
    doc->now.room -= size;
    doc->now.free += size;
    return doc->now.free - size;
}

static tn_json text_value(tn_json_doc *doc, tn_json_type type, const void *text, size_t length)
{
    char *copy = allocate(doc, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return (tn_json){type, (uint32_t)length, .text = copy};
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
    if (in->count == in->room)
        in->items = g_renew(tn_json, in->items, in->room = MAX(2 * in->room, 16));
    in->items[in->count++] = value;
    return true;
}

static int on_null(void *doc)
{
    return add(doc, (tn_json){TN_JSON_NULL, 4, .text = "null"});
}

static int on_bool(void *doc, int value)
{
    return add(doc, (tn_json){TN_JSON_BOOL, value ? 4 : 5, .text = value ? "true" : "false"});
}

static int on_number(void *doc, const char *text, size_t length)
{
    return add(doc, text_value(doc, TN_JSON_NUMBER, text, length));
}

static int on_string(void *doc, const unsigned char *text, size_t length)
{
    return add(doc, text_value(doc, TN_JSON_STRING, text, length));
}

static bool is_for_sink(const tn_json_doc *doc)
{
    if (!doc->sink || doc->sink->depth != doc->depth)
        return false;
    const open_container *top = &doc->open[0];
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
    tn_json value = {done->is_object ? TN_JSON_OBJECT : TN_JSON_LIST,
                     (uint32_t)(done->count / (1 + done->is_object)), .items = NULL};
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
        value.items = memcpy(allocate(doc, size), done->items, size);
    }
    return add(doc, value);
}

tn_json_doc *tn_json_begin(const char *name, const tn_json_sink *sink)
{
    static const yajl_callbacks callbacks = {on_null,   on_bool,   NULL,      NULL,
                                             on_number, on_string, on_object, on_string,
                                             on_close,  on_list,   on_close};
    tn_json_doc *doc = g_new0(tn_json_doc, 1);
    doc->blocks = g_ptr_array_new_with_free_func(g_free);
    doc->parser = yajl_alloc(&callbacks, NULL, doc);
    /* A description in Latin-1 must not keep a dataset from opening. */
    yajl_config(doc->parser, yajl_dont_validate_strings, 1);
    doc->name = name;
    doc->sink = sink;
    doc->waiting = g_string_new(NULL);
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
    g_string_free(doc->waiting, TRUE);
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
    yajl_status status = yajl_parse(doc->parser, (const unsigned char *)bytes, length);
    size_t used =
        status == yajl_status_ok ? length : MIN(yajl_get_bytes_consumed(doc->parser), length);
    doc->line += tn_count_byte(bytes, used - (status != yajl_status_ok && used), '\n');
    return status == yajl_status_ok ||
           (doc->cause ? tn_pass(error, &doc->cause) : fail_syntax(doc, error));
}

static bool parse_waiting(tn_json_doc *doc, tfdsname_error **error)
{
    bool parsed =
        !doc->waiting->len || parse_piece(doc, doc->waiting->str, doc->waiting->len, error);
    g_string_truncate(doc->waiting, 0);
    return parsed;
}

bool tn_json_feed(tn_json_doc *doc, const char *bytes, size_t length, tfdsname_error **error)
{
    if (!doc->fed && tn_is_lfs_pointer(bytes, length)) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is a Git LFS pointer", doc->name);
        return tn_hint(error, "run git lfs pull");
    }
    doc->fed += length;
    if (!doc->waiting->len && length >= doc->since_value)
        return parse_piece(doc, bytes, length, error);
    /* yajl scans an unfinished string again with each piece, so the pieces have to grow with it. */
    g_string_append_len(doc->waiting, bytes, (gssize)length);
    return doc->waiting->len < doc->since_value || parse_waiting(doc, error);
}

bool tn_json_end_any(tn_json_doc *doc, tfdsname_error **error)
{
    if (!parse_waiting(doc, error))
        return false;
    bool is_whole = yajl_complete_parse(doc->parser) == yajl_status_ok;
    if (doc->cause)
        return tn_pass(error, &doc->cause);
    if (!is_whole && doc->root.type != TN_JSON_OBJECT) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s %s", doc->name,
                doc->fed ? "ends in the middle of its JSON" : "is empty");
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

tn_json_doc *tn_json_parse(const char *bytes, size_t length, const char *name,
                           const tn_json_sink *sink, tfdsname_error **error)
{
    g_autofree char *converted = NULL;
    if (tn_has_utf16_mark(bytes, length)) {
        bytes = converted =
            g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (!converted) {
            tn_fail(error, TFDSNAME_ERROR_METADATA, "%s starts as UTF-16, but is not", name);
            return NULL;
        }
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

void tn_json_set(tn_json_doc *doc, tn_json *object, const char *key, const char *text)
{
    tn_json *value = find_member(object, key);
    if (!value) {
        size_t count = 2 * (size_t)object->length++;
        tn_json *items = allocate(doc, (count + 2) * sizeof *items);
        if (count)
            memcpy(items, object->items, count * sizeof *items);
        items[count] = text_value(doc, TN_JSON_STRING, key, strlen(key));
        object->items = items;
        value = &items[count + 1];
    }
    *value = text_value(doc, TN_JSON_STRING, text, strlen(text));
}
