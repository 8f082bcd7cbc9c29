#include "mix/needs.h"

#include <sys/resource.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "read/cursor.h"
#include "read/scheduler.h"

enum { SAMPLED_EXAMPLES = 8, SAMPLED_BYTES = 64 * 1024, OTHER_FILES = 32 };

typedef struct {
    uint64_t file_bytes, example_bytes;
    unsigned descriptors; /* for one file */
    bool can_seek;
} costs;

/* It leaves out the largest of the sample, as one long document says little of the rest. */
static uint64_t usual_example(tn_cursor *cursor)
{
    const tfdsname_dataset *dataset = cursor->supply->dataset;
    uint64_t all = tn_shard_length(cursor->split, cursor->shard);
    if (!cursor->stream.codec)
        return cursor->stream.reader.size / all +
               (dataset->documents.are ? dataset->tokens * sizeof(uint64_t) : 0);
    g_auto(tn_example) example = {0};
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t largest = 0;
    for (; count < all && (count < SAMPLED_EXAMPLES || bytes - largest < SAMPLED_BYTES) &&
           tn_cursor_read(cursor, count, &example, NULL);
         count++) {
        uint64_t size = tn_packed_size(&example) + sizeof(size_t);
        bytes += size;
        largest = MAX(largest, size);
    }
    return count > 1 ? (bytes - largest) / (count - 1) : bytes;
}

/* A node may hold only the files that it draws from, so one that does not open is no failure here.
 * It becomes one at a position that wants it. */
static costs unknown_costs(const tn_split *split)
{
    return (costs){2 * (uint64_t)TN_WINDOW,
                   split->bytes == TFDSNAME_UNKNOWN ? 0 : split->bytes / split->examples, 1, true};
}

static costs probe_cursor(const tfdsname_plan *plan, size_t row, tn_store *store, uint64_t request)
{
    const tn_split *split = &plan->dataset->splits[plan->rows[row].split];
    g_auto(tn_supply) supply = tn_supply_of(plan->dataset, store, NULL);
    tn_marks marks = {0};
    g_autoptr(tn_cursor) cursor =
        tn_cursor_open(&supply, split, plan->rows[row].index, 0, TN_SOME_OF_IT, &marks, NULL);
    if (!cursor)
        return unknown_costs(split);
    const tn_stream *stream = &cursor->stream;
    costs found = {.example_bytes = usual_example(cursor),
                   .descriptors = tn_cursor_companion(cursor) ? 2 : 1,
                   .can_seek = !stream->codec};
    /* Buffers cost only as far as they are filled. */
    uint64_t content = tn_multiply(found.example_bytes, tn_shard_length(split, cursor->shard));
    uint64_t buffers = tn_cursor_buffers(cursor);
    if (stream->codec && stream->decoder)
        buffers += TN_WINDOW + stream->codec->memory(stream->decoder);
    found.file_bytes = MIN(buffers, tn_add(tn_multiply(content, 2), stream->reader.size));
    if (stream->reader.callbacks)
        found.file_bytes += MIN(request, stream->reader.size);
    return found;
}

static costs probe(const tfdsname_walk *walk, size_t source, const tn_loader *loader,
                   tn_store *store, uint64_t request)
{
    const tfdsname_plan *plan = walk->mix->sources[source].plan;
    size_t row = walk->mix->sources[source].lasting_row;
    if (tn_walk_leaves(walk, source)) {
        const tn_left_source *left = &walk->left[source];
        return (costs){left->file_bytes, left->example_bytes, 0, !left->example_bytes};
    }
    if (!tn_is_for_loader(loader, plan, row))
        return probe_cursor(plan, row, store, request);
    g_auto(tn_loaded_file) file = {0};
    costs found = tn_loaded_open(&file, loader, plan, source, row, NULL)
                      ? (costs){file.file_bytes, file.row_bytes, .can_seek = file.can_seek}
                      : unknown_costs(&plan->dataset->splits[plan->rows[row].split]);
    found.descriptors = 0;
    return found;
}

/* What all the sources take together. */
typedef struct {
    uint64_t files, pieces;  /* bytes that those which can't seek must hold */
    uint64_t most;           /* of both, in one source, */
    size_t largest;          /* and which that is */
    uint64_t other_files;    /* bytes of a file for each lane in those that can seek, */
    uint64_t other_examples; /* and the examples in their windows */
    uint64_t each_thread;    /* bytes that a thread needs to read one example of those */
    uint64_t largest_example;
    uint64_t descriptors, descriptors_each_thread;
} totals;

static void add_memory(totals *sum, const tfdsname_walk *walk, size_t source, costs each)
{
    const tfdsname_mix *mix = walk->mix;
    uint64_t examples = mix->sources[source].examples;
    uint64_t files = 0;
    if (!tn_mix_is_scattered(mix)) {
        uint64_t window = mix->has_seed || tn_walk_leaves(walk, source) ? mix->window : 1;
        examples =
            tn_multiply(tn_walk_lane_count(walk), MIN(window, (examples - 1) / mix->lanes + 1));
        files = tn_multiply(tn_walk_lane_count(walk), each.file_bytes);
    }
    uint64_t pieces = tn_multiply(examples, each.example_bytes);
    uint64_t own = tn_add(files, pieces);
    sum->largest_example = MAX(sum->largest_example, each.example_bytes);
    if (each.can_seek) {
        own = tn_add(each.file_bytes, each.example_bytes);
        sum->each_thread = MAX(sum->each_thread, own);
        sum->other_files = tn_add(sum->other_files, files);
        sum->other_examples = tn_add(sum->other_examples, examples);
    } else {
        sum->files = tn_add(sum->files, files);
        sum->pieces = tn_add(sum->pieces, pieces);
    }
    sum->largest = own > sum->most ? source : sum->largest;
    sum->most = MAX(sum->most, own);
}

