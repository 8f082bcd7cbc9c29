/* The paths of one list are off by one directory part: they have it and the files don't, or the
 * other way round. The part that explains the most paths is taken for all of them. Matching each
 * path alone would take an absent train/a for the a that is there. */
#include "witness/list_paths.h"

#include "base/path.h"

static bool is_inside(const char *path)
{
    return tn_path_stays_inside(path) && !tn_scheme_length(path);
}

/* The next shorter end of a path, or NULL. */
static const char *next_end(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* `counts` maps each directory part, with its last slash, to the number of paths it explains. */
static void count_part(GHashTable *counts, const char *path, const char *end)
{
    char *part = g_strndup(path, (size_t)(end - path));
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, part));
    g_hash_table_insert(counts, part, GUINT_TO_POINTER(count + 1));
}

/* Whether a directory part spells the end of the inspected directory. */
static bool is_own_part(const tn_inspection *inspection, const char *part)
{
    while (g_str_has_prefix(part, "../"))
        part += strlen("../");
    g_autofree char *own = g_strconcat(inspection->real, "/", NULL);
    g_autofree char *end = g_strconcat("/", part, NULL);
    return *part && (tn_equal(own, part) || g_str_has_suffix(own, end));
}

/* The usual list needs no look below its directory. */
static bool all_start_here(tn_inspection *inspection, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *first = g_strndup(path, strcspn(path, "/"));
        if (!is_inside(path) || !tn_entries_find(tn_inspection_entries(inspection), first) ||
            tn_equal(first, tn_path_name(inspection->real)))
            return false;
    }
    return true;
}

static void count_surplus_parts(tn_inspection *inspection, tn_finder *finder,
                                const GPtrArray *paths, GHashTable *counts)
{
    for (guint i = 0; i < paths->len; i++) {
        for (const char *end = paths->pdata[i]; end; end = next_end(end)) {
            if (tn_inspection_has_file(inspection, finder, end))
                count_part(counts, paths->pdata[i], end);
        }
    }
}

static void count_lacking_parts(tn_inspection *inspection, const char *dir, GHashTable *listed,
                                GHashTable *counts)
{
    g_autofree char *full = tn_path_join(inspection->dir, dir);
    /* If it can't be listed, the search has said so. */
    g_autoptr(GArray) entries =
        tn_store_list(inspection->store, *dir ? full : inspection->dir, NULL);
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(*dir ? dir : ".", entry->name);
        if (entry->kind == TN_DIR && !entry->is_link && *entry->name != '.')
            count_lacking_parts(inspection, path, listed, counts);
        for (const char *end = path; entry->kind == TN_FILE && (end = next_end(end));) {
            if (g_hash_table_contains(listed, end))
                count_part(counts, path, end);
        }
    }
}

/* The part with the highest count, or NULL if two have it. Where parts are surplus, none at all
 * settles a tie, and after that the directory's own name. */
static const char *best_part(const tn_inspection *inspection, GHashTable *counts, bool is_surplus)
{
    const char *best = NULL;
    uint64_t most = 0;
    GHashTableIter each;
    void *part;
    void *count;
    for (g_hash_table_iter_init(&each, counts); g_hash_table_iter_next(&each, &part, &count);) {
        unsigned rank = !*(char *)part ? 2 : is_surplus && is_own_part(inspection, part);
        uint64_t score = (uint64_t)GPOINTER_TO_UINT(count) * 3 + rank;
        if (score >= most)
            best = score > most ? part : NULL;
        most = MAX(most, score);
    }
    return best;
}

/* A line may have been added from elsewhere: from the list's directory, or by that one's name. */
static const char *without_part(tn_inspection *inspection, tn_finder *finder, const char *path,
                                const char *part)
{
    if (*part && g_str_has_prefix(path, part))
        return path + strlen(part);
    if (tn_inspection_has_file(inspection, finder, path))
        return path;
    for (const char *end = path; (end = next_end(end));) {
        g_autofree char *start = g_strndup(path, (size_t)(end - path));
        if (is_own_part(inspection, start) && (*part || !is_inside(path)))
            return end;
    }
    return *part ? NULL : path;
}

tn_list_match tn_match_list_paths(tn_inspection *inspection, GPtrArray *paths)
{
    if (all_start_here(inspection, paths))
        return TN_LIST_MATCHED;
    g_auto(tn_finder) finder = {inspection->store};
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    count_surplus_parts(inspection, &finder, paths, counts);
    bool is_surplus = g_hash_table_size(counts);
    if (!is_surplus && inspection->is_searched) {
        g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < paths->len; i++)
            g_hash_table_add(listed, paths->pdata[i]);
        count_lacking_parts(inspection, "", listed, counts);
    }
    const char *part = best_part(inspection, counts, is_surplus);
    /* If some paths are right as they stand, the others are more likely absent than misspelled. */
    if (g_hash_table_contains(counts, "") && !(part && is_own_part(inspection, part)))
        part = "";
    if (!part)
        return g_hash_table_size(counts) ? TN_LIST_AMBIGUOUS : TN_LIST_UNMATCHED;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *listed = paths->pdata[i];
        g_autofree char *path = is_surplus
                                    ? g_strdup(without_part(inspection, &finder, listed, part))
                                    : g_strconcat(part, listed, NULL);
        paths->pdata[i] = path && is_inside(path) ? g_steal_pointer(&path) : NULL;
    }
    return TN_LIST_MATCHED;
}
