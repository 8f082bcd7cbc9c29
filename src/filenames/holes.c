#include "filenames/holes.h"

#include "base/path.h"
#include "filenames/shard_name.h"
#include "sets/stamps.h"

enum { MOST_COMPARED = 1000000 }; /* absent numbers that are looked for among the neighbours */
enum { FIRST_YEAR = 1900, LAST_YEAR = 2100 };

/* The first file of a set, and where its index is. */
typedef struct {
    const tn_set *set;
    char path[TFDSNAME_TEXT_MAX + 1];
    const char *name, *index, *rest;
} sample;

static bool follows(const sample *s, const char *const *words)
{
    size_t end = (size_t)(s->index - s->path);
    return tn_follows_one_of(s->path, end - (end && s->index[-1] == '.'), words);
}

static bool counts_shards(const sample *s)
{
    return follows(s, (const char *const[]){"part", "shard", "chunk", NULL});
}

static bool is_padded(const sample *s)
{
    return *s->index == '0' && s->rest - s->index > 1;
}

/* A task without rows writes no file: Spark's part-00007-UUID, and Hive's 000007_0. */
static bool counts_tasks(const sample *s)
{
    g_autofree char *rest = g_strdup(s->rest);
    return tn_mask_stamps(rest, 0, strlen(rest), false) ||
           (s->index == s->name && s->rest - s->index == 6 && *s->rest == '_' &&
            tn_is_digit(s->rest[1]) && !tn_is_digit(s->rest[2]));
}

static bool is_year(const char *digits)
{
    uint64_t year = tn_number(digits, digits + 4);
    return tn_skip_digits(digits) - digits >= 4 && year >= FIRST_YEAR && year < LAST_YEAR;
}

