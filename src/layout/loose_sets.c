/* Loose shards, sorted into sets, and those joined into splits. */
#include "base/error.h"
#include "base/path.h"
#include "filenames/holes.h"
#include "filenames/split_name.h"
#include "filenames/words.h"
#include "layout/loose.h"

#define NAME_THEM "open a subdirectory or a pattern, or name the splits with {index splits}"

bool tn_fail_missing(const tn_set *set, const GArray *missing, tfdsname_error **error)
{
    g_autofree char *pattern = tn_set_pattern_of(set, missing);
    uint64_t count = tn_series_sum(missing);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
            "%" PRIu64 " of %" PRIu64 " shards %s missing: %.1000s", count,
            set->last - set->first + 1, count == 1 ? "is" : "are", pattern);
    return tn_hint(error, "fetch them, or name the files that are there with a brace pattern, as "
                          "{collapse} {prints} it");
}

bool tn_fail_held_out(const char *held_out, const char *other, const char *split,
                      tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "%s is named as held-out data, but would share the split '%s' with %s", held_out, split,
            other);
    return tn_hint(error, "name the files of one split with a narrower pattern, or with braces");
}

/* A set, and where it belongs. Its members differ only in numbers, so the first speaks for all. */
typedef struct {
    const tn_set *set;
    GPtrArray *paths; /* relative, in order. They are the sorter's */
    char *split;
    char *dir;
    char *family; /* sets of one split join if this is equal */
} placed;

typedef struct {
    tn_loading *loading;
    char *start; /* of every path in the sets */
    /* Compressions mix freely, so all paths in the sets end alike. This maps them to the real ones.
     */
    GHashTable *real;
    GArray *sets; /* of placed */
    placed *filling;
    uint64_t last_index;
    const char *odd; /* a path whose index is repeated, or past the total */
} sorter;

static void placed_clear(void *data)
{
    placed *one = data;
    g_ptr_array_unref(one->paths);
    g_free(one->split);
    g_free(one->dir);
    g_free(one->family);
}

static void sorter_clear(sorter *s)
{
    g_free(s->start);
    g_hash_table_unref(s->real);
    g_array_unref(s->sets);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorter, sorter_clear)

static const char *first_of(const placed *one)
{
    return one->paths->pdata[0];
}

static bool add_paths(sorter *s, const GPtrArray *paths, tfdsname_sets *sets,
                      tfdsname_error **error)
{
    const char *usual = tn_format_ending(tn_path_name(paths->pdata[0]));
    g_autoptr(GString) path = g_string_new(s->start);
    for (guint i = 0, start = (guint)path->len; i < paths->len; i++) {
        const char *own = paths->pdata[i];
        g_string_append_len(g_string_truncate(path, start), own,
                            tn_format_ending(tn_path_name(own)) - own);
        g_string_append(path, usual);
        const char *twin = g_hash_table_lookup(s->real, path->str);
        if (twin) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT, "in %s, %s and %s are copies of one shard",
                    s->loading->dir, twin, own);
            return tn_hint(error, "move one away, or name the right ones with a pattern");
        }
        g_hash_table_insert(s->real, g_strdup(path->str), (char *)own);
        if (!tfdsname_sets_add(sets, path->str, path->len, error))
            return false;
    }
    return true;
}

static void add_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    sorter *s = data;
    placed *to = s->filling;
    char *real = g_hash_table_lookup(s->real, path);
    if (!s->odd && ((to->paths->len && index.value == s->last_index) ||
                    (to->set->total != TFDSNAME_UNKNOWN && index.value > to->set->last)))
        s->odd = real;
    s->last_index = index.value;
    g_ptr_array_add(to->paths, real);
}

/* Sets join below directories that name their split, in the partitions of one directory, or in one
 * directory where their names differ only in numbers. A numbered directory names no split, so
 * there only files that name none either join across directories. */
static char *family_of(const char *path, const char *dir, tn_split_source source)
{
    if (source == TN_BY_DIRECTORY)
        return g_strdup("");
    g_autofree char *table = tn_partitioned_dir(path);
    if (table)
        return g_strconcat("=", table, NULL);
    GString *family = g_string_new("/");
    for (const char *end; source == TN_BY_DEFAULT && *dir; dir = end + (*end != '\0')) {
        tn_append_shape(family, dir, end = strchrnul(dir, '/'));
        g_string_append_c(family, '/');
    }
    g_string_append_printf(family, "%s/", dir);
    const char *name = tn_path_name(path);
    tn_append_shape(family, name, tn_format_ending(name));
    return g_string_free(family, FALSE);
}

/* Digits that are part of a word, as in run1_train and run2_train, make one set and two splits. */
static void place(sorter *s, const tn_set *set)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    s->filling = &(placed){set, members};
    tn_set_each(set, add_member, s);
    tn_split_source source;
    g_autofree char *of_last = tn_split_of_path(members->pdata[members->len - 1], &source);
    for (guint i = 0, end; i < members->len; i = end) {
        const char *path = members->pdata[i];
        placed one = {set, g_ptr_array_new(), tn_split_of_path(path, &source),
                      g_strndup(path, MAX((size_t)(tn_path_name(path) - path), 1) - 1)};
        one.family = family_of(path, one.dir, source);
        for (end = tn_equal(one.split, of_last) ? members->len : i + 1; i < end; i++)
            g_ptr_array_add(one.paths, members->pdata[i]);
        g_array_append_val(s->sets, one);
    }
}

