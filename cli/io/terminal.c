#include "io/terminal.h"

#include <glib.h>
#include <inttypes.h>
#include <tfdsname/error.h>
#include <unistd.h>

const char *colour(int fd, style which)
{
    static const char *const sequences[] = {"\033[0m", "\033[1m", "\033[1;31m", "\033[1;33m",
                                            "\033[36m"};
    const char *refused = g_getenv("NO_COLOR");
    bool wanted = !(refused && *refused) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 && isatty(fd);
    return wanted ? sequences[which] : "";
}

char *printable(const char *text, size_t length)
{
    /* An error's message is escaped the way that all of ours are. */
    g_autofree char *part = g_strndup(text, length);
    tfdsname_error *carrier = tfdsname_error_new(TFDSNAME_ERROR_SYNTAX, part, NULL);
    char *safe = g_strdup(tfdsname_error_message(carrier));
    tfdsname_error_free(carrier);
    return safe;
}

size_t display_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

char *readable_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *readable_size(uint64_t bytes)
{
    if (bytes < 1024)
        return g_strdup_printf("%" PRIu64 " B", bytes);
    const char *unit = "KMGTPE";
    double size = (double)bytes / 1024;
    for (; size >= 1023.95; unit++)
        size /= 1024;
    return g_strdup_printf("%.1f %ciB", size, *unit);
}

/* The length of the longest subsequence that two words share. */
static size_t shared_letters(const char *a, const char *b)
{
    size_t length = strlen(b);
    g_autofree size_t *row = g_new0(size_t, length + 1);
    for (; *a; a++) {
        for (size_t j = 1, diagonal = 0; j <= length; j++) {
            size_t above = row[j];
            row[j] = g_ascii_tolower(*a) == b[j - 1] ? diagonal + 1 : MAX(above, row[j - 1]);
            diagonal = above;
        }
    }
    return row[length];
}

const char *likely_word(const char *typed, const char *const *words)
{
    const char *best = NULL;
    double best_score = 0.6;
    for (; *words; words++) {
        double score =
            2.0 * (double)shared_letters(typed, *words) / (double)(strlen(typed) + strlen(*words));
        if (*typed && g_str_has_prefix(*words, typed))
            score += 0.5;
        if (score > best_score) {
            best_score = score;
            best = *words;
        }
    }
    return best;
}
