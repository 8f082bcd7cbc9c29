#include "filenames/words.h"

#include "base/number.h"
#include "container/container.h"

enum { SHORTEST_HASH = 8 };

static bool is_separator(char c)
{
    return c == '-' || c == '.' || c == '_';
}

static size_t uuid_length(const char *text)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    size_t i = 0;
    while (form[i] && (form[i] == 'x' ? g_ascii_isxdigit(text[i]) : text[i] == '-'))
        i++;
    return form[i] || g_ascii_isalnum(text[i]) ? 0 : i;
}

bool tn_next_name_word(tn_word *word, const char *end)
{
    const char *start = word->start + word->length;
    while (start < end && is_separator(*start))
        start++;
    size_t length = uuid_length(start);
    *word = (tn_word){start, length, TN_RANDOM_WORD};
    if (length)
        return start < end;
    size_t digits = 0, hex = 0, of_time = 0;
    for (; start + length < end && !is_separator(start[length]); length++) {
        char c = start[length];
        digits += tn_is_digit(c);
        hex += g_ascii_isxdigit(c) != 0;
        of_time += c == 'T' || c == 'Z' || c == ':' || c == '+';
    }
    word->length = length;
    if (length && tn_is_digit(*start) && digits + of_time == length)
        word->kind = TN_NUMBER_WORD;
    else if (!digits || hex < length || length < SHORTEST_HASH)
        word->kind = TN_TEXT_WORD;
    return length;
}

const char *tn_format_ending(const char *name)
{
    const char *end = name + strlen(name);
    for (const char *dot; (dot = memrchr(name, '.', (size_t)(end - name))) &&
                          tn_is_format_extension(dot + 1, (size_t)(end - dot) - 1);)
        end = dot;
    return end;
}

static void append_number(GString *shape)
{
    if (!shape->len || shape->str[shape->len - 1] != '#')
        g_string_append_c(shape, '#');
}

void tn_append_shape(GString *shape, const char *name, const char *end)
{
    for (tn_word word = {name}; tn_next_name_word(&word, end);) {
        if (word.kind != TN_TEXT_WORD) {
            append_number(shape);
            continue;
        }
        g_string_append_c(shape, ' ');
        for (size_t i = 0; i < word.length; i++) {
            if (tn_is_digit(word.start[i]))
                append_number(shape);
            else
                g_string_append_c(shape, word.start[i]);
        }
    }
}

bool tn_has_random_word(const char *name)
{
    const char *end = name + strlen(name);
    for (tn_word word = {name}; tn_next_name_word(&word, end);) {
        if (word.kind == TN_RANDOM_WORD)
            return true;
    }
    return false;
}
