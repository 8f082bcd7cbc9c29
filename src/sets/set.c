/* A shard set, and what it can be asked once it is finished. */
#include "sets/set.h"

#include "base/extensions.h"
#include "base/number.h"
#include "pattern/escape.h"
#include "sets/map.h"
#include "sets/stamps.h"
#include "shard/numbering.h"

size_t tn_set_key(const char *path, size_t length, const tn_numbering *at, char key[TN_KEY_SIZE])
{
    size_t rest = at->total_end + (at->has_hash ? TN_HASH_LENGTH : 0);
    key[0] = (char)(at->index_end == at->index ? '-' : (at->has_hash ? 'A' : 'a') + at->spelling);
    char *end = mempcpy(key + 1, path, at->index);
    *end++ = '/';
    end = mempcpy(end, path + at->index_end, at->total_end - at->index_end);
    end = mempcpy(end, path + rest, length - rest);
    *end++ = '\0';
    return (size_t)(end - key);
}

tn_set *tn_set_new(const char *path, size_t length, const tn_numbering *at)
{
    char key[TN_KEY_SIZE];
    size_t size = tn_set_key(path, length, at, key);
    tn_set *set = g_malloc0(sizeof *set + size);
    memcpy(set->key, key, size);
    set->spelling = at->spelling;
    set->prefix_length = (uint16_t)at->index;
    set->total_length = (uint16_t)(at->total_end - at->index_end);
    set->total_start = (uint16_t)at->total;
    set->total = tn_total_of(path, at);
    set->hashed = at->has_hash ? g_array_new(FALSE, FALSE, sizeof(tn_hashed)) : NULL;
    return set;
}

size_t tn_set_name_start(const tn_set *set)
{
    const char *slash = memrchr(tn_set_prefix(set), '/', set->prefix_length);
    return slash ? (size_t)(slash - tn_set_prefix(set)) + 1 : 0;
}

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

/* Training steps and times are not expected to follow each other. */
static bool may_skip(const tn_set *set)
{
    char first[TN_INDEX_DIGITS + 1];
    return tn_ends_in_step(tn_set_prefix(set), set->prefix_length) ||
           tn_is_time(first, (size_t)g_snprintf(first, sizeof first, "%" PRIu64, set->first));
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
        set->first = set->is_rank ? 0 : MIN(set->first, set->last);
        set->is_gapless |= set->indexes.count > 1 && may_skip(set);
        return;
    }
    if (set->spelling == TN_RANK_OF) {
        set->last = MAX(set->total, 1) - 1;
        return;
    }
    bool has_zero = has_value(set, 0);
    bool has_total = has_value(set, set->total);
    bool from_one = set->spelling == TN_PART_OF || tn_path_roles(tn_set_suffix(set)) & TN_WEIGHTS;
    set->first = set->total && tn_counts_from_one(has_zero, has_total || from_one);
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
    if (set->paths)
        g_string_free(set->paths, TRUE);
    g_free(set);
}

uint64_t tn_set_present(const tn_set *set)
{
    return set->hashed ? set->hashed->len : MAX(set->indexes.count, 1);
}

static void put_letters(tn_buffer *out, tn_index index)
{
    char letters[TN_INDEX_DIGITS];
    for (int i = index.width; i--; index.value /= 26)
        letters[i] = (char)('a' + index.value % 26);
    tn_put(out, letters, (size_t)index.width);
}

size_t tn_set_path(const tn_set *set, tn_index index, uint64_t hash,
                   char path[TFDSNAME_TEXT_MAX + 1])
{
    tn_buffer out = {path, TFDSNAME_TEXT_MAX + 1, 0};
    const char *suffix = tn_set_suffix(set);
    tn_put(&out, tn_set_prefix(set), set->prefix_length);
    if (set->spelling == TN_LETTERS)
        put_letters(&out, index);
    else if (set->indexes.count)
        tn_put_number(&out, index.value, index.width);
    tn_put(&out, suffix, set->total_length);
    if (set->hashed && !set->paths) {
        char text[TN_HASH_LENGTH + 1];
        tn_put(&out, text, (size_t)g_snprintf(text, sizeof text, "-%016" PRIx64, hash));
    }
    tn_put(&out, suffix + set->total_length, strlen(suffix + set->total_length));
    return MIN(tn_finish(&out), TFDSNAME_TEXT_MAX);
}

