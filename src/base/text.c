#include "base/text.h"

#define IS_LETTER(c) (((c) >= 'a' && (c) <= 'z') || ((c) >= 'A' && (c) <= 'Z'))
#define IS_WORD(c) (IS_LETTER(c) || ((c) >= '0' && (c) <= '9') || (c) == '_')
#define IS_DASHED(c) (IS_WORD(c) || (c) == '-')
#define IS_CONFIG(c) (IS_DASHED(c) || (c) == '+' || (c) == '.')
#define IS_PRINTABLE(c) ((c) >= ' ' && (c) <= '~')
#define CLASSES(c)                                                                \
    (IS_WORD(c) * TN_WORD | IS_DASHED(c) * TN_DASHED | IS_CONFIG(c) * TN_CONFIG | \
     (IS_PRINTABLE(c) && (c) != ',') * TN_VALUE | IS_PRINTABLE(c) * TN_PRINTABLE)
#define FOUR(c) CLASSES(c), CLASSES((c) + 1), CLASSES((c) + 2), CLASSES((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)

const unsigned char tn_ascii_classes[256] = {
    [32] = SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112),
};

size_t tn_wide_character(const char *at, tn_class class)
{
    gunichar c = g_utf8_get_char_validated(at, -1);
    if (!g_unichar_validate(c))
        return 0;
    bool fits = class & (TN_VALUE | TN_PRINTABLE) ? !g_unichar_iscntrl(c) : g_unichar_isalnum(c);
    return fits ? (size_t)(g_utf8_next_char(at) - at) : 0;
}

int tn_compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int tn_compare_numbered(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

size_t tn_count_byte(const char *bytes, size_t length, char byte)
{
    size_t count = 0;
    for (const char *end = bytes + length; (bytes = memchr(bytes, byte, (size_t)(end - bytes)));
         bytes++)
        count++;
    return count;
}

bool tn_is_lfs_pointer(const char *start, size_t length)
{
    static const char line[] = "version https://git-lfs";
    return length >= strlen(line) && memcmp(start, line, strlen(line)) == 0;
}

char *tn_escape(const char *text)
{
    GString *out = g_string_new(NULL);
    while (*text) {
        const char *end = tn_skip(text, TN_PRINTABLE);
        g_string_append_len(out, text, end - text);
        if (*end)
            g_string_append_printf(out, "\\x%02x", (guchar)*end++);
        text = end;
    }
    return g_string_free(out, FALSE);
}

char *tn_quote(const char *text)
{
    const char *at = tn_skip(text, TN_CONFIG);
    while (*at && strchr("/:=,@%", *at))
        at = tn_skip(at + 1, TN_CONFIG);
    return *text && !*at ? g_strdup(text) : g_shell_quote(text);
}

char *tn_join_some(const GPtrArray *words, unsigned most)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(words->len, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)words->pdata[i]);
    if (words->len > most)
        g_string_append_printf(out, " and %u more", words->len - most);
    return g_string_free(out, FALSE);
}
