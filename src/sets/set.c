/* What a finished shard set can be asked. */
#include "sets/set.h"

#include "base/extensions.h"
#include "base/number.h"
#include "pattern/escape.h"
#include "sets/map.h"
#include "shard/numbering.h"

static int compare_hashed(const void *first, const void *second)
{
    const tn_hashed *a = first;
    const tn_hashed *b = second;
    if (a->index.value != b->index.value)
        return tn_order(a->index.value, b->index.value);
    return a->index.width != b->index.width ? a->index.width - b->index.width
                                            : tn_order(a->hash, b->hash);
}

static void sort_hashed(GArray *hashed)
{
    g_array_sort(hashed, compare_hashed);
    tn_hashed *all = &g_array_index(hashed, tn_hashed, 0);
    guint kept = 1;
    for (guint i = 1; i < hashed->len; i++) {
        if (compare_hashed(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    }
    g_array_set_size(hashed, kept);
}

/* Steps through the members, a series of neighbours at a time. `series` starts as zeros. */
static bool next_series(const tn_set *set, tn_series *series)
{
    tn_index at = {series->count ? tn_series_last(*series) : series->first, series->width + 1};
    if (!tn_indexes_next(&set->indexes, &at))
        return false;
    *series =
        (tn_series){at.value, tn_indexes_series_end(&set->indexes, at) - at.value, 1, at.width};
    return true;
}

static bool has_value(const tn_set *set, uint64_t value)
{
    tn_index at = {value, 0};
    return tn_indexes_next(&set->indexes, &at) && at.value == value;
}

void tn_set_finish(tn_set *set)
{
    tn_indexes_sort(&set->indexes);
    if (set->hashed)
        sort_hashed(set->hashed);
    if (set->total == TFDSNAME_UNKNOWN) {
        set->first = UINT64_MAX;
        for (tn_series series = {0}; next_series(set, &series); set->last = tn_series_last(series))
            set->first = MIN(set->first, series.first);
        set->first = MIN(set->first, set->last);
        return;
    }
    bool has_zero = has_value(set, 0);
    bool has_total = has_value(set, set->total);
    bool is_weights = tn_path_roles(tn_set_suffix(set)) & TN_WEIGHTS;
    set->first = set->total && tn_counts_from_one(has_zero, has_total || is_weights);
    set->last = has_total || set->first || !set->total ? set->total : set->total - 1;
}

void tn_set_free(void *data)
{
    tn_set *set = data;
    if (!set)
        return;
    tn_indexes_clear(&set->indexes);
    if (set->hashed)
        g_array_unref(set->hashed);
    g_free(set);
}

uint64_t tn_set_present(const tn_set *set)
{
    return set->hashed ? set->hashed->len : MAX(set->indexes.count, 1);
}

size_t tn_set_path(const tn_set *set, tn_index index, uint64_t hash,
                   char path[TFDSNAME_TEXT_MAX + 1])
{
    tn_buffer out = {path, TFDSNAME_TEXT_MAX + 1, 0};
    const char *suffix = tn_set_suffix(set);
    tn_put(&out, tn_set_prefix(set), set->prefix_length);
    if (set->indexes.count)
        tn_put_number(&out, index.value, index.width);
    tn_put(&out, suffix, set->total_length);
    if (set->hashed) {
        char text[TN_HASH_LENGTH + 1];
        tn_put(&out, text, (size_t)g_snprintf(text, sizeof text, "-%016" PRIx64, hash));
    }
    tn_put(&out, suffix + set->total_length, strlen(suffix + set->total_length));
    return MIN(tn_finish(&out), TFDSNAME_TEXT_MAX);
}

void tn_set_each(const tn_set *set, tn_member_fn *take, void *data)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    if (!set->indexes.count)
        take(path, tn_set_path(set, (tn_index){0}, 0, path), (tn_index){0}, data);
    for (guint i = 0; set->hashed && i < set->hashed->len; i++) {
        tn_hashed member = g_array_index(set->hashed, tn_hashed, i);
        take(path, tn_set_path(set, member.index, member.hash, path), member.index, data);
    }
    for (tn_index at = {0}; !set->hashed && tn_indexes_next(&set->indexes, &at); at.width++)
        take(path, tn_set_path(set, at, 0, path), at, data);
}

char *tn_set_pattern_of(const tn_set *set, const GArray *series)
{
    const char *suffix = tn_set_suffix(set);
    if (!set->hashed)
        return tn_series_pattern(tn_set_prefix(set), set->prefix_length, series, suffix);
    GString *out = g_string_new(NULL);
    tn_append_series(out, tn_set_prefix(set), set->prefix_length, series);
    g_string_append_printf(out, "%.*s-*", set->total_length, suffix);
    tn_escape_pattern(out, suffix + set->total_length, strlen(suffix + set->total_length), 0);
    return g_string_free(out, FALSE);
}

static void append_hashed(GString *out, const tn_set *set)
{
    for (guint i = 0; i < set->hashed->len; i++) {
        tn_hashed member = g_array_index(set->hashed, tn_hashed, i);
        g_string_append_printf(out, "%s%0*" PRIu64 "%.*s-%016" PRIx64,
                               i                      ? ","
                               : set->hashed->len > 1 ? "{"
                                                      : "",
                               member.index.width, member.index.value, set->total_length,
                               tn_set_suffix(set), member.hash);
    }
    g_string_append(out, set->hashed->len > 1 ? "}" : "");
}

/* Whether the members are just 0 to total - 1, in one width. */
static bool is_full(const tn_set *set, tn_series *all)
{
    *all = (tn_series){0, 0, 1, 0};
    for (tn_series series = {0}; set->indexes.count == set->total && next_series(set, &series);) {
        if (series.first != all->count || (all->width && series.width != all->width))
            return false;
        *all = (tn_series){0, all->count + series.count, 1, series.width};
    }
    return all->count && !set->hashed;
}

char *tn_set_pattern(const tn_set *set, unsigned flags)
{
    GString *out = g_string_new(NULL);
    const char *rest = tn_set_suffix(set);
    tn_series all;
    if (!(flags & TFDSNAME_SETS_BRACES) && is_full(set, &all) &&
        tn_append_shorthand(out, tn_set_prefix(set), set->prefix_length, all, rest))
        return g_string_free(out, FALSE);
    if (tn_set_present(set) == 1 && !set->hashed) {
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_escape_pattern(out, path, tn_set_path(set, set->indexes.only, 0, path), 0);
        return g_string_free(out, FALSE);
    }
    tn_escape_pattern(out, tn_set_prefix(set), set->prefix_length, 0);
    if (set->hashed) {
        append_hashed(out, set);
        rest += set->total_length;
    } else {
        tn_braces braces;
        tn_braces_begin(&braces, out);
        for (tn_series series = {0}; next_series(set, &series);)
            tn_braces_add(&braces, series);
        tn_braces_end(&braces);
    }
    tn_escape_pattern(out, rest, strlen(rest), 0);
    return g_string_free(out, FALSE);
}

static bool next_gap(const tn_set *set, uint64_t from, uint64_t *first, uint64_t *last)
{
    if (!set->indexes.count || !set->total)
        return false;
    for (from = MAX(from, set->first); from <= set->last;) {
        tn_index at = {from, 0};
        if (!tn_indexes_next(&set->indexes, &at) || at.value > from) {
            *first = from;
            *last = MIN(at.value - 1, set->last);
            return true;
        }
        from = tn_indexes_series_end(&set->indexes, at);
    }
    return false;
}

/* The width that a missing index is padded to: the least among the members. */
static int padding_of(const tn_set *set)
{
    int width = TN_INDEX_DIGITS;
    for (tn_series series = {0}; next_series(set, &series);)
        width = MIN(width, series.width);
    return width;
}

GArray *tn_set_missing(const tn_set *set)
{
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    int padding = padding_of(set);
    uint64_t first;
    for (uint64_t from = 0, last; next_gap(set, from, &first, &last); from = last + 1) {
        for (uint64_t too_wide = 10, digits = 1; first <= last; too_wide *= 10, digits++) {
            if (first >= too_wide || (int)digits < padding)
                continue;
            tn_series same_width = {first, MIN(last + 1, too_wide) - first, 1, (int)digits};
            g_array_append_val(missing, same_width);
            first += same_width.count;
        }
    }
    return missing;
}

char *tfdsname_sets_pattern(const tfdsname_sets *sets, size_t i, unsigned flags)
{
    const tn_set *set = tn_sets_at(sets, i);
    return set ? tn_set_pattern(set, flags) : NULL;
}

uint64_t tfdsname_sets_present(const tfdsname_sets *sets, size_t i)
{
    const tn_set *set = tn_sets_at(sets, i);
    return set ? tn_set_present(set) : 0;
}

uint64_t tfdsname_sets_expected(const tfdsname_sets *sets, size_t i)
{
    const tn_set *set = tn_sets_at(sets, i);
    if (!set || set->total == TFDSNAME_UNKNOWN)
        return set ? TFDSNAME_UNKNOWN : 0;
    return set->total || has_value(set, 0) ? set->last - set->first + 1 : 0;
}

bool tfdsname_sets_missing(const tfdsname_sets *sets, size_t i, uint64_t from, uint64_t *first,
                           uint64_t *last)
{
    const tn_set *set = tn_sets_at(sets, i);
    return set && next_gap(set, from, first, last);
}

size_t tfdsname_sets_map(const tfdsname_sets *sets, size_t i, char *buffer, size_t size)
{
    const tn_set *set = tn_sets_at(sets, i);
    tn_map map = {0};
    if (set && set->indexes.count) {
        tn_map_init(&map, set->first, set->last);
        for (tn_series series = {0}; next_series(set, &series) && series.first <= set->last;)
            tn_map_add(&map, series, TN_MAP_PRESENT);
        uint64_t first;
        for (uint64_t from = 0, last; next_gap(set, from, &first, &last); from = last + 1)
            tn_map_add(&map, (tn_series){first, last - first + 1, 1, 0}, TN_MAP_MISSING);
    }
    return tn_map_write(&map, buffer, size);
}

const tn_set *tn_sets_at(const tfdsname_sets *sets, size_t i)
{
    return sets->finished && i < sets->finished->len ? sets->finished->pdata[i] : NULL;
}
