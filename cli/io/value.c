#include "io/value.h"

#include <inttypes.h>

#include "io/terminal.h"

static void append_json_string(GString *json, const char *text, size_t length)
{
    g_string_append_c(json, '"');
    for (const char *end = text + length; text < end; text++) {
        const char *valid_end;
        g_utf8_validate_len(text, (size_t)(end - text), &valid_end);
        for (; text < valid_end; text++) {
            if (*text == '"' || *text == '\\')
                g_string_append_c(json, '\\');
            if ((guchar)*text < ' ' || *text == 0x7f)
                g_string_append_printf(json, "\\u%04x", *text);
            else if ((guchar)text[0] == 0xc2 && (guchar)text[1] < 0xa0) /* a C1 control */
                g_string_append_printf(json, "\\u%04x", (guchar) * ++text);
            else
                g_string_append_c(json, *text);
        }
        if (text == end)
            break;
        g_string_append_printf(json, "\\udc%02x", (guchar)*text);
    }
    g_string_append_c(json, '"');
}

void append_json(GString *json, value field)
{
    if (field.kind == VALUE_ABSENT)
        g_string_append(json, "null");
    else if (field.kind == VALUE_TEXT)
        append_json_string(json, field.text, field.number);
    else if (field.kind == VALUE_JSON)
        g_string_append_len(json, field.text, (gssize)field.number);
    else
        g_string_append_printf(json, "%" PRIu64, field.number);
}

char *value_readable(value field)
{
    switch (field.kind) {
    case VALUE_ABSENT:
        return g_strdup("-");
    case VALUE_NUMBER:
        return g_strdup_printf("%" PRIu64, field.number);
    case VALUE_COUNT:
        return readable_count(field.number);
    case VALUE_SIZE:
        return readable_size(field.number);
    default:
        return printable(field.text, field.number);
    }
}
