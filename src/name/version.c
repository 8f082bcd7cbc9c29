#include "name/version.h"

#include "base/number.h"

enum { PARTS = 3 };

const char *tn_version_skip(const char *at, bool *whole)
{
    *whole = false;
    for (int part = 0; part < PARTS; part++) {
        if (part && *at != '.')
            return at;
        at += part > 0;
        const char *end = *at == '*' ? at + 1 : tn_skip_digits(at);
        if (end == at)
            return at;
        at = end;
    }
    *whole = true;
    return at;
}

bool tn_version_is_exact(const char *text)
{
    bool whole;
    return !*tn_version_skip(text, &whole) && whole && !strchr(text, '*');
}

/* A number of any size, as its digits. */
typedef struct {
    const char *digits;
    size_t length;
} version_part;

static version_part next_part(const char **at)
{
    while (**at == '0' && tn_is_digit((*at)[1]))
        ++*at;
    version_part part = {*at, strcspn(*at, ".")};
    *at += part.length + ((*at)[part.length] == '.');
    return part;
}

static int compare_parts(version_part a, version_part b)
{
    if (*a.digits == '*' || *b.digits == '*')
        return (*a.digits == '*') - (*b.digits == '*');
    return a.length != b.length ? tn_order(a.length, b.length)
                                : memcmp(a.digits, b.digits, a.length);
}

int tfdsname_version_compare(const char *a, const char *b)
{
    int order = 0;
    for (int part = 0; part < PARTS && !order; part++)
        order = compare_parts(next_part(&a), next_part(&b));
    return order;
}

bool tfdsname_version_matches(const char *version, const char *wanted)
{
    bool whole;
    if (!tn_version_is_exact(version) || *tn_version_skip(wanted, &whole) || !whole)
        return false;
    for (int part = 0; part < PARTS; part++) {
        version_part have = next_part(&version);
        version_part want = next_part(&wanted);
        if (*want.digits != '*' && compare_parts(have, want) != 0)
            return false;
    }
    return true;
}

char *tn_version_dir_name(const char *version)
{
    GString *out = g_string_new(NULL);
    for (int i = 0; i < PARTS; i++) {
        version_part part = next_part(&version);
        g_string_append_printf(out, "%s%.*s", i ? "." : "", (int)part.length, part.digits);
    }
    return g_string_free(out, FALSE);
}