static int compare_placed(const void *first, const void *second)
{
    const placed *a = first;
    const placed *b = second;
    int order = strcmp(a->split, b->split);
    order = order ? order : strcmp(a->dir, b->dir);
    if (order)
        return order;
    bool is_random = tn_has_random_word(tn_path_name(first_of(a)));
    order = is_random - tn_has_random_word(tn_path_name(first_of(b)));
    return order ? order
                 : (is_random ? tn_compare_texts : tn_compare_numbered)(a->paths->pdata,
                                                                        b->paths->pdata);
}

static bool require_no_holes(tn_neighbours *neighbours, const tn_set *set,
                             tfdsname_error **warnings, tfdsname_error **error)
{
    bool is_proven;
    g_autoptr(GArray) missing = tn_set_holes(neighbours, set, &is_proven);
    if (!missing->len)
        return true;
    if (set->total != TFDSNAME_UNKNOWN)
        return tn_fail_missing(set, missing, error);
    g_autofree char *pattern = tn_set_pattern_of(set, missing);
    if (!is_proven) {
        tn_warn(warnings, TFDSNAME_WARNING_GAP, "the shards have a gap: %.1000s is not there",
                pattern);
        return true;
    }
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the shards' numbers have a hole: %.1000s is missing",
            pattern);
    return tn_hint(error, "fetch it, or name the files that are meant with a pattern or "
                          "{index splits}");
}

static bool require_whole(const sorter *s, const tfdsname_sets *sets, tfdsname_error **error)
{
    if (s->odd) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "in %s, %s has another file's index, or one past its total", s->loading->dir,
                s->odd);
        return tn_hint(error,
                       "move the outdated files away, or name the right ones with a pattern");
    }
    g_autoptr(tn_neighbours) neighbours = tn_neighbours_on_disk(s->loading->store);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    tfdsname_error **warnings = &s->loading->dataset->warnings;
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        if (set->firsts && g_hash_table_add(seen, (void *)set->firsts) &&
            !require_no_holes(neighbours, set->firsts, warnings, error))
            return false;
        if (tn_set_has_own_gaps(set) && !require_no_holes(neighbours, set, warnings, error))
            return false;
    }
    return true;
}

/* What is equal for a set and a second copy of it: one with another total, or in a single file. */
static char *stem_of(const placed *one)
{
    char *stem = g_strndup(tn_set_prefix(one->set), one->set->prefix_length);
    size_t end = one->set->indexes.count ? strlen(stem)
                                         : (size_t)(tn_format_ending(tn_path_name(stem)) - stem);
    while (end && strchr("-._", stem[end - 1]))
        end--;
    stem[end] = '\0';
    return stem;
}

static bool are_copies(const placed *a, const placed *b)
{
    return a->set->total != b->set->total || !a->set->indexes.count != !b->set->indexes.count;
}

static bool fail_two_sets(const placed *a, const placed *b, tfdsname_error **error)
{
    g_autofree char *first = tn_set_pattern(a->set, 0);
    g_autofree char *second = tn_set_pattern(b->set, 0);
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "two sets would both be the split '%s': %.500s and %.500s", a->split, first, second);
    return tn_hint(error, NAME_THEM);
}

static bool require_joinable(const placed *sets, guint count, tfdsname_error **error)
{
    g_autoptr(GHashTable) by_stem = tn_text_set_new();
    bool is_held_out = tn_is_held_out(first_of(sets));
    for (const placed *one = sets; count > 1 && one < sets + count; one++) {
        if (tn_is_held_out(first_of(one)) != is_held_out) {
            tn_fail_held_out(first_of(is_held_out ? sets : one), first_of(is_held_out ? one : sets),
                             sets->split, error);
            return tn_hint(error, NAME_THEM);
        }
        if (!tn_equal(one->family, sets->family))
            return fail_two_sets(sets, one, error);
        g_autofree char *stem = stem_of(one);
        const placed *rival = g_hash_table_lookup(by_stem, stem);
        if (rival && are_copies(rival, one))
            return fail_two_sets(rival, one, error);
        g_hash_table_insert(by_stem, g_steal_pointer(&stem), (void *)one);
    }
    return true;
}

static bool add_split(tn_loading *loading, const placed *sets, guint count, tfdsname_error **error)
{
    size_t first = tn_listed(loading);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        /* Names with two numbers make several sets, whose files go by both numbers. */
        const tn_set *firsts = sets[i].set->firsts;
        g_ptr_array_extend(paths, sets[i].paths, NULL, NULL);
        if (firsts && i + 1 < count && sets[i + 1].set->firsts == firsts)
            continue;
        if (firsts)
            g_ptr_array_sort(paths, tn_compare_numbered);
        for (guint k = 0; k < paths->len; k++) {
            if (!tn_list_shard(loading, "", tn_shard_of(paths->pdata[k]), error))
                return false;
        }
        g_ptr_array_set_size(paths, 0);
    }
    return tn_list_split(loading, sets->split, NULL, first, tn_listed(loading) - first, error);
}

bool tn_list_sets(tn_loading *loading, const GPtrArray *paths, tfdsname_error **error)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    g_auto(sorter) s = {loading, tn_path_join(loading->dir, ""), tn_text_set_new(),
                        g_array_new(FALSE, FALSE, sizeof(placed))};
    g_array_set_clear_func(s.sets, placed_clear);
    if (!add_paths(&s, paths, sets, error))
        return false;
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++)
        place(&s, tn_sets_at(sets, i));
    g_array_sort(s.sets, compare_placed);
    const placed *all = &g_array_index(s.sets, placed, 0);
    for (guint first = 0, end = 0; first < s.sets->len; first = end) {
        while (end < s.sets->len && tn_equal(all[first].split, all[end].split))
            end++;
        if (!require_joinable(all + first, end - first, error) ||
            !add_split(loading, all + first, end - first, error))
            return false;
    }
    return require_whole(&s, sets, error);
}
