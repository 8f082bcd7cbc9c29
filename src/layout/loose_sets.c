/* Loose files, sorted into sets and those into splits. */
#include "base/error.h"
#include "base/path.h"
#include "layout/loose.h"

bool tn_fail_missing(const tn_set *set, const GArray *missing, tfdsname_error **error)
{
    g_autofree char *pattern = tn_set_pattern_of(set, missing);
    uint64_t count = tn_series_sum(missing);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
            "%" PRIu64 " of %" PRIu64 " shards %s missing: %.1000s", count,
            set->last - set->first + 1, count == 1 ? "is" : "are", pattern);
    return tn_hint(
        error,
        "fetch them, or name the files that are there with a brace pattern, as {collapse} {prints} it");
}

/* A set, and where it belongs. Names with two numbers make several sets, which are kin and join. */
typedef struct {
    const tn_set *set;
    GPtrArray *paths; /* relative, in order */
    size_t skip;      /* the length of the dataset's directory in the set's paths */
    char *split;
    char *place;
    char *dir;
    uint64_t last;     /* index */
    const char *odd;   /* a path whose index is repeated, or past the total */
    bool is_contested; /* the sets of its split's name do not join by themselves */
} placed;

static void placed_clear(void *data)
{
    placed *one = data;
    g_ptr_array_unref(one->paths);
    g_free(one->split);
    g_free(one->place);
    g_free(one->dir);
}

static void add_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    placed *to = data;
    g_ptr_array_add(to->paths, g_strdup(path + to->skip));
    if (!to->odd && ((to->paths->len > 1 && index.value == to->last) ||
                     (to->set->total != TFDSNAME_UNKNOWN && index.value > to->set->last)))
        to->odd = to->paths->pdata[to->paths->len - 1];
    to->last = index.value;
}

static int compare_placed(const void *first, const void *second)
{
    const placed *a = first;
    const placed *b = second;
    int order = strcmp(a->split, b->split);
    return order ? order : strcmp(a->dir, b->dir);
}

/* A plan must never shrink or grow without a word. */
static bool require_whole(tn_loading *loading, const placed *one, tfdsname_error **error)
{
    g_autoptr(GArray) missing = tn_set_missing(one->set);
    if (one->odd) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "in %s, %s has another file's index, or one past its total", loading->dir,
                one->odd);
        return tn_hint(error,
                       "move the outdated files away, or name the right ones with a pattern");
    }
    if (missing->len && one->set->total != TFDSNAME_UNKNOWN)
        return tn_fail_missing(one->set, missing, error);
    g_autofree char *pattern = missing->len ? tn_set_pattern_of(one->set, missing) : NULL;
    if (pattern)
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_GAP,
                "the shards of '%s' have a gap: %.1000s is not there", one->split, pattern);
    return true;
}

static void warn_of_held_out(tn_loading *loading, const GArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        const placed *one = &g_array_index(all, placed, i);
        const char *path = one->paths->pdata[0];
        if (!tn_equal(one->split, "train") || !tn_seems_held_out(path))
            continue;
        tn_hint(tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_AMBIGUOUS,
                        "in %s, %s is part of the split 'train', but is named like held-out data",
                        loading->dir, path),
                "name the splits with {index splits}");
        return;
    }
}

static bool fail_two_sets(const placed *a, const placed *b, tfdsname_error **error)
{
    g_autofree char *first = tn_set_pattern(a->set, 0);
    g_autofree char *second = tn_set_pattern(b->set, 0);
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "two sets would both be the split '%s': %.500s and %.500s", a->split, first, second);
    return tn_hint(error,
                   "open a subdirectory or a pattern, or name the splits with {index splits}");
}

static bool are_kin(const placed *a, const placed *b)
{
    return a->set->firsts && a->set->firsts == b->set->firsts;
}

/* Whether two sets of one split's name are kin, or partitions of one directory. */
static bool belong_together(const placed *a, const placed *b)
{
    return are_kin(a, b) || (tn_equal(a->place, b->place) && !tn_equal(a->dir, b->dir));
}

/* Marks all sets of each split that has two which do not belong together. Gives whether any has. */
static bool mark_contested(GArray *all)
{
    placed *sets = &g_array_index(all, placed, 0);
    bool has_some = false;
    for (guint first = 0, end; first < all->len; first = end) {
        bool is_contested = false;
        for (end = first + 1; end < all->len && tn_equal(sets[first].split, sets[end].split); end++)
            is_contested |= !belong_together(&sets[end - 1], &sets[end]);
        for (guint i = first; i < end; i++)
            sets[i].is_contested = is_contested;
        has_some |= is_contested;
    }
    return has_some;
}

/* One that repeats a set with another total or compression is a second copy, and no second part. */
static bool are_copies(const placed *a, const placed *b)
{
    const char *first = a->paths->pdata[0];
    const char *second = b->paths->pdata[0];
    return g_str_has_prefix(first, second) || g_str_has_prefix(second, first) ||
           (a->set->total != b->set->total && a->set->prefix_length == b->set->prefix_length &&
            !strncmp(tn_set_prefix(a->set), tn_set_prefix(b->set), a->set->prefix_length));
}

