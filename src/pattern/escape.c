#include "pattern/escape.h"

#include "base/number.h"
#include "pattern/pattern.h"

/* `end` is where the text stops, and anything may follow it. */
static bool is_special(const char *at, const char *end, const GString *out, bool in_braces)
{
    if (*at == '@') {
        const char *after = at + 1;
        while (after < end && tn_is_digit(*after))
            after++;
        return (after == end || (after > at + 1 && *after == '.')) &&
               !memchr(at, '/', (size_t)(end - at));
    }
    if (*at == ':')
        return (out->len && out->str[out->len - 1] == ':') || at + 1 == end;
    if (*at == '_')
        return end - at >= 4 && memcmp(at, "_OP_", 4) == 0;
    if (*at == '*' || *at == '?' || *at == '[')
        return !tn_is_opaque(out->str);
    return *at == '\\' || *at == '{' || *at == '}' || (*at == ',' && in_braces);
}

void tn_escape_pattern(GString *out, const char *text, size_t length, bool in_braces)
{
    for (const char *at = text, *end = text + length; at < end; at++) {
        if (is_special(at, end, out, in_braces))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}
