#include "pattern/wildcard.h"

#include "base/conditions.h"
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

const char *tn_literal_start(const char *raw, GString *out)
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
    return *tn_literal_start(raw, NULL);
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

/* Takes a component and the slash after it. Sets `separator` to "/", or to "" at the end. */
static char *take_component(const char **raw, const char **separator)
{
    const char *at = *raw;
    size_t length = 0;
    while (at[length] && at[length + (at[length] == '\\')] != '/')
        length += 1 + (at[length] == '\\' && at[length + 1]);
    *separator = at[length] ? "/" : "";
    *raw += length + (at[length] == '\\') + (at[length] != '\0');
    return g_strndup(at, length);
}

bool tn_wildcard_fits_path(const char *raw, const char *path)
{
    while (*raw) {
        const char *separator;
        g_autofree char *component = take_component(&raw, &separator);
        g_autofree char *name = g_strndup(path, strcspn(path, "/"));
        path += strlen(name);
        if (*path != *separator || !tn_wildcard_fits(component, name))
            return false;
        path += strlen(separator);
    }
    return !*path;
}

typedef struct {
    GArray *entries;
    GArray *backwards; /* the same with reversed names, once the directory is searched again */
    unsigned searches;
} listed;

static void listed_free(void *data)
{
    listed *dir = data;
    g_array_unref(dir->entries);
    g_clear_pointer(&dir->backwards, g_array_unref);
    g_free(dir);
}

void tn_finder_clear(tn_finder *finder)
{
    g_clear_pointer(&finder->dirs, g_hash_table_unref);
}

static listed *list_once(tn_finder *finder, const char *dir, tfdsname_error **error)
{
    if (!finder->dirs)
        finder->dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, listed_free);
    listed *found = g_hash_table_lookup(finder->dirs, dir);
    GArray *entries = found ? NULL : tn_store_list(finder->store, dir, error);
    if (entries) {
        found = g_new0(listed, 1);
        found->entries = entries;
        g_hash_table_insert(finder->dirs, g_strdup(dir), found);
    }
    return found;
}

const GArray *tn_finder_list(tn_finder *finder, const char *dir, tfdsname_error **error)
{
    const listed *found = list_once(finder, dir, error);
    return found ? found->entries : NULL;
}

/* Sorted entries from `first` up to `end`. */
typedef struct {
    const GArray *entries;
    guint first;
    guint end;
} candidates;

static candidates starting_with(const GArray *entries, const char *start)
{
    return (candidates){entries, tn_entries_from(entries, start), tn_entries_past(entries, start)};
}

/* The names with the wildcard's literal start, or with its literal end if those are fewer. So
 * a thousand words such as *.part1 don't each go through the whole directory. */
static candidates candidates_for(listed *dir, const char *raw)
{
    g_autoptr(GString) start = g_string_new(NULL);
    tn_literal_start(raw, start);
    candidates by_start = starting_with(dir->entries, start->str);
    if (++dir->searches < 3)
        return by_start;
    if (!dir->backwards) {
        dir->backwards = tn_entries_new();
        for (guint i = 0; i < dir->entries->len; i++) {
            tn_entry entry = g_array_index(dir->entries, tn_entry, i);
            entry.name = g_strreverse(g_strdup(entry.name));
            g_array_append_val(dir->backwards, entry);
        }
        tn_entries_sort(dir->backwards);
    }
    g_autofree char *end = g_strreverse(g_strdup(raw));
    end[strcspn(end, "*?]\\")] = '\0';
    candidates by_end = starting_with(dir->backwards, end);
    return by_end.end - by_end.first < by_start.end - by_start.first ? by_end : by_start;
}

/* Adds `base` + name + `separator` for the entries of `base` that fit one component. */
static bool add_fitting(tn_finder *finder, const char *base, const char *raw, const char *separator,
                        GPtrArray *found, GPtrArray *dead_ends, size_t *bytes,
                        tfdsname_error **error)
{
    g_autofree char *dir = tn_path_clean(base);
    if (*separator && !tn_store_preload(finder->store, dir, error))
        return false;
    listed *in = list_once(finder, dir, error);
    if (!in)
        return false;
    candidates some = candidates_for(in, raw);
    for (guint i = some.first; i < some.end; i++) {
        const tn_entry *entry = &g_array_index(some.entries, tn_entry, i);
        char name[TFDSNAME_TEXT_MAX + 1];
        g_strlcpy(name, entry->name, sizeof name);
        if (some.entries == in->backwards)
            g_strreverse(name);
        bool is_dangling = entry->kind == TN_DANGLING;
        bool kind_fits = is_dangling ? finder->with_dangling
                                     : !*separator || entry->kind == TN_DIR || entry->fault;
        if (!kind_fits || !tn_wildcard_fits(raw, name))
            continue;
        if (*separator && tn_conditions_exclude_dir(finder->where, name)) {
            g_ptr_array_add(dead_ends, g_strconcat(base, name, separator, NULL));
            continue;
        }
        if (*separator &&
            !tn_entry_require_known(&(tn_entry){name, .fault = entry->fault}, dir, error))
            return false;
        char *path = g_strconcat(base, name, is_dangling ? "" : separator, NULL);
        g_ptr_array_add(is_dangling ? dead_ends : found, path);
        *bytes += strlen(path) + 32;
        if (!tn_limit_length(strlen(path), "path", error))
            return false;
        if (*bytes > TN_MAX_WILDCARD_BYTES)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the paths that wildcards match are over the limit of 256 MiB");
    }
    return true;
}

static bool add_literal(tn_finder *finder, const char *base, const char *raw, const char *separator,
                        bool is_last, GPtrArray *found, GPtrArray *dead_ends,
                        tfdsname_error **error)
{
    g_autoptr(GString) path = g_string_new(base);
    tn_literal_start(raw, path);
    g_string_append(path, separator);
    tn_entry entry = {.kind = TN_DIR};
    g_autofree char *clean = tn_path_clean(path->str);
    bool may_dangle = finder->with_dangling && !tn_scheme_length(clean) && *base;
    if (!tn_limit_length(path->len, "path", error) ||
        ((is_last || may_dangle) &&
         !(may_dangle ? tn_store_stat_link : tn_store_stat)(finder->store, clean, &entry, error)))
        return false;
    if (entry.kind == TN_DANGLING) {
        g_ptr_array_add(dead_ends, g_strndup(path->str, path->len - strlen(separator)));
        return true;
    }
    if (*separator ? entry.kind == TN_DIR : entry.kind != TN_ABSENT)
        g_ptr_array_add(found, g_strdup(path->str));
    return true;
}

GPtrArray *tn_finder_find(tn_finder *finder, const char *raw, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = tn_texts_new();
    g_autoptr(GPtrArray) dead_ends = tn_texts_new();
    g_ptr_array_add(found, g_strdup(""));
    while (*raw) {
        const char *separator;
        g_autofree char *component = take_component(&raw, &separator);

        g_autoptr(GPtrArray) bases = found;
        found = tn_texts_new();
        size_t bytes = 0;
        for (guint i = 0; i < bases->len; i++) {
            if (!(tn_has_wildcard(component)
                      ? add_fitting(finder, bases->pdata[i], component, separator, found, dead_ends,
                                    &bytes, error)
                      : add_literal(finder, bases->pdata[i], component, separator, !*raw, found,
                                    dead_ends, error)))
                return NULL;
        }
    }
    g_ptr_array_extend_and_steal(found, g_steal_pointer(&dead_ends));
    g_ptr_array_sort(found, tn_compare_texts);
    return g_steal_pointer(&found);
}
