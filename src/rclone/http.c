#include "rclone/http.h"

#include <glib.h>
#include <inttypes.h>

/* In version 1.0, no answer comes in chunks, and each ends its connection. */
char *tn_http_request(const char *target, const char *login, uint64_t start, uint64_t length)
{
    g_autofree char *escaped = g_uri_escape_string(target, "/", FALSE);
    GString *request = g_string_new(length ? "GET" : "HEAD");
    g_string_append_printf(request, " %s HTTP/1.0\r\nAuthorization: Basic %s\r\n", escaped, login);
    if (length)
        g_string_append_printf(request, "Range: bytes=%" PRIu64 "-%" PRIu64 "\r\n", start,
                               start + length - 1);
    return g_string_free(g_string_append(request, "\r\n"), FALSE);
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

/* From "Sun, 09 Sep 2001 01:46:40 GMT". */
static void take_date(const char *text, tn_http_answer *answer)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    if (!g_str_is_ascii(text) || !g_pattern_match_simple("???, ?? ??? ???? ??:??:?? GMT", text))
        return;
    for (size_t month = 0; month < 12; month++) {
        if (strncmp(text + 8, months + 3 * month, 3) == 0)
            g_snprintf(answer->modified, sizeof answer->modified, "%.4s-%02zu-%.2s %.8s", text + 12,
                       month + 1, text + 5, text + 17);
    }
}

bool tn_http_parse(const char *head, size_t length, tn_http_answer *answer)
{
    *answer = (tn_http_answer){0};
    g_autofree char *text = g_strndup(head, length);
    if (!g_str_has_suffix(text, "\r\n\r\n"))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    take_date(value_of(lines, "Last-Modified: "), answer);
    const char *at = value_of(lines, "Content-Length: ");
    if (g_str_has_prefix(text, "HTTP/1.0 200 "))
        return take_number(&at, '\0', &answer->size);
    at = value_of(lines, "Content-Range: bytes ");
    uint64_t last;
    if (!g_str_has_prefix(text, "HTTP/1.0 206 ") || !take_number(&at, '-', &answer->start) ||
        !take_number(&at, '/', &last) || !take_number(&at, '\0', &answer->size))
        return false;
    answer->end = last + 1;
    return answer->start < answer->end && answer->end <= answer->size;
}
