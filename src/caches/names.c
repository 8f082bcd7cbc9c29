#include "caches/names.h"

#include "base/text.h"

static bool is_separator(char c)
{
    return c == '-' || c == '.' || c == '_';
}

/* The rest of `wanted` after the characters of a part, or NULL if it starts otherwise. */
static const char *skip_part(const char *wanted, tn_span part)
{
    for (size_t i = 0; i < part.length; i++) {
        if (is_separator(part.start[i]))
            continue;
        while (is_separator(*wanted))
            wanted++;
        if (g_ascii_tolower(*wanted++) != g_ascii_tolower(part.start[i]))
            return NULL;
    }
    return wanted;
}

static bool is_part(const char *wanted, const char *part)
{
    const char *rest = skip_part(wanted, tn_span_of(part));
    return rest && !rest[strspn(rest, "_")];
}

/* Snake case makes `__` of Some_Org too, so the owner's length says which one ends it. */
static const char *skip_owner(const char *wanted, tn_span owner)
{
    const char *rest = owner.length ? skip_part(wanted, owner) : NULL;
    return rest && rest[0] == '_' && rest[1] == '_' ? rest : NULL;
}

bool tn_owner_fits(const char *wanted, tn_span owner)
{
    return !wanted || !strstr(wanted, "__") || skip_owner(wanted, owner);
}

/* Text with `__` is never a name alone, lest a__b open another owner's a-b. */
bool tn_repository_fits(const char *wanted, tn_span owner, const char *name)
{
    if (wanted && strstr(wanted, "__")) {
        const char *rest = skip_owner(wanted, owner);
        return rest && is_part(rest, name);
    }
    return !wanted || is_part(wanted, name);
}

static void append_part(GString *out, const char *part)
{
    size_t start = out->len;
    for (const char *at = part; *at; at++) {
        if (is_separator(*at))
            continue;
        if (out->len > start && is_separator(at[-1]))
            g_string_append_c(out, '_');
        g_string_append_c(out, g_ascii_tolower(*at));
    }
}

char *tn_repository_name(const char *owner, const char *name)
{
    GString *out = g_string_new(NULL);
    if (owner && g_ascii_isalpha(*owner)) {
        append_part(out, owner);
        g_string_append(out, "__");
    }
    append_part(out, name);
    return g_string_free(out, FALSE);
}
