#include "pattern/glob.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

/* So that the components which a path has reached are the bits of one word. */
enum { MOST_COMPONENTS = 63 };

static bool is_any_depth(const char *component)
{
    return tn_equal(component, "**");
}

char **tn_glob_parse(const char *text, tfdsname_error **error)
{
    /* A backslash, and ^ or : after a bracket, mean nothing to fsspec. */
    g_autoptr(GString) raw = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at == '\\' || *at == '^' || *at == ':')
            g_string_append_c(raw, '\\');
        g_string_append_c(raw, *at);
    }
    g_auto(GStrv) glob = g_strsplit(raw->str, "/", -1);
    for (size_t i = 0; glob[i]; i++) {
        if (i == MOST_COMPONENTS || (strstr(glob[i], "**") && !is_any_depth(glob[i]))) {
            tn_fail(error, TFDSNAME_ERROR_METADATA, "the pattern '%.200s' %s", text,
                    i == MOST_COMPONENTS ? "is over the limit of 63 components"
                                         : "has ** beside other characters; write **/* for that");
            return NULL;
        }
    }
    return g_steal_pointer(&glob);
}

bool tn_glob_has_wildcard(char *const *glob)
{
    while (*glob && !tn_has_wildcard(*glob))
        glob++;
    return *glob;
}

/* Bit I of `reached` says that the next name may be held to component I. This adds those that
 * follow a `**`, which may stand for nothing. */
static uint64_t widen(char *const *glob, uint64_t reached)
{
    for (unsigned i = 0; glob[i]; i++) {
        if (reached >> i & 1 && is_any_depth(glob[i]) && glob[i + 1])
            reached |= UINT64_C(2) << i;
    }
    return reached;
}

/* What is reached inside a directory. For a file, it is not 0 if the file fits. */
static uint64_t advance(char *const *glob, uint64_t reached, const char *name, bool is_dir)
{
    uint64_t next = 0;
    bool is_special = is_dir && g_str_has_prefix(name, "__");
    for (unsigned i = 0; glob[i]; i++) {
        if (!(reached >> i & 1) || (is_special && !g_str_has_prefix(glob[i], "__")) ||
            !tn_wildcard_fits(glob[i], name))
            continue;
        if (is_dir ? is_any_depth(glob[i]) : !glob[i + 1])
            next |= UINT64_C(1) << i;
        else if (is_dir && glob[i + 1])
            next |= UINT64_C(2) << i;
    }
    return widen(glob, next);
}

bool tn_glob_fits(char *const *glob, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    uint64_t reached = widen(glob, 1);
    for (char **name = names; *name; name++)
        reached = advance(glob, reached, *name, name[1]);
    return reached;
}

typedef struct {
    tn_finder *finder;
    const char *top;
    char *const *glob;
    GArray *found;
} search;

static bool walk(const search *s, const char *relative, uint64_t reached, tfdsname_error **error)
{
    g_autofree char *dir = *relative ? tn_path_join(s->top, relative) : g_strdup(s->top);
    const GArray *entries = tn_finder_list(s->finder, dir, error);
    if (!entries)
        return false;
    /* Thousands of patterns may each want a few files of one directory. */
    g_autoptr(GString) start = g_string_new(NULL);
    if (!(reached & (reached - 1)))
        tn_literal_start(s->glob[__builtin_ctzll(reached)], start);
    for (guint i = tn_entries_from(entries, start->str), end = tn_entries_past(entries, start->str);
         i < end; i++) {
        tn_entry entry = g_array_index(entries, tn_entry, i);
        uint64_t next = advance(s->glob, reached, entry.name, entry.kind == TN_DIR);
        if (entry.fault && (next || advance(s->glob, reached, entry.name, true)))
            return tn_entry_require_known(&entry, dir, error);
        if (!next || (entry.kind == TN_DIR && entry.is_link))
            continue;
        g_autofree char *path = tn_path_join(relative, entry.name);
        if (entry.kind == TN_DIR && !walk(s, path, next, error))
            return false;
        if (entry.kind == TN_FILE || entry.kind == TN_DANGLING) {
            entry.name = g_steal_pointer(&path);
            g_array_append_val(s->found, entry);
        }
    }
    return true;
}

GArray *tn_glob_find(tn_finder *finder, const char *dir, char *const *glob, tfdsname_error **error)
{
    g_autoptr(GArray) found = tn_entries_new();
    g_autoptr(GString) start = g_string_new(NULL);
    for (; *glob && !tn_has_wildcard(*glob); glob++)
        tn_literal_start(*glob, g_string_append(start, start->len ? "/" : ""));
    if (*glob) {
        if (!walk(&(search){finder, dir, glob, found}, start->str, widen(glob, 1), error))
            return NULL;
        tn_entries_sort(found);
        return g_steal_pointer(&found);
    }
    g_autofree char *path = tn_path_join(dir, start->str);
    tn_entry entry = {0};
    if (!tn_store_stat_link(finder->store, path, &entry, error))
        return NULL;
    if (entry.kind == TN_FILE || entry.kind == TN_DANGLING) {
        entry.name = g_strdup(start->str);
        g_array_append_val(found, entry);
    }
    return g_steal_pointer(&found);
}
