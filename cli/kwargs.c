#include "kwargs.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* As Python's repr(): the fewest digits that read back the same, and always a point or exponent. */
static void append_float(GString *json, double real)
{
    char text[32];
    int decimals = 0;
    while (snprintf(text, sizeof text, "%.*e", decimals, real) > 0 && strtod(text, NULL) != real)
        decimals++;
    long exponent = strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        g_string_append(json, text);
    else
        g_string_append_printf(json, "%.*f", (int)MAX(decimals - exponent, 1), real);
}

/* The length of a short number that append_float() or "%d" would give back as it is; else 0. */
static size_t canonical_length(const char *text)
{
    const char *at = text;
    while (g_ascii_isdigit(*at))
        at++;
    if (at == text || (*text == '0' && at > text + 1))
        return 0;
    if (*at == '.') {
        const char *fraction = ++at;
        while (g_ascii_isdigit(*at))
            at++;
        bool is_tiny = *text == '0' && at - fraction > 4 && memcmp(fraction, "0000", 4) == 0;
        if (at == fraction || (at[-1] == '0' && at > fraction + 1) || is_tiny)
            return 0;
    }
    return !*at && at - text <= DBL_DIG ? (size_t)(at - text) : 0;
}

static value typed_value(const tfdsname_reference *reference, size_t i, GString *scratch)
{
    const char *text = tfdsname_reference_kwarg_text(reference, i);
    size_t length = canonical_length(text);
    if (length)
        return (value){VALUE_JSON, text, length};

    int64_t integer = 0;
    double real = 0;
    tfdsname_type type = tfdsname_reference_kwarg_value(reference, i, &integer, &real);
    if (type == TFDSNAME_TYPE_BOOL)
        g_string_assign(scratch, integer ? "true" : "false");
    else if (type == TFDSNAME_TYPE_INT)
        g_string_printf(scratch, "%" PRId64, integer);
    else if (type == TFDSNAME_TYPE_FLOAT && isfinite(real))
        append_float(g_string_truncate(scratch, 0), real);
    else
        return text_value(text);
    return json_value(scratch);
}

value kwargs_value(const tfdsname_reference *reference, const char *key, GString *scratch)
{
    size_t count = tfdsname_reference_kwarg_count(reference);
    if (key) {
        for (size_t i = 0; i < count; i++) {
            if (strcmp(key, tfdsname_reference_kwarg_key(reference, i)) == 0)
                return typed_value(reference, i, scratch);
        }
        return text_value(NULL);
    }
    g_autoptr(GString) one = g_string_new(NULL);
    g_string_assign(scratch, "{");
    for (size_t i = 0; i < count; i++) {
        g_string_append(scratch, i ? "," : "");
        append_json(scratch, text_value(tfdsname_reference_kwarg_key(reference, i)));
        g_string_append_c(scratch, ':');
        append_json(scratch, typed_value(reference, i, one));
    }
    return json_value(g_string_append_c(scratch, '}'));
}
