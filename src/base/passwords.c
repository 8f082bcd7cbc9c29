#include "base/passwords.h"

#include "base/text.h"

char *tn_hide_passwords(const char *text, size_t *offset)
{
    GString *out = g_string_new(NULL);
    const char *place = offset ? text + *offset : NULL;
    const char *copied = text;
    for (const char *host = text; (host = strstr(host, "://"));) {
        host += strlen("://");
        /* A password may hold an @ or a colon itself. */
        const char *end = memrchr(host, '@', strcspn(host, "/ "));
        const char *colon = end ? memchr(host, ':', (size_t)(end - host)) : NULL;
        if (!colon)
            continue;
        g_string_append_len(out, copied, colon + 1 - copied);
        if (place && place > colon)
            *offset = out->len + (place < end ? 0 : strlen("***") + (size_t)(place - end));
        g_string_append(out, "***");
        copied = end;
    }
    return g_string_free(g_string_append(out, copied), FALSE);
}
