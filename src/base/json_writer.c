#include "base/json_writer.h"

#include <inttypes.h>
#include <yajl/yajl_gen.h>

#include "base/error.h"
#include "base/growing.h"
#include "base/json_dialect.h"
#include "base/limits.h"

struct tn_json_writer {
    yajl_gen generator;
    tn_growing text; /* yajl's own buffer can't fail */
    bool is_out_of_memory;
};

static void append(void *data, const char *text, size_t length)
{
    tn_json_writer *writer = data;
    writer->is_out_of_memory = writer->is_out_of_memory || !tn_append(&writer->text, text, length);
}

static yajl_gen new_generator(void)
{
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_config(generator, yajl_gen_beautify, 1);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    return generator;
}

tn_json_writer *tn_json_writer_new(void)
{
    tn_json_writer *writer = g_new0(tn_json_writer, 1);
    writer->generator = new_generator();
    yajl_gen_config(writer->generator, yajl_gen_print_callback, append, writer);
    return writer;
}

void tn_json_open_object(tn_json_writer *writer)
{
    yajl_gen_map_open(writer->generator);
}

void tn_json_close_object(tn_json_writer *writer)
{
    yajl_gen_map_close(writer->generator);
}

void tn_json_open_list(tn_json_writer *writer)
{
    yajl_gen_array_open(writer->generator);
}

void tn_json_close_list(tn_json_writer *writer)
{
    yajl_gen_array_close(writer->generator);
}

void tn_json_write_key(tn_json_writer *writer, const char *key)
{
    yajl_gen_string(writer->generator, (const unsigned char *)key, strlen(key));
}

void tn_json_write_text(tn_json_writer *writer, const char *text)
{
    if (text)
        yajl_gen_string(writer->generator, (const unsigned char *)text, strlen(text));
    else
        yajl_gen_null(writer->generator);
}

void tn_json_write_count(tn_json_writer *writer, uint64_t count)
{
    char digits[sizeof "18446744073709551615"];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    yajl_gen_number(writer->generator, digits, (size_t)length);
}

void tn_json_write_bool(tn_json_writer *writer, bool value)
{
    yajl_gen_bool(writer->generator, value);
}

void tn_json_write_base64(tn_json_writer *writer, GBytes *bytes)
{
    if (!bytes) {
        yajl_gen_null(writer->generator);
        return;
    }
    size_t size;
    const guchar *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = g_try_malloc((size / 3 + 2) * 4 + 1);
    writer->is_out_of_memory |= !text;
    if (!text)
        return;
    int state = 0;
    int saved = 0;
    size_t length = size ? g_base64_encode_step(data, size, FALSE, text, &state, &saved) : 0;
    length += g_base64_encode_close(FALSE, text + length, &state, &saved);
    yajl_gen_string(writer->generator, (const unsigned char *)text, length);
}

GBytes *tn_json_try_written(tn_json_writer *writer)
{
    append(writer, "", 1);
    GBytes *bytes = NULL;
    if (writer->is_out_of_memory)
        g_free(writer->text.bytes);
    else
        bytes = g_bytes_new_take(writer->text.bytes, writer->text.length - 1);
    yajl_gen_free(writer->generator);
    g_free(writer);
    return bytes;
}

GBytes *tn_json_written(tn_json_writer *writer)
{
    GBytes *bytes = tn_json_try_written(writer);
    if (!bytes)
        g_error("out of memory while writing JSON");
    return bytes;
}

/* A tree's text. Indentation can make it many times the size of the file that it came from. */
typedef struct {
    tn_growing text;
    bool escapes_surrogates;
    bool is_too_long;
    bool is_out_of_memory;
} output;

static void put(output *out, const char *text, size_t length)
{
    out->is_too_long |= out->text.length + length > TN_MAX_JSON;
    if (!out->is_too_long && !out->is_out_of_memory)
        out->is_out_of_memory = !tn_append(&out->text, text, length);
}

/* yajl cuts a string only at ASCII characters, so never inside a surrogate. */
static void print(void *data, const char *text, size_t length)
{
    output *out = data;
    size_t start = 0;
    for (size_t at = 0; out->escapes_surrogates && at < length; at++) {
        unsigned surrogate = tn_surrogate_at(text + at, length - at);
        if (!surrogate)
            continue;
        char escape[sizeof "\\ud800"];
        put(out, text + start, at - start);
        put(out, escape, (size_t)g_snprintf(escape, sizeof escape, "\\u%04x", surrogate));
        start = at + TN_SURROGATE_BYTES;
    }
    put(out, text + start, length - start);
}

static void write_value(yajl_gen writer, output *out, const tn_json *value)
{
    bool is_object = value->type == TN_JSON_OBJECT;
    if (value->type == TN_JSON_STRING) {
        size_t length = value->length;
        const char *text =
            value->has_surrogates ? tn_json_with_surrogates(value, &length) : value->text;
        out->escapes_surrogates = value->has_surrogates;
        yajl_gen_string(writer, (const unsigned char *)text, length);
    } else if (value->type < TN_JSON_STRING) {
        yajl_gen_number(writer, value->text, value->length); /* as it is, so true and null too */
    } else if (!value->length) {
        yajl_gen_number(writer, is_object ? "{}" : "[]", 2); /* yajl would take three lines */
    } else {
        (is_object ? yajl_gen_map_open : yajl_gen_array_open)(writer);
        for (size_t i = 0; i < (size_t)value->length << is_object && !out->is_too_long; i++)
            write_value(writer, out, &value->items[i]);
        (is_object ? yajl_gen_map_close : yajl_gen_array_close)(writer);
    }
}

GBytes *tn_json_bytes(const tn_json *root, const char *name, tfdsname_error **error)
{
    output out = {0};
    yajl_gen writer = new_generator();
    yajl_gen_config(writer, yajl_gen_print_callback, print, &out);
    write_value(writer, &out, root);
    yajl_gen_free(writer);
    if (!out.is_too_long && !out.is_out_of_memory)
        return g_bytes_new_take(out.text.bytes, out.text.length);
    g_free(out.text.bytes);
    if (out.is_out_of_memory)
        tn_fail_memory(error, name);
    else
        tn_fail(error, TFDSNAME_ERROR_LIMIT, "the new %s would be over the limit of %zu MiB", name,
                TN_MAX_JSON / TN_MIB);
    return NULL;
}
