/*
 * No step costs a pass over the examples. The node's rows are shuffled once, and the later steps
 * work on places: slices without a split, which count through the examples of those rows.
 */
#include "plan/epoch.h"

#include "base/error.h"
#include "base/limits.h"

/* Copies ranges of examples from one sequence to a new one, going forward only. */
typedef struct {
    const GArray *from;
    GArray *to;
    bool joins; /* slices that continue each other, so that a file is not opened anew for each */
    guint slice;
    uint64_t start; /* of that slice, in `from` */
} copier;

static copier copier_of(const GArray *from, bool joins)
{
    return (copier){from, g_array_new(FALSE, FALSE, sizeof(tn_slice)), joins};
}

static void append(copier *c, tn_slice slice)
{
    tn_slice *last = c->to->len ? &g_array_index(c->to, tn_slice, c->to->len - 1) : NULL;
    bool continues = last && last->split == slice.split && last->to == slice.from;
    if (continues && c->joins)
        last->to = slice.to;
    else
        g_array_append_val(c->to, slice);
}

/* Moves on to the slice that holds this example, and gives the example's number in its split. */
static uint64_t find(copier *c, uint64_t example)
{
    if (example < c->start)
        c->start = c->slice = 0;
    const tn_slice *slice = &g_array_index(c->from, tn_slice, c->slice);
    for (; example - c->start >= slice->to - slice->from; slice++, c->slice++)
        c->start += slice->to - slice->from;
    return slice->from + example - c->start;
}

/* The slices after the first are copied at once. */
static void copy_range(copier *c, uint64_t first, uint64_t count)
{
    if (!count)
        return;
    uint64_t from = find(c, first);
    const tn_slice *head = &g_array_index(c->from, tn_slice, c->slice);
    uint64_t to = find(c, first + count - 1) + 1;
    const tn_slice *tail = &g_array_index(c->from, tn_slice, c->slice);
    append(c, (tn_slice){head->split, from, head == tail ? to : head->to});
    if (head == tail)
        return;
    g_array_append_vals(c->to, head + 1, (guint)(tail - head));
    g_array_index(c->to, tn_slice, c->to->len - 1).to = to;
}

static void replace(GArray **sequence, GArray *with)
{
    g_array_unref(*sequence);
    *sequence = with;
}

/* Keeps `count` examples from `first` on, wrapping round as often as that takes. */
static void keep(GArray **sequence, uint64_t total, uint64_t first, uint64_t count)
{
    copier c = copier_of(*sequence, false);
    for (uint64_t taken; total && count; count -= taken, first = 0) {
        first %= total;
        taken = MIN(count, total - first);
        copy_range(&c, first, taken);
    }
    replace(sequence, c.to);
}

/* Keeps the examples of the rows that are at these places. */
static void pick(GArray **rows, const GArray *places)
{
    copier c = copier_of(*rows, false);
    for (guint i = 0; i < places->len; i++) {
        tn_slice place = g_array_index(places, tn_slice, i);
        copy_range(&c, place.from, place.to - place.from);
    }
    replace(rows, c.to);
}

static uint64_t shards_in(const GArray *slices)
{
    uint64_t count = 0;
    for (guint i = 0; i < slices->len; i++) {
        uint64_t first;
        uint64_t end;
        tn_slice_shards(&g_array_index(slices, tn_slice, i), &first, &end);
        count += end - first;
    }
    return count;
}

/* Sets `start` to the number that says where the sequence starts. */
static bool shuffle(GArray **sequence, uint64_t *start, const tfdsname_options *options,
                    tfdsname_error **error)
{
    if (!tn_limit_shuffle(shards_in(*sequence), error))
        return false;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(tn_slice));
    for (guint i = 0; i < (*sequence)->len; i++) {
        const tn_slice *slice = &g_array_index(*sequence, tn_slice, i);
        const uint64_t *starts = slice->split->starts;
        uint64_t shard;
        uint64_t end;
        tn_slice_shards(slice, &shard, &end);
        for (; shard < end; shard++) {
            tn_slice row = {slice->split, MAX(slice->from, starts[shard]),
                            MIN(slice->to, starts[shard + 1])};
            if (row.from < row.to)
                g_array_append_val(rows, row);
        }
    }
    *start = tn_shuffle(rows, options->seed, options->epoch);
    replace(sequence, g_steal_pointer(&rows));
    return true;
}

/* Returns how many of `total` examples one interruption leaves, and copies them if `c` is given. */
static uint64_t resume_once(const tn_resume *resume, uint64_t total, copier *c)
{
    uint64_t left = 0;
    for (uint64_t i = 0; i < MIN(resume->workers, total); i++) {
        tn_share run = tn_share_run(total, i, resume->workers);
        uint64_t done = MIN(resume->done[i % resume->count], run.count);
        left += run.count - done;
        if (c)
            copy_range(c, run.first + done, run.count - done);
    }
    return left;
}

/* The same for all of them. `sequence` may be NULL. */
static uint64_t resume_all(GArray **sequence, uint64_t total, const tfdsname_options *options)
{
    for (guint i = 0; options->resumes && i < options->resumes->len; i++) {
        copier c = sequence ? copier_of(*sequence, true) : (copier){0};
        total = resume_once(options->resumes->pdata[i], total, sequence ? &c : NULL);
        if (sequence)
            replace(sequence, c.to);
    }
    return total;
}

