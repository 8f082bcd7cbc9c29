#include "base/text.h"

#define IS_SNAKE(c) (((c) >= 'a' && (c) <= 'z') || ((c) >= '0' && (c) <= '9') || (c) == '_')
#define IS_WORD(c) (IS_SNAKE(c) || ((c) >= 'A' && (c) <= 'Z'))
#define IS_DASHED(c) (IS_WORD(c) || (c) == '-')
#define IS_CONFIG(c) (IS_DASHED(c) || (c) == '+' || (c) == '.')
#define IS_PRINTABLE(c) ((c) >= ' ' && (c) <= '~')
#define CLASSES(c)                                                                 \
    (IS_WORD(c) * TN_WORD | IS_DASHED(c) * TN_DASHED | IS_CONFIG(c) * TN_CONFIG |  \
     (IS_PRINTABLE(c) && (c) != ',') * TN_VALUE | IS_PRINTABLE(c) * TN_PRINTABLE | \
     IS_SNAKE(c) * TN_SNAKE)
#define FOUR(c) CLASSES(c), CLASSES((c) + 1), CLASSES((c) + 2), CLASSES((c) + 3)
#define SIXTEEN(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)

const unsigned char tn_ascii_classes[256] = {
    [32] = SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96), SIXTEEN(112),
};

size_t tn_wide_character(const char *at, tn_class class)
{
    gunichar c = g_utf8_get_char_validated(at, -1);
    if (!g_unichar_validate(c) || class == TN_SNAKE)
        return 0;
    bool fits = class & (TN_VALUE | TN_PRINTABLE) ? !g_unichar_iscntrl(c) : g_unichar_isalnum(c);
    return fits ? (size_t)(g_utf8_next_char(at) - at) : 0;
}

int tn_compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool tn_is_ascii(const char *text, size_t length)
{
    guint64 all = 0;
    for (size_t i = 0; length >= sizeof all && i < length; i += sizeof all) {
        guint64 eight;
        memcpy(&eight, text + MIN(i, length - sizeof eight), sizeof eight);
        all |= eight;
    }
    for (size_t i = 0; length < sizeof all && i < length; i++)
        all |= (guchar)text[i];
    return !(all & G_GUINT64_CONSTANT(0x8080808080808080));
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

enum { TYPO_MAX = 64 };

/* Edits, where swapping two neighbours counts as one. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[TYPO_MAX + 1][TYPO_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best = cost[i - 1][j - 1] + (size_t)(a[i - 1] != b[j - 1]);
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1U);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

unsigned tn_typo_distance(const char *typed, const char *word)
{
    g_autofree char *a = g_ascii_strdown(typed, -1);
    g_autofree char *b = g_ascii_strdown(word, -1);
    size_t a_length = MIN(strlen(a), TYPO_MAX);
    size_t b_length = MIN(strlen(b), TYPO_MAX);
    size_t shared = 0;
    while (a[shared] && a[shared] == b[shared])
        shared++;
    unsigned distance = edit_distance(a, a_length, b, b_length);
    /* A long shared start covers "val" for "validation" and "imagenet_1k" for "imagenet2012". */
    bool alike = distance <= (MIN(a_length, b_length) + 1) / 3 || shared >= 6 ||
                 (shared >= 3 && shared == MIN(a_length, b_length));
    return alike ? distance : G_MAXUINT;
}

const char *tn_closest(const char *typed, const GPtrArray *words)
{
    const char *closest = NULL;
    unsigned least = G_MAXUINT;
    for (guint i = 0; i < words->len; i++) {
        unsigned distance = tn_typo_distance(typed, words->pdata[i]);
        if (distance < least) {
            least = distance;
            closest = words->pdata[i];
        }
    }
    return closest;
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
