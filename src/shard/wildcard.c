#include "shard/wildcard.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"

/* Takes one character. A byte that is not UTF-8 stands for itself, above all of Unicode. */
static gunichar take(const char **at)
{
    gunichar c = g_utf8_get_char_validated(*at, -1);
    if (!g_unichar_validate(c))
        return 0x110000U + (guchar) * (*at)++;
    *at = g_utf8_next_char(*at);
    return c;
}

static gunichar take_literal(const char **at)
{
    *at += **at == '\\' && (*at)[1];
    return take(at);
}

/* Reads [:digit:] and its like. Returns its length, or 0. */
static size_t named_class(const char *at, gunichar c, bool *found)
{
    static const struct {
        const char *name;
        guint16 kinds;
    } classes[] = {
        {"[:alnum:]", G_ASCII_ALNUM}, {"[:alpha:]", G_ASCII_ALPHA},   {"[:digit:]", G_ASCII_DIGIT},
        {"[:lower:]", G_ASCII_LOWER}, {"[:punct:]", G_ASCII_PUNCT},   {"[:space:]", G_ASCII_SPACE},
        {"[:upper:]", G_ASCII_UPPER}, {"[:xdigit:]", G_ASCII_XDIGIT},
    };
    for (size_t i = 0; *at == '[' && i < G_N_ELEMENTS(classes); i++) {
        if (strncmp(at, classes[i].name, strlen(classes[i].name)) == 0) {
            *found |= c < 0x80 && g_ascii_table[c] & classes[i].kinds;
            return strlen(classes[i].name);
        }
    }
    return 0;
}

/* Tries `c` against the [...] at `at`. Returns its end, or NULL if it is never closed. */
static const char *bracket(const char *at, gunichar c, bool *fits)
{
    bool negated = at[1] == '!' || at[1] == '^';
    bool found = false;
    at += 1 + negated;
    for (const char *first = at; *at != ']' || at == first;) {
        if (!*at || *at == '/')
            return NULL;
        size_t named = named_class(at, c, &found);
        at += named;
        if (named)
            continue;
        gunichar low = take_literal(&at);
        gunichar high = low;
        if (*at == '-' && at[1] && at[1] != ']' && at[1] != '/') {
            at++;
            high = take_literal(&at);
        }
        found |= low <= c && c <= high;
    }
    *fits = found != negated;
    return at + 1;
}

/* Appends the literal text before the first wildcard, and returns where that is. */
static const char *literal_start(const char *raw, GString *out)
{
    bool unused;
    for (; *raw && *raw != '*' && *raw != '?' && !(*raw == '[' && bracket(raw, 0, &unused));
         raw++) {
        raw += *raw == '\\' && raw[1];
        if (out)
            g_string_append_c(out, *raw);
    }
    return raw;
}

bool tn_has_wildcard(const char *raw)
{
    return *literal_start(raw, NULL);
}

static bool fits_one(const char **raw, const char **name)
{
    gunichar c = take(name);
    bool fits = true;
    const char *end = **raw == '?' ? *raw + 1 : **raw == '[' ? bracket(*raw, c, &fits) : NULL;
    if (!end)
        return take_literal(raw) == c;
    *raw = end;
    return fits;
}

bool tn_wildcard_fits(const char *raw, const char *name)
{
    if (*name == '.' && raw[*raw == '\\'] != '.')
        return false;
    /* Only the latest star ever needs to take more, which keeps this from blowing up. */
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*name) {
        if (*raw == '*') {
            after_star = ++raw;
            star_end = name;
        } else if (!*raw || !fits_one(&raw, &name)) {
            if (!after_star)
                return false;
            take(&star_end);
            raw = after_star;
            name = star_end;
        }
    }
    return !raw[strspn(raw, "*")];
}

void tn_finder_clear(tn_finder *finder)
{
    g_clear_pointer(&finder->dir, g_free);
    g_clear_pointer(&finder->entries, g_array_unref);
}

/* Adds `base` + name + `separator` for the entries of `base` that fit one component. */
static bool add_fitting(tn_finder *finder, const char *base, const char *raw, const char *separator,
                        GPtrArray *found, size_t *bytes, tfdsname_error **error)
{
    g_autofree char *dir = tn_path_clean(base);
    if (*separator && !tn_store_preload(finder->store, dir, error))
        return false;
    if (!tn_equal(dir, finder->dir)) {
        tn_finder_clear(finder);
        finder->entries = tn_store_list(finder->store, dir, error);
        if (!finder->entries)
            return false;
        finder->dir = g_steal_pointer(&dir);
    }
    g_autoptr(GString) start = g_string_new(NULL);
    literal_start(raw, start);
    for (guint i = tn_entries_from(finder->entries, start->str); i < finder->entries->len; i++) {
        const tn_entry *entry = &g_array_index(finder->entries, tn_entry, i);
        if (!g_str_has_prefix(entry->name, start->str))
            break;
        if ((*separator && entry->kind != TN_DIR) || !tn_wildcard_fits(raw, entry->name))
            continue;
        char *path = g_strconcat(base, entry->name, separator, NULL);
        g_ptr_array_add(found, path);
        *bytes += strlen(path) + 32;
        if (!tn_check_length(strlen(path), "path", error))
            return false;
        if (*bytes > TN_MAX_WILDCARD_BYTES)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the paths that wildcards match are over the limit of 256 MiB");
    }
    return true;
}

static bool add_literal(tn_finder *finder, const char *base, const char *raw, const char *separator,
                        bool is_last, GPtrArray *found, tfdsname_error **error)
{
    g_autoptr(GString) path = g_string_new(base);
    literal_start(raw, path);
    g_string_append(path, separator);
    tn_entry entry = {.kind = TN_DIR};
    g_autofree char *clean = tn_path_clean(path->str);
    if (!tn_check_length(path->len, "path", error) ||
        (is_last && !tn_store_stat(finder->store, clean, &entry, error)))
        return false;
    if (*separator ? entry.kind == TN_DIR : entry.kind != TN_ABSENT)
        g_ptr_array_add(found, g_strdup(path->str));
    return true;
}

GPtrArray *tn_finder_find(tn_finder *finder, const char *raw, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(found, g_strdup(""));
    while (*raw) {
        size_t length = 0;
        while (raw[length] && raw[length + (raw[length] == '\\')] != '/')
            length += 1 + (raw[length] == '\\' && raw[length + 1]);
        g_autofree char *component = g_strndup(raw, length);
        const char *separator = raw[length] ? "/" : "";
        raw += length + (raw[length] == '\\') + (raw[length] != '\0');

        g_autoptr(GPtrArray) bases = found;
        found = g_ptr_array_new_with_free_func(g_free);
        size_t bytes = 0;
        for (guint i = 0; i < bases->len; i++) {
            if (!(tn_has_wildcard(component) ? add_fitting(finder, bases->pdata[i], component,
                                                           separator, found, &bytes, error)
                                             : add_literal(finder, bases->pdata[i], component,
                                                           separator, !*raw, found, error)))
                return NULL;
        }
    }
    g_ptr_array_sort(found, tn_compare_texts);
    return g_steal_pointer(&found);
}