static bool differ_in_uuid(const placed *a, const placed *b)
{
    g_autofree char *first = tn_without_uuids(tn_path_name(a->paths->pdata[0]));
    g_autofree char *second = tn_without_uuids(tn_path_name(b->paths->pdata[0]));
    /* The sets of two writes need not start at one number. */
    g_autofree char *first_skeleton = tn_skeleton_of(first);
    g_autofree char *second_skeleton = tn_skeleton_of(second);
    return tn_equal(a->dir, b->dir) && !tn_equal(first, tn_path_name(a->paths->pdata[0])) &&
           tn_equal(first_skeleton, second_skeleton) && !are_copies(a, b);
}

static bool may_join(const placed *a, const placed *b)
{
    return differ_in_uuid(a, b) ||
           (tn_equal(tn_split_of_dirs(a->paths->pdata[0]), a->split) &&
            tn_equal(tn_split_of_dirs(b->paths->pdata[0]), b->split) && !are_copies(a, b));
}

static int compare_joined(const void *first, const void *second)
{
    const placed *a = first;
    const placed *b = second;
    int order = strcmp(a->split, b->split);
    return order || !a->is_contested ? order : strcmp(a->paths->pdata[0], b->paths->pdata[0]);
}

/* The two rules for sets that would share a split's name: a directory such as val gives the split,
 * and writes that differ in a UUID join. In a table, such sets may be old and new rows. */
static bool settle_contests(GArray *all, bool is_in_table, tfdsname_error **error)
{
    placed *sets = &g_array_index(all, placed, 0);
    for (guint i = 0; !is_in_table && i < all->len; i++) {
        const char *split = sets[i].is_contested ? tn_split_of_dirs(sets[i].paths->pdata[0]) : NULL;
        if (split) {
            g_free(sets[i].split);
            sets[i].split = g_strdup(split);
        }
    }
    g_array_sort(all, compare_placed);
    mark_contested(all);
    for (guint i = 1; i < all->len; i++) {
        const placed *a = &sets[i - 1];
        const placed *b = &sets[i];
        if (tn_equal(a->split, b->split) && !belong_together(a, b) &&
            (is_in_table || !may_join(a, b)))
            return fail_two_sets(a, b, error);
    }
    g_array_sort(all, compare_joined);
    return true;
}

static bool add_splits(tn_loading *loading, GArray *all, tfdsname_error **error)
{
    size_t first = 0;
    for (guint i = 0; i < all->len; i++) {
        placed *one = &g_array_index(all, placed, i);
        placed *next = i + 1 < all->len && tn_equal(one->split, one[1].split) ? one + 1 : NULL;
        bool is_kin = next && are_kin(one, next);
        if (!require_whole(loading, one, error))
            return false;
        if (is_kin) {
            g_ptr_array_extend_and_steal(one->paths, next->paths);
            next->paths = one->paths;
            one->paths = tn_texts_new();
            continue;
        }
        if (one->set->firsts)
            g_ptr_array_sort(one->paths, tn_compare_numbered);
        for (guint k = 0; k < one->paths->len; k++) {
            if (!tn_list_shard(loading, "", tn_shard_of(one->paths->pdata[k]), error))
                return false;
        }
        if (!next &&
            !tn_list_split(loading, one->split, NULL, first, tn_listed(loading) - first, error))
            return false;
        first = next ? first : tn_listed(loading);
    }
    return true;
}

/* Credentials often reach no higher than the dataset, so a failure to look there only draws a
 * warning, and only where the answer decides whether sets join. */
static char *table_above(tn_loading *loading, bool is_contested)
{
    g_autoptr(tfdsname_error) cause = NULL;
    char *table = tn_table_around(loading->store, loading->dir, &cause);
    if (cause && is_contested)
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_TABLE,
                "can't tell whether %s lies in a table, whose files may hold deleted rows: %p",
                loading->dir, tn_message_of(cause));
    return table;
}

bool tn_list_sets(tn_loading *loading, const GPtrArray *paths, char **table, tfdsname_error **error)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    g_autofree char *start = tn_path_join(loading->dir, "");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = g_strconcat(start, paths->pdata[i], NULL);
        if (!tfdsname_sets_add(sets, path, strlen(path), error))
            return false;
    }
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(placed));
    g_array_set_clear_func(all, placed_clear);
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        placed one = {tn_sets_at(sets, i), tn_texts_new(), strlen(start)};
        tn_set_each(one.set, add_member, &one);
        const char *first = one.paths->pdata[0];
        one.split = tn_split_of_set(one.set, first, &one.place);
        one.dir = g_strndup(first, MAX((size_t)(tn_path_name(first) - first), 1) - 1);
        g_array_append_val(all, one);
    }
    g_array_sort(all, compare_placed);
    bool is_contested = mark_contested(all);
    if (!*table && (is_contested || tn_may_be_in_table(loading->dir, paths->pdata[0])))
        *table = table_above(loading, is_contested);
    if (is_contested && !settle_contests(all, *table != NULL, error))
        return false;
    warn_of_held_out(loading, all);
    return add_splits(loading, all, error);
}
