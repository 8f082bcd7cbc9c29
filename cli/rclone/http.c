#include "rclone/http.h"

#include <glib.h>
#include <inttypes.h>

/* In version 1.0, no answer comes in chunks, and each ends its connection. */
char *http_request(const char *root, const char *path, uint64_t start, uint64_t length)
{
    g_autofree char *name = g_strdup_printf("/[%s]/%s", root, path);
    g_autofree char *escaped = g_uri_escape_string(name, "/", FALSE);
    return g_strdup_printf("GET %s HTTP/1.0\r\nRange: bytes=%" PRIu64 "-%" PRIu64 "\r\n\r\n",
                           escaped, start, start + length - 1);
}

static const char *value_of(char **lines, const char *start)
{
    for (; *lines; lines++) {
        if (g_ascii_strncasecmp(*lines, start, strlen(start)) == 0)
            return *lines + strlen(start);
    }
    return "";
}

static bool take_number(const char **at, char follower, uint64_t *number)
{
    char *end;
    *number = g_ascii_strtoull(*at, &end, 10);
    bool is_sound = g_ascii_isdigit(**at) && *end == follower && *number <= INT64_MAX;
    *at = end + 1;
    return is_sound;
}

bool http_parse_range(const char *head, size_t length, http_range *range)
{
    g_autofree char *text = g_strndup(head, length);
    if (!g_str_has_prefix(text, "HTTP/1.0 206 ") || !g_str_has_suffix(text, "\r\n\r\n"))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    const char *at = value_of(lines, "Content-Range: bytes ");
    uint64_t last;
    if (!take_number(&at, '-', &range->start) || !take_number(&at, '/', &last) ||
        !take_number(&at, '\0', &range->size))
        return false;
    range->end = last + 1;
    g_strlcpy(range->modified, value_of(lines, "Last-Modified: "), sizeof range->modified);
    return range->start < range->end && range->end <= range->size;
}