/* 2024, 20240131, seconds since 1970, or the month, day or hour in 2024-01-31T23 or 2024/01/31. */
static bool is_date(const sample *s)
{
    ptrdiff_t digits = s->rest - s->index;
    if (digits > 2)
        return (digits % 2 == 0 && is_year(s->index)) || (digits >= 10 && *s->index != '0');
    const char *at = s->index;
    for (int fields = 0; fields < 3 && at - s->path >= 2 && strchr("-_./T", at[-1]); fields++) {
        const char *end = --at;
        while (at > s->path && tn_is_digit(at[-1]))
            at--;
        if (end - at != 2)
            return end - at >= 4 && (end - at) % 2 == 0 && end - at <= 8 && is_year(at);
    }
    return false;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* The largest step at which all members lie from the first. */
static uint64_t stride_of(const tn_set *set)
{
    uint64_t stride = 0;
    for (tn_index at = {0}; stride != 1 && tn_indexes_next(&set->indexes, &at); at.width++)
        stride = common_divisor(at.value - set->first, stride);
    return stride;
}

/* Such as 1, 5, 10, 25 and 100 percent; or the offsets 0, 5000 and 10000. */
static bool are_round(const tn_set *set)
{
    enum { FEWEST = 3 };
    bool are_percents = set->last >= 10 && set->last <= 100 && set->first;
    for (tn_index at = {3, 0}; are_percents && tn_indexes_next(&set->indexes, &at); at.width++)
        are_percents = at.value % 5 == 0;
    return set->indexes.count >= FEWEST && (are_percents || stride_of(set) % 10 == 0);
}

static bool skips_by_design(const sample *s)
{
    static const char *const before[] = {"layer", "layers", "year",    "month", "week", "day",
                                         "hour",  "pct",    "percent", "seed",  NULL};
    static const char *const after[] = {"%", "pct", "percent", "perc", NULL};
    const char *unit = s->rest + (*s->rest == '_' || *s->rest == '-');
    for (const char *const *word = after; *word; word++) {
        if (!g_ascii_strncasecmp(unit, *word, strlen(*word)))
            return true;
    }
    return counts_tasks(s) || follows(s, before) ||
           (!counts_shards(s) && (is_date(s) || are_round(s->set)));
}

/* In base16.c and base64.c the numbers count nothing: few are there, none is padded, they start
 * anywhere, and the files hold no data. */
static bool is_set_by_chance(const sample *s, const GArray *missing)
{
    return s->set->first > 1 && !is_padded(s) && tn_series_sum(missing) > tn_set_present(s->set) &&
           !tn_is_shard_name(s->path);
}

/* Files that count on their own, as train/0 and val/0 do, say nothing of each other's numbers. */
static bool share_one_count(GHashTable *numbers, GHashTable *own, const tn_set *set)
{
    for (tn_index at = {0}; tn_indexes_next(&set->indexes, &at); at.width++) {
        if (tn_number_count(numbers, at.value) > tn_number_count(own, at.value))
            return false;
    }
    return true;
}

/* Takes out the numbers that those files have, and those that are off the stride. */
static void excuse(GArray **missing, GHashTable *numbers, uint64_t first, uint64_t stride)
{
    g_autoptr(GArray) all = *missing;
    *missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    for (guint i = 0; i < all->len; i++) {
        tn_series gap = g_array_index(all, tn_series, i);
        for (uint64_t number = gap.first; number <= tn_series_last(gap); number += gap.step) {
            if (!tn_number_count(numbers, number) && (number - first) % stride == 0)
                tn_series_append(*missing, (tn_series){number, 1, 1, gap.width});
        }
    }
}

/* Gives whether the numbers, with those of the files that share their count, start at 0 or 1. */
static bool excuse_neighbours(tn_neighbours *neighbours, const sample *s, GArray **missing)
{
    const tn_set *set = s->set;
    GHashTable *own = tn_numbers_around(neighbours, set, TN_SAME_NAME);
    bool starts_low = tn_number_count(own, 0) || tn_number_count(own, 1);
    excuse(missing, own, 0, 1);
    /* A task of a partitioned write has a file in each partition that it had rows for. */
    bool is_in_partition = memchr(s->path, '=', (size_t)(s->name - s->path));
    for (tn_likeness like = TN_SAME_ENDING; (*missing)->len && like <= TN_IN_SIBLINGS; like++) {
        GHashTable *numbers = tn_numbers_around(neighbours, set, like);
        if (!numbers || !own || g_hash_table_size(numbers) == g_hash_table_size(own))
            continue;
        if (share_one_count(numbers, own, set)) {
            uint64_t before = tn_series_sum(*missing);
            excuse(missing, numbers, 0, 1);
            if (tn_series_sum(*missing) == before)
                continue;
            /* Of a set that is dealt by a remainder, one directory reports each hole. */
            if (set->indexes.count > 2)
                excuse(missing, NULL, set->first, stride_of(set));
            starts_low |= tn_number_count(numbers, 0) || tn_number_count(numbers, 1);
        } else if (like == TN_IN_SIBLINGS && is_in_partition) {
            excuse(missing, numbers, 0, 1);
        }
    }
    return starts_low;
}

GArray *tn_set_holes(tn_neighbours *neighbours, const tn_set *set, bool *is_proven)
{
    GArray *missing = tn_set_missing(set);
    *is_proven = set->total != TFDSNAME_UNKNOWN;
    if (*is_proven || !missing->len)
        return missing;
    sample s = {set};
    s.name = tn_path_name(tn_set_first_path(set, s.path));
    s.index = s.path + set->prefix_length;
    s.rest = tn_skip_digits(s.index);
    bool has_digits = set->spelling != TN_LETTERS;
    if (has_digits && (skips_by_design(&s) || is_set_by_chance(&s, missing)))
        return g_array_set_size(missing, 0);
    bool starts_low = set->first <= 1;
    if (has_digits && tn_series_sum(missing) <= MOST_COMPARED)
        starts_low |= excuse_neighbours(neighbours, &s, &missing);
    *is_proven = starts_low && (is_padded(&s) || counts_shards(&s)) && tn_is_likely_shard(s.path);
    return missing;
}

bool tn_is_all_of_set(tn_neighbours *neighbours, const tn_set *set)
{
    GHashTable *numbers = tn_numbers_around(neighbours, set, TN_SAME_NAME);
    return numbers && g_hash_table_size(numbers) <= set->indexes.count;
}
