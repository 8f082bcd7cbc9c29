#include "base/json_dialect.h"

#include <glib.h>
#include <string.h>

enum { BLOCK = 128 };

/* Passes over a block in which no oddity can start. Without branches, the loop is vectorized. */
static bool pass_block(const char *text, size_t *quotes)
{
    guchar escapes = 0;
    guchar nans = 0;
    guchar infinities = 0;
    guchar count = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        escapes = (guchar)(escapes + (text[i] == '\\'));
        nans = (guchar)(nans + (text[i] == 'N'));
        infinities = (guchar)(infinities + (text[i] == 'I'));
        count = (guchar)(count + (text[i] == '"'));
    }
    /* A last minus may belong to an Infinity in the next block. */
    if (escapes || nans || infinities || text[BLOCK - 1] == '-')
        return false;
    *quotes += count;
    return true;
}

/* The code of a \uXXXX, or 0. */
static unsigned escape_at(const char *text, size_t length)
{
    if (length < 6 || text[0] != '\\' || text[1] != 'u')
        return 0;
    unsigned code = 0;
    for (size_t i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return 0;
        code = code << 4 | (unsigned)g_ascii_xdigit_value(text[i]);
    }
    return code;
}

/* Both return the bytes to pass over if there is no oddity. */
static size_t examine_escape(const char *text, size_t length, tn_json_oddity *oddity)
{
    unsigned code = escape_at(text, length);
    if ((code & 0xfc00) == 0xd800 && (escape_at(text + 6, length - 6) & 0xfc00) == 0xdc00)
        return 12;
    if ((code & 0xf800) == 0xd800)
        *oddity = (tn_json_oddity){.length = 6, .surrogate = code};
    return MIN(length, 2);
}

static size_t examine_word(const char *text, size_t length, tn_json_oddity *oddity)
{
    const char *word = *text == 'N' ? "NaN" : *text == 'I' ? "Infinity" : "-Infinity";
    if (length >= strlen(word) && memcmp(text, word, strlen(word)) == 0)
        *oddity = (tn_json_oddity){.length = strlen(word), .word = word};
    return 1;
}

size_t tn_json_find_oddity(const char *text, size_t length, bool is_last, size_t *quotes,
                           tn_json_oddity *oddity)
{
    *oddity = (tn_json_oddity){0};
    for (size_t at = 0; at < length;) {
        while (length - at >= BLOCK && pass_block(text + at, quotes))
            at += BLOCK;
        for (size_t end = MIN(at + BLOCK, length); at < end;) {
            char c = text[at];
            bool in_string = *quotes % 2;
            if (in_string ? c != '\\' : c != 'N' && c != 'I' && c != '-') {
                *quotes += c == '"';
                at++;
                continue;
            }
            if (!is_last && length - at < TN_JSON_LOOKAHEAD)
                return at;
            size_t plain =
                (in_string ? examine_escape : examine_word)(text + at, length - at, oddity);
            if (oddity->length)
                return at;
            at += plain;
        }
    }
    return length;
}

void tn_put_surrogate(char *to, unsigned surrogate)
{
    to[0] = (char)0xed;
    to[1] = (char)(0x80 | (surrogate >> 6 & 0x3f));
    to[2] = (char)(0x80 | (surrogate & 0x3f));
}

unsigned tn_surrogate_at(const char *text, size_t length)
{
    const guchar *bytes = (const guchar *)text;
    bool is_one = length >= TN_SURROGATE_BYTES && bytes[0] == 0xed && (bytes[1] & 0xe0) == 0xa0 &&
                  (bytes[2] & 0xc0) == 0x80;
    return is_one ? 0xd000 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU) : 0;
}
