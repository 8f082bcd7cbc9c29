#include "plan/files.h"

#include "base/error.h"
#include "base/number.h"

typedef struct {
    uint64_t from;
    uint64_t to;
} interval;

/* What earlier terms took of one split, as sorted intervals that don't touch. */
typedef struct {
    GArray *shards;
    GArray *examples;
    bool whole;
} taken;

/* Adds an interval, and appends the parts of it that are new to `fresh`, unless that is NULL. */
static void cover(GArray **intervals, interval added, GArray *fresh)
{
    if (!*intervals)
        *intervals = g_array_new(FALSE, FALSE, sizeof(interval));
    const interval *all = (interval *)(void *)(*intervals)->data;
    guint first = 0;
    for (guint high = (*intervals)->len; first < high;) {
        guint middle = first + (high - first) / 2;
        if (all[middle].to < added.from)
            first = middle + 1;
        else
            high = middle;
    }
    guint end = first;
    interval merged = added;
    for (; end < (*intervals)->len && all[end].from <= added.to; end++) {
        if (fresh && added.from < all[end].from)
            g_array_append_vals(fresh, &(interval){added.from, all[end].from}, 1);
        added.from = MAX(added.from, all[end].to);
        merged = (interval){MIN(merged.from, all[end].from), MAX(merged.to, all[end].to)};
    }
    if (fresh && added.from < added.to)
        g_array_append_val(fresh, added);
    if (end > first)
        g_array_remove_range(*intervals, first, end - first);
    g_array_insert_val(*intervals, first, merged);
}

static void add_file(tn_files *files, const tn_split *split, uint64_t first, uint64_t count)
{
    tn_shard_range *last =
        files->ranges->len ? &g_array_index(files->ranges, tn_shard_range, files->ranges->len - 1)
                           : NULL;
    if (last && last->split == split && last->first + last->count == first)
        last->count += count;
    else if (count)
        g_array_append_vals(files->ranges, &(tn_shard_range){split, first, count, files->count}, 1);
    files->count += count;
}

/* A whole split after slices of it adds the shards they did not reach, and the empty ones. */
static void add_rest(tn_files *files, const tn_split *split, const GArray *seen)
{
    guint next = 0;
    for (uint64_t i = 0; i < split->shards; i++) {
        next += next < seen->len && g_array_index(seen, interval, next).to <= i;
        if (next == seen->len || i < g_array_index(seen, interval, next).from ||
            !tn_shard_length(split, i))
            add_file(files, split, i, 1);
    }
}

static void add_slice(tn_files *files, const tn_slice *slice, taken *before)
{
    const tn_split *split = slice->split;
    if (before->whole || (!slice->whole && slice->from == slice->to))
        return;
    before->whole = slice->whole;
    if (slice->whole && before->shards) {
        add_rest(files, split, before->shards);
    } else if (slice->whole) {
        add_file(files, split, 0, split->shards);
    } else {
        interval shards;
        tn_slice_shards(slice, &shards.from, &shards.to);
        g_autoptr(GArray) fresh = g_array_new(FALSE, FALSE, sizeof(interval));
        cover(&before->shards, shards, fresh);
        cover(&before->examples, (interval){slice->from, slice->to}, NULL);
        for (guint i = 0; i < fresh->len; i++) {
            interval part = g_array_index(fresh, interval, i);
            for (uint64_t index = part.from; index < part.to; index++) {
                if (tn_shard_length(split, index))
                    add_file(files, split, index, 1);
            }
        }
    }
}

/* How many examples are in the split's files, but in none of its slices. */
static uint64_t unselected(const tn_split *split, const taken *all)
{
    uint64_t count = 0;
    for (guint i = 0; !all->whole && all->shards && i < all->shards->len; i++) {
        interval shards = g_array_index(all->shards, interval, i);
        count += split->starts[shards.to] - split->starts[shards.from];
    }
    for (guint i = 0; !all->whole && all->examples && i < all->examples->len; i++)
        count -= g_array_index(all->examples, interval, i).to -
                 g_array_index(all->examples, interval, i).from;
    return count;
}

static int compare_ranges(const void *first, const void *second)
{
    const tn_shard_range *a = first;
    const tn_shard_range *b = second;
    return a->split != b->split ? (a->split > b->split ? 1 : -1) : tn_order(a->first, b->first);
}

static void shuffle_files(tn_files *files, const tfdsname_options *options)
{
    g_autoptr(GArray) ranges = files->ranges;
    files->ranges = g_array_sized_new(FALSE, FALSE, sizeof(tn_shard_range), (guint)files->count);
    for (guint i = 0; i < ranges->len; i++) {
        tn_shard_range range = g_array_index(ranges, tn_shard_range, i);
        for (uint64_t k = 0; k < range.count; k++)
            g_array_append_vals(files->ranges, &(tn_shard_range){range.split, range.first + k, 1},
                                1);
    }
    tn_shuffle(files->ranges, options->seed, options->epoch);
    for (guint i = 0; i < files->ranges->len; i++)
        g_array_index(files->ranges, tn_shard_range, i).place = i;
}

bool tn_files_init(tn_files *files, tn_selection *selection, tfdsname_error **warnings,
                   tfdsname_error **error)
{
    const tfdsname_dataset *dataset = selection->dataset;
    *files = (tn_files){.ranges = g_array_new(FALSE, FALSE, sizeof(tn_shard_range))};
    g_autofree taken *splits = g_new0(taken, dataset->split_count);
    for (tn_slice slice; tn_selection_next(selection, &slice);)
        add_slice(files, &slice, &splits[slice.split - dataset->splits]);
    for (size_t i = 0; i < dataset->split_count; i++) {
        files->unselected = tn_add(files->unselected, unselected(&dataset->splits[i], &splits[i]));
        g_clear_pointer(&splits[i].shards, g_array_unref);
        g_clear_pointer(&splits[i].examples, g_array_unref);
    }
    bool is_by_rows = selection->by_examples && selection->options->worker_count;
    if (selection->options->is_shuffled && !is_by_rows) {
        if (!tn_limit_shuffle(files->count, error))
            return false;
        shuffle_files(files, selection->options);
    }
    files->sorted = g_array_copy(files->ranges);
    g_array_sort(files->sorted, compare_ranges);
    files->share =
        tn_share_deal(selection->by_examples ? tn_options(NULL) : selection->options, files->count);
    tn_share_warn(files->share, files->count, "file", warnings);
    return true;
}

void tn_files_clear(tn_files *files)
{
    g_clear_pointer(&files->ranges, g_array_unref);
    g_clear_pointer(&files->sorted, g_array_unref);
}

bool tn_files_has(const tn_files *files, const tn_split *split, uint64_t index)
{
    const tn_shard_range wanted = {.split = split, .first = index};
    guint after = 0;
    for (guint high = files->sorted->len; after < high;) {
        guint middle = after + (high - after) / 2;
        if (compare_ranges(&g_array_index(files->sorted, tn_shard_range, middle), &wanted) <= 0)
            after = middle + 1;
        else
            high = middle;
    }
    const tn_shard_range *range =
        after ? &g_array_index(files->sorted, tn_shard_range, after - 1) : NULL;
    return range && range->split == split && index - range->first < range->count &&
           tn_share_has(files->share, range->place + index - range->first);
}