const char *tn_set_first_path(const tn_set *set, char path[TFDSNAME_TEXT_MAX + 1])
{
    tn_index first = {0};
    tn_indexes_next(&set->indexes, &first);
    tn_set_path(set, first, 0, path);
    return path;
}

void tn_set_each(const tn_set *set, tn_member_fn *take, void *data)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    if (!set->indexes.count)
        take(path, tn_set_path(set, (tn_index){0}, 0, path), (tn_index){0}, data);
    for (guint i = 0; set->hashed && i < set->hashed->len; i++) {
        tn_hashed member = g_array_index(set->hashed, tn_hashed, i);
        const char *kept = set->paths ? set->paths->str + member.hash : NULL;
        if (kept)
            take(kept, strlen(kept), member.index, data);
        else
            take(path, tn_set_path(set, member.index, member.hash, path), member.index, data);
    }
    for (tn_index at = {0}; !set->hashed && tn_indexes_next(&set->indexes, &at); at.width++)
        take(path, tn_set_path(set, at, 0, path), at, data);
}

/* Braces have no range for letters, so these are listed. */
static char *pattern_of_letters(const tn_set *set, const GArray *series)
{
    GString *out = g_string_new(NULL);
    bool several = tn_series_sum(series) > 1;
    const char *before = several ? "{" : "";
    tn_escape_pattern(out, tn_set_prefix(set), set->prefix_length, false);
    for (guint i = 0; i < series->len; i++) {
        tn_series one = g_array_index(series, tn_series, i);
        for (uint64_t k = 0; k < one.count; k++, before = ",") {
            char text[TN_INDEX_DIGITS];
            tn_buffer letters = {text, sizeof text, 0};
            put_letters(&letters, (tn_index){one.first + k * one.step, one.width});
            g_string_append_printf(out, "%s%.*s", before, one.width, text);
        }
    }
    return g_string_free(g_string_append(out, several ? "}" : ""), FALSE);
}

/* Appends `text`, with one `*` for each stretch in which `masked` differs from it. */
static void append_starred(GString *out, const char *text, const char *masked, size_t length)
{
    for (size_t start = 0, end = 0; start < length; start = end) {
        bool is_stamp = text[start] != masked[start];
        while (end < length && (text[end] != masked[end]) == is_stamp)
            end++;
        if (is_stamp)
            g_string_append_c(out, '*');
        else
            tn_escape_pattern(out, text + start, end - start, false);
    }
}

static char *pattern_of_stamped(const tn_set *set, const GArray *series)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    size_t length = tn_set_path(set, (tn_index){0, 1}, 0, path);
    g_autofree char *masked = g_strdup(path);
    tn_mask_stamps(masked, tn_set_name_start(set), length, true);
    GString *out = g_string_new(NULL);
    append_starred(out, path, masked, set->prefix_length);
    tn_append_series(out, "", 0, series);
    size_t rest = set->prefix_length + 1U;
    append_starred(out, path + rest, masked + rest, length - rest);
    return g_string_free(out, FALSE);
}