static bool combine_workers(const tfdsname_options *options, tn_worker *all, tfdsname_error **error)
{
    *all = (tn_worker){0, 1};
    for (size_t i = 0; i < options->worker_count; i++) {
        tn_worker inner = options->workers[i];
        if (!g_uint64_checked_mul(&all->count, all->count, inner.count))
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the workers multiply to over the limit of 64 bits");
        all->index = all->index * inner.count + inner.index;
    }
    return true;
}

/* How many examples each worker of each node gets. Nodes come in two sizes, one example apart. */
static bool equal_share(uint64_t all, uint64_t workers, const tfdsname_options *options,
                        uint64_t *share, tfdsname_error **warnings, tfdsname_error **error)
{
    uint64_t nodes = MAX(options->node.count, 1);
    uint64_t larger = all % nodes;
    uint64_t fewer = resume_all(NULL, all / nodes, options);
    uint64_t more = larger ? resume_all(NULL, all / nodes + 1, options) : fewer;
    uint64_t left = fewer * (nodes - larger) + more * larger;
    uint64_t batch = MAX(options->batch, 1);
    uint64_t most = MAX(fewer, more);
    uint64_t longest = most / workers + (most % workers > 0);
    uint64_t batches =
        options->pad ? longest / batch + (longest % batch > 0) : MIN(fewer, more) / workers / batch;
    uint64_t each = tn_multiply(batches, batch);
    uint64_t given = tn_multiply(tn_multiply(each, workers), nodes);
    if (given > INT64_MAX)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "with {pad}, the shares add up to over the limit of 2^63 - 1 examples");
    if (given != left)
        tn_warn(warnings, given < left ? TFDSNAME_WARNING_DROPPED : TFDSNAME_WARNING_REPEATED,
                "%s %" PRIu64 " of %" PRIu64 " example%s, over all workers, to give each %" PRIu64,
                given < left ? "dropped" : "repeated", MAX(given, left) - MIN(given, left), left,
                tn_plural(left), each);
    *share = each;
    return true;
}

/* Leaves only slices that hold examples, and returns how many those are. */
static uint64_t tidy(GArray *slices)
{
    uint64_t total = 0;
    guint kept = 0;
    for (guint i = 0; i < slices->len; i++) {
        tn_slice slice = g_array_index(slices, tn_slice, i);
        total = tn_add(total, slice.to - slice.from);
        slice.whole = false;
        if (slice.from < slice.to)
            g_array_index(slices, tn_slice, kept++) = slice;
    }
    g_array_set_size(slices, kept);
    return total;
}

bool tn_is_epoch(const tfdsname_options *options)
{
    return options->node.count || options->is_shuffled || options->resumes || options->pad ||
           options->batch;
}

tn_wording tn_epoch_option(const tfdsname_options *options)
{
    return tn_phrase(options->node.count    ? "{node}"
                     : options->is_shuffled ? "{shuffle}"
                     : options->resumes     ? "{resume}"
                     : options->pad         ? "{pad}"
                                            : "{batch}");
}

bool tn_epoch_apply(GArray **slices, const tfdsname_options *options, bool node_only,
                    tfdsname_error **warnings, tfdsname_error **error)
{
    uint64_t all = tidy(*slices);
    if (all > INT64_MAX)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                       "the terms add up to over the limit of 2^63 - 1 examples");
    tn_share node = tn_share_run(all, options->node.index, MAX(options->node.count, 1));
    tn_worker worker;
    keep(slices, all, node.first, node.count);
    if (!combine_workers(options, &worker, error))
        return false;
    if (node_only) {
        if (all && !node.count)
            tn_warn(warnings, TFDSNAME_WARNING_EMPTY,
                    "this node gets nothing: there are more nodes than examples");
        return true;
    }
    uint64_t start = 0;
    if (options->is_shuffled && !shuffle(slices, &start, options, error))
        return false;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(tn_slice));
    g_array_append_vals(places, &(tn_slice){NULL, 0, node.count}, 1);
    keep(&places, node.count, start, node.count);
    uint64_t left = resume_all(&places, node.count, options);
    tn_share run = tn_share_run(left, worker.index, worker.count);
    bool is_equal = options->batch || options->drop_remainder;
    if (is_equal && !equal_share(all, worker.count, options, &run.count, warnings, error))
        return false;
    if (run.count && !left) {
        tn_fail(error, TFDSNAME_ERROR_RANGE,
                "this node has no example to pad with, while another has some");
        return tn_hint(error, "use fewer nodes, or leave {pad} out");
    }
    bool has_finished = node.count && !left;
    if (has_finished)
        tn_warn(warnings, TFDSNAME_WARNING_EMPTY,
                "this worker gets nothing: its node had finished the epoch");
    else
        tn_share_warn(run, left ? left : all, "example", warnings);
    uint64_t rounds = left ? run.count / left : 0;
    if (rounds > 1 && tn_multiply(rounds, shards_in(*slices) + places->len - 1) > TN_MAX_PLAN_ROWS)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the plan is over the limit of 10^7 rows");
    keep(&places, left, run.first, run.count);
    pick(slices, places);
    return true;
}
