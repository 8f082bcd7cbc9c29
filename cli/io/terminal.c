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
