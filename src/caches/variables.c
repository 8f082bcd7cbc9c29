#include "caches/variables.h"

#include <pwd.h>

#include "base/text.h"

enum { PASSWD_SIZE = 16384 };

const char *tn_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static char *expand_user(const char *path)
{
    if (*path != '~')
        return g_strdup(path);
    const char *rest = strchrnul(path, '/');
    if (rest == path + 1) {
        const char *home = tn_variable("HOME");
        return g_strconcat(home ? home : g_get_home_dir(), rest, NULL);
    }
    g_autofree char *user = g_strndup(path + 1, (size_t)(rest - path) - 1);
    char buffer[PASSWD_SIZE];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwnam_r(user, &entry, buffer, sizeof buffer, &found);
    return found ? g_strconcat(found->pw_dir, rest, NULL) : g_strdup(path);
}

/* The value of the variable whose `$` is at `at`, or NULL; and the length of its mention. */
static const char *value_at(const char *at, size_t *length)
{
    const char *close = at[1] == '{' ? strchr(at, '}') : NULL;
    const char *start = at + (close ? 2 : 1);
    const char *end = close ? close : start;
    while (g_ascii_isalnum(*end) || *end == '_')
        end++;
    *length = (size_t)(end - at) + (close != NULL);
    g_autofree char *name = g_strndup(start, (size_t)(end - start));
    return g_getenv(name);
}

char *tn_expand_path(const char *path)
{
    g_autofree char *text = expand_user(path);
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t length = 1;
        const char *value = *at == '$' ? value_at(at, &length) : NULL;
        g_string_append_len(out, value ? value : at, value ? -1 : (gssize)length);
        at += length;
    }
    return g_string_free(out, FALSE);
}
