/* A kwarg's value, typed as Python's int() and float() would. */
#include <tfdsname/reference.h>

#include "base/number.h"

/* Python reads any script's digits, trims any spaces, and allows `_` between two digits. */
static char *plain_number(const char *text, char *plain)
{
    char *out = plain;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = (guchar)*at < 0x80 ? (guchar)*at : g_utf8_get_char(at);
        if (c == '_' && out > plain && tn_is_digit(out[-1]) &&
            g_unichar_isdigit(g_utf8_get_char(at + 1)))
            continue;
        if (c < 0x80)
            *out++ = (char)c;
        else if (g_unichar_isdigit(c))
            *out++ = (char)('0' + g_unichar_digit_value(c));
        else
            *out++ = g_unichar_isspace(c) ? ' ' : '?';
    }
    while (out > plain && out[-1] == ' ')
        out--;
    *out = '\0';
    while (*plain == ' ')
        plain++;
    return plain;
}

tfdsname_type tfdsname_reference_kwarg_value(const tfdsname_reference *reference, size_t i,
                                             int64_t *integer, double *real)
{
    const char *text = tfdsname_reference_kwarg_text(reference, i);
    if (!text)
        return TFDSNAME_TYPE_STRING;
    if (tn_equal(text, "True") || tn_equal(text, "False")) {
        if (integer)
            *integer = *text == 'T';
        return TFDSNAME_TYPE_BOOL;
    }
    char scratch[TFDSNAME_TEXT_MAX + 1];
    const char *plain = plain_number(text, scratch);
    bool negative = *plain == '-';
    const char *digits = plain + (negative || *plain == '+');
    const char *end = tn_skip_digits(digits);
    if (end > digits && !*end) {
        uint64_t size = tn_number(digits, end);
        if (size > (uint64_t)INT64_MAX + negative)
            return TFDSNAME_TYPE_BIG_INT;
        if (integer)
            *integer = negative && size ? -(int64_t)(size - 1) - 1 : (int64_t)size;
        return TFDSNAME_TYPE_INT;
    }
    /* strtod() reads what float() does, and also hexadecimal and nan(...). */
    char *rest;
    double number = g_ascii_strtod(plain, &rest);
    if (rest == plain || *rest || strpbrk(plain, "xX("))
        return TFDSNAME_TYPE_STRING;
    if (real)
        *real = number;
    return TFDSNAME_TYPE_FLOAT;
}
