#include "pattern/glob.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

/* So that the components which a path has reached are the bits of one word. */
enum { MOST_COMPONENTS = 63 };

/* After this many searches at any depth, sorting the tree's names costs less than walking it. */
enum { MOST_WALKS = 8 };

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

static uint64_t advance_path(char *const *glob, const char *path, bool is_dir)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    uint64_t reached = widen(glob, 1);
    for (char **name = names; *name; name++)
        reached = advance(glob, reached, *name, name[1] || is_dir);
    return reached;
}

bool tn_glob_fits(char *const *glob, const char *path)
{
    return advance_path(glob, path, false);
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

/* An entry below a directory, under its own name or that name reversed. */
typedef struct {
    const char *key;
    const char *path; /* from that directory */
    const tn_entry *entry;
} descendant;

/* All that `**` reaches below a directory, and the hidden names there. */
typedef struct {
    GStringChunk *strings;
    GArray *forwards, *backwards; /* of descendant, sorted by key */
} tree;

static void tree_free(void *data)
{
    tree *t = data;
    g_string_chunk_free(t->strings);
    g_array_unref(t->forwards);
    g_array_unref(t->backwards);
    g_free(t);
}

void tn_globber_clear(tn_globber *globber)
{
    g_clear_pointer(&globber->trees, g_hash_table_unref);
    tn_finder_clear(&globber->finder);
}

/* Whether `**` passes by a directory of this name. */
static bool is_skipped(const char *name)
{
    return *name == '.' || g_str_has_prefix(name, "__");
}

static bool add_descendants(tn_finder *finder, tree *t, const char *top, const char *relative,
                            tfdsname_error **error)
{
    g_autofree char *dir = *relative ? tn_path_join(top, relative) : g_strdup(top);
    const GArray *entries = tn_finder_list(finder, dir, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->fault && *entry->name != '.')
            return tn_entry_require_known(entry, dir, error);
        g_autofree char *path = tn_path_join(relative, entry->name);
        descendant one = {entry->name, g_string_chunk_insert(t->strings, path), entry};
        g_array_append_val(t->forwards, one);
        one.key = g_strreverse(g_string_chunk_insert(t->strings, entry->name));
        g_array_append_val(t->backwards, one);
        if (entry->kind == TN_DIR && !entry->is_link && !is_skipped(entry->name) &&
            !add_descendants(finder, t, top, path, error))
            return false;
    }
    return entries != NULL;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const descendant *)a)->key, ((const descendant *)b)->key);
}

static const tree *tree_of(tn_globber *globber, const char *dir, tfdsname_error **error)
{
    if (!globber->trees)
        globber->trees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tree_free);
    tree *t = g_hash_table_lookup(globber->trees, dir);
    if (t)
        return t;
    t = g_new(tree, 1);
    *t = (tree){g_string_chunk_new(1024), g_array_new(FALSE, FALSE, sizeof(descendant)),
                g_array_new(FALSE, FALSE, sizeof(descendant))};
    if (!add_descendants(&globber->finder, t, dir, "", error)) {
        tree_free(t);
        return NULL;
    }
    g_array_sort(t->forwards, compare_keys);
    g_array_sort(t->backwards, compare_keys);
    g_hash_table_insert(globber->trees, g_strdup(dir), t);
    return t;
}

/* The descendants from `first` up to `end`. Every match is one of them, or lies below one. */
typedef struct {
    const GArray *sorted;
    guint first, end;
    bool are_dirs;
} candidates;

/* The number of keys whose first `length` bytes compare to `start` as less than `limit`. */
static guint count_below(const GArray *sorted, const char *start, size_t length, int limit)
{
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (strncmp(g_array_index(sorted, descendant, middle).key, start, length) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void narrow(candidates *best, const GArray *sorted, const char *start, bool is_whole,
                   bool are_dirs)
{
    size_t length = strlen(start) + is_whole;
    candidates own = {sorted, count_below(sorted, start, length, 0),
                      count_below(sorted, start, length, 1), are_dirs};
    if (length && own.end - own.first < best->end - best->first)
        *best = own;
}

/* The fewest names that have the literal start, or end, of one of the components. */
static candidates candidates_for(const tree *t, char *const *glob)
{
    candidates best = {t->forwards, 0, t->forwards->len};
    for (; *glob; glob++) {
        g_autoptr(GString) start = g_string_new(NULL);
        bool is_whole = !*tn_literal_start(*glob, start);
        narrow(&best, t->forwards, start->str, is_whole, glob[1]);
        g_autofree char *end = g_strreverse(g_strdup(*glob));
        end[strcspn(end, "*?]\\")] = '\0';
        narrow(&best, t->backwards, end, false, glob[1]);
    }
    return best;
}

static bool search_tree(tn_globber *globber, const search *s, const char *start,
                        tfdsname_error **error)
{
    g_autofree char *dir = *start ? tn_path_join(s->top, start) : g_strdup(s->top);
    const tree *t = tree_of(globber, dir, error);
    if (!t)
        return false;
    candidates some = candidates_for(t, s->glob);
    for (guint i = some.first; i < some.end; i++) {
        const descendant *one = &g_array_index(some.sorted, descendant, i);
        tn_entry entry = *one->entry;
        bool is_wanted = some.are_dirs ? entry.kind == TN_DIR && !entry.is_link
                                       : entry.kind == TN_FILE || entry.kind == TN_DANGLING;
        uint64_t reached = is_wanted ? advance_path(s->glob, one->path, some.are_dirs) : 0;
        if (!reached)
            continue;
        g_autofree char *path = tn_path_join(start, one->path);
        if (!some.are_dirs) {
            entry.name = g_steal_pointer(&path);
            g_array_append_val(s->found, entry);
            continue;
        }
        if (!walk(s, path, reached, error))
            return false;
    }
    return true;
}

/* Whether a pattern goes through all of a tree, and into no directory that `**` passes by. */
static bool suits_tree(char *const *glob)
{
    bool suits = is_any_depth(*glob);
    for (; suits && glob[1]; glob++)
        suits = !is_skipped(*glob);
    return suits;
}

/* One candidate may lie below another, so that a file is found twice. */
static GArray *without_repeats(GArray *sorted)
{
    GArray *unique = tn_entries_new();
    for (guint i = 0; i < sorted->len; i++) {
        tn_entry *entry = &g_array_index(sorted, tn_entry, i);
        if (i + 1 < sorted->len && tn_equal(entry->name, entry[1].name))
            continue;
        g_array_append_val(unique, *entry);
        entry->name = NULL;
    }
    return unique;
}

GArray *tn_glob_find(tn_globber *globber, const char *dir, char *const *glob,
                     tfdsname_error **error)
{
    tn_finder *finder = &globber->finder;
    g_autoptr(GArray) found = tn_entries_new();
    g_autoptr(GString) start = g_string_new(NULL);
    for (; *glob && !tn_has_wildcard(*glob); glob++)
        tn_literal_start(*glob, g_string_append(start, start->len ? "/" : ""));
    if (*glob) {
        search s = {finder, dir, glob, found};
        if (!(suits_tree(glob) && ++globber->deep_searches > MOST_WALKS
                  ? search_tree(globber, &s, start->str, error)
                  : walk(&s, start->str, widen(glob, 1), error)))
            return NULL;
        tn_entries_sort(found);
        return without_repeats(found);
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
