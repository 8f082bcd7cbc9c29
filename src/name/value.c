#include "name/value.h"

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

static bool is_decimal(const char *at)
{
    const char *end = tn_skip_digits(at);
    bool has_digits = end > at;
    if (*end == '.') {
        has_digits |= tn_is_digit(end[1]);
        end = tn_skip_digits(end + 1);
    }
    if (*end == 'e' || *end == 'E') {
        end += 1 + (end[1] == '+' || end[1] == '-');
        has_digits &= tn_is_digit(*end);
        end = tn_skip_digits(end);
    }
    return has_digits && !*end;
}

static bool is_float_word(const char *at)
{
    return !g_ascii_strcasecmp(at, "nan") || !g_ascii_strcasecmp(at, "inf") ||
           !g_ascii_strcasecmp(at, "infinity");
}

tfdsname_type tn_value_read(const char *text, int64_t *integer, double *real)
{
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
    if (!is_decimal(digits) && !is_float_word(digits))
        return TFDSNAME_TYPE_STRING;
    if (real)
        *real = g_ascii_strtod(plain, NULL);
    return TFDSNAME_TYPE_FLOAT;
}