static void add_descriptors(totals *sum, const tfdsname_walk *walk, size_t source, costs each)
{
    const tfdsname_dataset *dataset = walk->mix->sources[source].plan->dataset;
    if (tn_scheme_length(dataset->dir))
        return;
    if (each.descriptors && !tn_mix_is_scattered(walk->mix))
        sum->descriptors += each.descriptors * tn_walk_lane_count(walk);
    else
        sum->descriptors_each_thread += MAX(each.descriptors, 1);
    sum->descriptors_each_thread += dataset->offsets.form.path != NULL;
}

static bool fail_for_memory(const tfdsname_walk *walk, const totals *sum, uint64_t needed,
                            uint64_t allowed, tfdsname_error **error)
{
    const tfdsname_mix *mix = walk->mix;
    g_autofree char *need = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *budget = g_format_size_full(allowed, G_FORMAT_SIZE_IEC_UNITS);
    uint64_t lanes = tn_walk_lane_count(walk);
    g_autofree char *what = !sum->pieces ? g_strdup("a file and an example")
                            : tn_mix_is_scattered(mix)
                                ? g_strdup("the sources that can't seek")
                                : g_strdup_printf("a file and a window for %" PRIu64
                                                  " lane%s in each source that can't seek",
                                                  lanes, tn_plural(lanes));
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "reading the mix needs about %s of memory, over the budget of %s: it holds %s, and "
            "'%s' takes the most",
            need, budget, what, mix->sources[sum->largest].name);
    return tn_hint(error, !sum->pieces ? "allow more memory"
                          : tn_mix_is_scattered(mix)
                              ? "set 'lanes' to read each source forward, or allow more memory"
                              : "allow more memory, or use more processes, fewer 'lanes' or a "
                                "smaller 'window'");
}

static bool require_descriptors(const tfdsname_walk *walk, uint64_t needed, tfdsname_error **error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur)
        return true;
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "reading the mix needs about %" PRIu64 " open files, over the limit of %" PRIu64,
            needed, (uint64_t)limit.rlim_cur);
    return tn_hint(error, "raise ulimit -n, or use %s",
                   walk->mix->has_lanes ? "more processes or fewer 'lanes'" : "fewer sources");
}

/* Sets what does not depend on the files. Gives how many keys the threads will have to share. */
static uint64_t survey(const tfdsname_walk *walk, const tfdsname_options *options,
                       tn_allotment *allotted)
{
    const tfdsname_mix *mix = walk->mix;
    uint64_t keys = 0;
    uint64_t remote_files = 0;
    for (size_t i = 0; i < mix->source_count; i++) {
        const tfdsname_plan *plan = mix->sources[i].plan;
        if (tn_walk_leaves(walk, i))
            continue;
        uint64_t own = tn_mix_is_scattered(mix) ? plan->count : tn_walk_lane_count(walk);
        keys += own;
        remote_files += tn_scheme_length(plan->dataset->dir) ? own : 0;
    }
    uint64_t budget = tn_memory_budget(options);
    *allotted = (tn_allotment){.budget = budget,
                               .request = tn_request_budget(budget, remote_files),
                               .is_remote = remote_files > 0};
    return keys;
}

/* `spare` is what remains once one thread can read at all. Each use takes a part of what the ones
 * before it have left. */
static void divide(const tfdsname_walk *walk, const totals *sum, uint64_t spare, tn_allotment *to)
{
    to->ahead = MIN(tn_ahead_budget(to->budget), spare / 4);
    spare -= to->ahead;
    uint64_t each_thread = MAX(sum->each_thread, sum->largest_example);
    to->threads = (unsigned)MIN(to->threads, spare / 4 / (each_thread + 1) + 1);
    spare -= (to->threads - 1) * each_thread;
    uint64_t users = MAX(to->threads * walk->mix->source_count, 1);
    if (tn_mix_is_scattered(walk->mix)) {
        uint64_t cursors = sum->each_thread ? spare / 4 : 0;
        to->cursors = cursors / users;
        spare -= cursors;
    } else {
        to->marks = spare / 16 / users;
        spare -= spare / 16;
        to->keeps_files = sum->other_files <= spare / 2;
        spare -= to->keeps_files ? sum->other_files : 0;
    }
    to->pieces = sum->pieces + spare;
    to->optional = spare / 2;
    to->spare = to->optional / MAX(sum->other_examples, 1);
}

bool tn_allot(const tfdsname_walk *walk, const tfdsname_options *options, tn_allotment *allotted,
              tfdsname_error **error)
{
    const tfdsname_mix *mix = walk->mix;
    uint64_t keys = survey(walk, options, allotted);
    g_autoptr(tn_store) store = tn_store_new(options);
    totals sum = {.descriptors = OTHER_FILES};
    for (size_t i = 0; i < mix->source_count; i++) {
        if (!tn_mix_may_draw(mix, i, walk->next, walk->end))
            continue;
        if (!tn_walk_leaves(walk, i) &&
            !tn_require_reading(&options->loader, mix->sources[i].plan, error))
            return false;
        costs each = probe(walk, i, &options->loader, store, allotted->request);
        add_memory(&sum, walk, i, each);
        add_descriptors(&sum, walk, i, each);
    }
    uint64_t needed = tn_add(tn_add(sum.files, sum.pieces), sum.each_thread);
    if (needed > allotted->budget)
        return fail_for_memory(walk, &sum, needed, allotted->budget, error);
    allotted->threads = tn_reading_threads(options, allotted->is_remote, keys);
    divide(walk, &sum, allotted->budget - needed, allotted);
    return require_descriptors(
        walk, sum.descriptors + sum.descriptors_each_thread * allotted->threads, error);
}