char *tn_set_pattern_of(const tn_set *set, const GArray *series)
{
    const char *suffix = tn_set_suffix(set);
    if (set->spelling == TN_LETTERS)
        return pattern_of_letters(set, series);
    if (set->stamps_vary)
        return pattern_of_stamped(set, series);
    if (!set->hashed)
        return tn_series_pattern(tn_set_prefix(set), set->prefix_length, series, suffix);
    GString *out = g_string_new(NULL);
    tn_append_series(out, tn_set_prefix(set), set->prefix_length, series);
    g_string_append_printf(out, "%.*s-*", set->total_length, suffix);
    tn_escape_pattern(out, suffix + set->total_length, strlen(suffix + set->total_length), false);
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

/* Lists in braces the words in which the kept paths differ. */
static char *pattern_of_paths(const tn_set *set)
{
    const char *first = set->paths->str;
    const char *first_end = first + strlen(first);
    const char *all_end = first + set->paths->len;
    size_t head = SIZE_MAX;
    size_t tail = SIZE_MAX;
    size_t shortest = SIZE_MAX;
    for (const char *path = first, *end; path < all_end; path = end + 1) {
        end = path + strlen(path);
        shortest = MIN(shortest, (size_t)(end - path));
        size_t same = 0;
        while (same < MIN(head, shortest) && path[same] == first[same])
            same++;
        head = same;
        for (same = 0; same < MIN(tail, shortest) && *(end - 1 - same) == *(first_end - 1 - same);)
            same++;
        tail = same;
    }
    tail = MIN(tail, shortest - head);
    while (head && g_ascii_isalnum(first[head - 1]))
        head--;
    while (tail && g_ascii_isalnum(*(first_end - tail)))
        tail--;
    GString *out = g_string_new(NULL);
    tn_escape_pattern(out, first, head, false);
    for (guint i = 0; i < set->hashed->len; i++) {
        const char *path = first + g_array_index(set->hashed, tn_hashed, i).hash;
        g_string_append_c(out, i ? ',' : '{');
        tn_escape_pattern(out, path + head, strlen(path) - head - tail, true);
    }
    tn_escape_pattern(g_string_append_c(out, '}'), first_end - tail, tail, false);
    return g_string_free(out, FALSE);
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
    if (set->paths)
        return pattern_of_paths(set);
    if (set->spelling == TN_LETTERS) {
        g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(tn_series));
        for (tn_series series = {0}; next_series(set, &series);)
            g_array_append_val(members, series);
        return pattern_of_letters(set, members);
    }
    GString *out = g_string_new(NULL);
    const char *rest = tn_set_suffix(set);
    tn_series all;
    if (!(flags & TFDSNAME_SETS_BRACES) && is_full(set, &all) &&
        tn_append_shorthand(out, tn_set_prefix(set), set->prefix_length, all, rest))
        return g_string_free(out, FALSE);
    if (tn_set_present(set) == 1 && !set->hashed) {
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_escape_pattern(out, path, tn_set_path(set, set->indexes.only, 0, path), false);
        return g_string_free(out, FALSE);
    }
    tn_escape_pattern(out, tn_set_prefix(set), set->prefix_length, false);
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
    tn_escape_pattern(out, rest, strlen(rest), false);
    return g_string_free(out, FALSE);
}

/* Whether a file in another set has a first number from `first` to `last`. */
static bool is_filled(const tn_set *set, uint64_t first, uint64_t last)
{
    tn_index at = {first, 0};
    return set->is_by_first && tn_indexes_next(&set->firsts->indexes, &at) && at.value <= last;
}

static bool next_gap(const tn_set *set, uint64_t from, uint64_t *first, uint64_t *last)
{
    if (!set->indexes.count || !set->total || set->is_gapless)
        return false;
    for (from = MAX(from, set->first); from <= set->last;) {
        tn_index at = {from, 0};
        if (tn_indexes_next(&set->indexes, &at) && at.value == from) {
            from = tn_indexes_series_end(&set->indexes, at);
        } else if (is_filled(set, from, at.value - 1)) {
            from = at.value;
        } else {
            *first = from;
            *last = MIN(at.value - 1, set->last);
            return true;
        }
    }
    return false;
}

/* The width that a missing index is padded to: the least among the members. Ranks and IofN are
 * mostly written without padding, so there it takes a member to show some. */
static int padding_of(const tn_set *set)
{
    int width = TN_INDEX_DIGITS;
    bool is_padded = !set->is_rank && set->spelling != TN_RANK_OF && set->spelling != TN_PART_OF;
    for (tn_series series = {0}; next_series(set, &series);) {
        width = MIN(width, series.width);
        is_padded |= series.width > tn_digit_count(series.first);
    }
    return is_padded ? width : 1;
}

GArray *tn_set_missing(const tn_set *set)
{
    GArray *missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    int padding = padding_of(set);
    uint64_t base = set->spelling == TN_LETTERS ? 26 : 10;
    uint64_t first;
    for (uint64_t from = 0, last; next_gap(set, from, &first, &last); from = last + 1) {
        for (uint64_t too_wide = base, digits = 1; first <= last; too_wide *= base, digits++) {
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
    return set->total || (has_value(set, 0) && set->spelling != TN_RANK_OF)
               ? set->last - set->first + 1
               : 0;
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
