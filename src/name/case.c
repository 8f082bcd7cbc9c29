#include "name/case.h"

#include <tfdsname/name.h>

#include "base/error.h"
#include "base/text.h"

/* g_utf8_strdown() follows the locale, so Unicode's two special lowerings are spelled out here. */
enum { DOTTED_I = 0x130, DOT_ABOVE = 0x307, SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };

static bool is_cased(gunichar c)
{
    return g_unichar_isupper(c) || g_unichar_islower(c) || g_unichar_istitle(c);
}

static bool is_case_ignorable(gunichar c)
{
    return g_unichar_ismark(c) || g_unichar_type(c) == G_UNICODE_MODIFIER_LETTER || c == '\'' ||
           c == '.' || c == ':';
}

static bool ends_word(const char *start, const char *at, const char *end)
{
    const char *after = g_utf8_next_char(at);
    while (after < end && is_case_ignorable(g_utf8_get_char(after)))
        after = g_utf8_next_char(after);
    if (after < end && is_cased(g_utf8_get_char(after)))
        return false;
    while (at > start) {
        at = g_utf8_prev_char(at);
        if (!is_case_ignorable(g_utf8_get_char(at)))
            return is_cased(g_utf8_get_char(at));
    }
    return false;
}

/* Lowers the character at `at` of the word from `start` to `end`. */
static char *write_lower(const char *start, const char *at, const char *end, char *out)
{
    if ((guchar)*at < 0x80) {
        *out = g_ascii_tolower(*at);
        return out + 1;
    }
    gunichar c = g_utf8_get_char(at);
    if (c == DOTTED_I) {
        *out++ = 'i';
        c = DOT_ABOVE;
    } else if (c == SIGMA && ends_word(start, at, end)) {
        c = FINAL_SIGMA;
    } else if (g_unichar_type(c) == G_UNICODE_LETTER_NUMBER && c >= 0x2160 && c <= 0x216f) {
        c += 0x10; /* Roman numerals have a case, but GLib lowers only letters. */
    }
    return out + g_unichar_to_utf8(g_unichar_tolower(c), out);
}

static bool is_lower_or_digit(char c)
{
    return g_ascii_islower(c) || g_ascii_isdigit(c);
}

char *tn_snake_write(const char *text, size_t length, char *out)
{
    const char *end = text + length;
    for (const char *at = text; at < end; at = g_utf8_next_char(at)) {
        if (at > text && g_ascii_isupper(*at) &&
            (is_lower_or_digit(at[-1]) || (at + 1 < end && is_lower_or_digit(at[1]))))
            *out++ = '_';
        /* A sigma takes its final form before a `_`, even one that the next round adds. */
        const char *next = g_utf8_next_char(at);
        bool breaks = next + 1 < end && g_ascii_isupper(*next) && is_lower_or_digit(next[1]);
        out = write_lower(text, at, breaks ? next : end, out);
    }
    return out;
}

static bool validate_text(const char *text, tfdsname_error **error)
{
    if (!tn_limit_length(strlen(text), "name", error))
        return false;
    const char *end = tn_skip(text, TN_PRINTABLE);
    return !*end || tn_fail_character(error, text, (size_t)(end - text), "a name");
}

char *tfdsname_name_to_snake(const char *text, tfdsname_error **error)
{
    if (!validate_text(text, error))
        return NULL;
    size_t length = strlen(text);
    char *snake = g_malloc(length * TN_SNAKE_GROWTH + 1);
    *tn_snake_write(text, length, snake) = '\0';
    return snake;
}

static void append_title(GString *out, const char *at)
{
    gunichar c = g_utf8_get_char(at);
    if (c < 0x80 || g_unichar_istitle(g_unichar_totitle(c))) {
        g_string_append_unichar(out, g_unichar_totitle(c));
        return;
    }
    /* One letter may rise to several, as in "Ss" for a sharp s. No locale changes these. */
    g_autofree char *upper = g_utf8_strup(at, g_utf8_next_char(at) - at);
    g_string_append_unichar(out, g_utf8_get_char(upper));
    for (const char *rest = g_utf8_next_char(upper); *rest; rest = g_utf8_next_char(rest))
        g_string_append_unichar(out, g_unichar_tolower(g_utf8_get_char(rest)));
}

char *tfdsname_name_to_camel(const char *text, tfdsname_error **error)
{
    if (!validate_text(text, error))
        return NULL;
    GString *camel = g_string_new(NULL);
    for (const char *piece = text; *piece;) {
        const char *end = piece + strcspn(piece, "_");
        for (const char *at = piece; at < end; at = g_utf8_next_char(at)) {
            char lower[8];
            if (at == piece)
                append_title(camel, at);
            else
                g_string_append_len(camel, lower, write_lower(piece, at, end, lower) - lower);
        }
        piece = end + (*end == '_');
    }
    return g_string_free(camel, FALSE);
}

char *tfdsname_name_prefix(const char *name, const char *split, tfdsname_error **error)
{
    const char *slash = strchr(name, '/');
    if (slash) {
        tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, name, (size_t)(slash - name),
                   "a file prefix is made from a name, not from a path");
        return NULL;
    }
    g_autofree char *snake = tfdsname_name_to_snake(name, error);
    return snake ? g_strjoin("-", snake, split, NULL) : NULL;
}
