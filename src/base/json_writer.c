#include "base/json_writer.h"

yajl_gen tn_json_writer_new(void)
{
    yajl_gen writer = yajl_gen_alloc(NULL);
    yajl_gen_config(writer, yajl_gen_beautify, 1);
    yajl_gen_config(writer, yajl_gen_indent_string, "  ");
    return writer;
}

void tn_json_write_text(yajl_gen writer, const char *text)
{
    if (text)
        yajl_gen_string(writer, (const unsigned char *)text, strlen(text));
    else
        yajl_gen_null(writer);
}

GBytes *tn_json_written(yajl_gen writer)
{
    const unsigned char *text;
    size_t length;
    yajl_gen_get_buf(writer, &text, &length);
    GBytes *bytes = g_bytes_new_take(g_strndup((const char *)text, length), length);
    yajl_gen_free(writer);
    return bytes;
}

static void write_value(yajl_gen writer, const tn_json *value)
{
    bool is_object = value->type == TN_JSON_OBJECT;
    if (value->type == TN_JSON_STRING) {
        yajl_gen_string(writer, (const unsigned char *)value->text, value->length);
    } else if (value->type < TN_JSON_STRING) {
        yajl_gen_number(writer, value->text, value->length); /* as it is, so true and null too */
    } else if (!value->length) {
        yajl_gen_number(writer, is_object ? "{}" : "[]", 2); /* yajl would take three lines */
    } else {
        (is_object ? yajl_gen_map_open : yajl_gen_array_open)(writer);
        for (size_t i = 0; i < (size_t)value->length << is_object; i++)
            write_value(writer, &value->items[i]);
        (is_object ? yajl_gen_map_close : yajl_gen_array_close)(writer);
    }
}

GBytes *tn_json_bytes(const tn_json *root)
{
    yajl_gen writer = tn_json_writer_new();
    write_value(writer, root);
    return tn_json_written(writer);
}
