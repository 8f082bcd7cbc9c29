#include "mix/needs.h"

#include <sys/resource.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "read/cursor.h"

enum { SAMPLED_EXAMPLES = 8, SAMPLED_BYTES = 64 * 1024, OTHER_FILES = 32 };

/* What a stream in a store may hold of its file. */
#define REQUEST_BYTES (8 * TN_MIB)

typedef struct {
    uint64_t file_bytes, example_bytes;
    unsigned descriptors; /* for one file */
    bool can_seek;
} costs;

static uint64_t mean_example(tn_cursor *cursor)
{
    g_auto(tn_example) example = {0};
    uint64_t all = tn_shard_length(cursor->split, cursor->shard);
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t overhead = 0;
    while (count < all && (count < SAMPLED_EXAMPLES || bytes < SAMPLED_BYTES) &&
           tn_cursor_read(cursor, count, &example, NULL)) {
        tn_packed head = tn_packed_head(&example);
        overhead = tn_packed_size(&head) - example.length + sizeof(size_t);
        bytes += example.length + overhead;
        count++;
        if (!cursor->stream.codec)
            return cursor->stream.reader.size / all + overhead;
    }
    return count ? bytes / count : 0;
}

/* A node may hold only the files that it draws from, so one that does not open is no failure here.
 * It becomes one at a position that wants it. */
static costs probe(const tn_fetching *all, tn_store *store, size_t source)
{
    const tfdsname_plan *plan = all->walk->mix->sources[source].plan;
    const tfdsname_dataset *dataset = plan->dataset;
    const tn_split *split = &dataset->splits[plan->rows[0].split];
    g_auto(tn_supply) supply = tn_supply_of(dataset, store, NULL);
    tn_marks marks = {0};
    g_autoptr(tn_cursor) cursor =
        tn_cursor_open(&supply, split, plan->rows[0].index, 0, TN_SOME_OF_IT, &marks, NULL);
    if (!cursor)
        return (costs){2 * (uint64_t)TN_WINDOW,
                       split->bytes == TFDSNAME_UNKNOWN ? 0 : split->bytes / split->examples, 1,
                       true};
    const tn_stream *stream = &cursor->stream;
    costs found = {.example_bytes = mean_example(cursor),
                   .descriptors = cursor->table.index ? 2 : 1,
                   .can_seek = !stream->codec};
    /* Buffers cost only as far as they are filled. */
    uint64_t content = tn_multiply(found.example_bytes, tn_shard_length(split, cursor->shard));
    uint64_t buffers = tn_cursor_buffers(cursor);
    if (stream->codec && stream->decoder)
        buffers += TN_WINDOW + stream->codec->memory(stream->decoder);
    found.file_bytes = MIN(buffers, tn_add(tn_multiply(content, 2), stream->reader.size));
    if (stream->reader.callbacks)
        found.file_bytes += MIN(REQUEST_BYTES, stream->reader.size);
    return found;
}

static uint64_t memory_for(const tfdsname_walk *walk, size_t source, costs each)
{
    const tfdsname_mix *mix = walk->mix;
    uint64_t examples = mix->sources[source].examples;
    if (tn_mix_is_scattered(mix))
        return each.can_seek ? 0 : tn_multiply(examples, each.example_bytes);
    uint64_t window = mix->has_seed || tn_walk_leaves(walk, source) ? mix->window : 1;
    window = MIN(window, (examples - 1) / mix->lanes + 1);
    return tn_multiply(tn_walk_lane_count(walk),
                       tn_add(each.file_bytes, tn_multiply(window, each.example_bytes)));
}

static bool fail_for_memory(const tn_fetching *all, uint64_t needed, size_t largest,
                            tfdsname_error **error)
{
    const tfdsname_mix *mix = all->walk->mix;
    g_autofree char *need = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *budget = g_format_size_full(all->budget, G_FORMAT_SIZE_IEC_UNITS);
    uint64_t lanes = tn_walk_lane_count(all->walk);
    g_autofree char *what =
        tn_mix_is_scattered(mix)
            ? g_strdup("the sources that can't seek")
            : g_strdup_printf("a file and a window for %" PRIu64 " lane%s in each source", lanes,
                              tn_plural(lanes));
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "reading the mix needs about %s of memory, over the budget of %s: it holds %s, and "
            "'%s' takes the most",
            need, budget, what, mix->sources[largest].name);
    return tn_hint(error, tn_mix_is_scattered(mix)
                              ? "set 'lanes' to read each source forward, or allow more memory"
                              : "allow more memory, or use more processes, fewer 'lanes' or a "
                                "smaller 'window'");
}

static bool require_descriptors(const tn_fetching *all, uint64_t needed, tfdsname_error **error)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur)
        return true;
    tn_fail(error, TFDSNAME_ERROR_LIMIT,
            "reading the mix needs about %" PRIu64 " open files, over the limit of %" PRIu64,
            needed, (uint64_t)limit.rlim_cur);
    return tn_hint(error, "raise ulimit -n, or use %s",
                   all->walk->mix->has_lanes ? "more processes or fewer 'lanes'" : "fewer sources");
}

bool tn_require_room(const tn_fetching *all, tfdsname_error **error)
{
    const tfdsname_walk *walk = all->walk;
    const tfdsname_mix *mix = walk->mix;
    g_autoptr(tn_store) store = tn_store_new(&all->options);
    uint64_t memory = 0;
    uint64_t most = 0;
    size_t largest = 0;
    uint64_t descriptors = OTHER_FILES;
    for (size_t i = 0; i < mix->source_count; i++) {
        if (!tn_mix_may_draw(mix, i, walk->next, walk->end))
            continue;
        const tfdsname_plan *plan = mix->sources[i].plan;
        if (!tn_walk_leaves(walk, i) && !tn_require_readable(plan, error))
            return false;
        costs each = tn_walk_leaves(walk, i)
                         ? (costs){walk->left[i].file_bytes, walk->left[i].example_bytes, 1,
                                   !walk->left[i].example_bytes}
                         : probe(all, store, i);
        uint64_t own = memory_for(walk, i, each);
        memory = tn_add(memory, own);
        largest = own > most ? i : largest;
        most = MAX(most, own);
        /* A caller that reads a source itself sees to the files of its lanes. */
        bool has_file_per_lane = !tn_mix_is_scattered(mix) && !tn_walk_leaves(walk, i);
        if (!tn_scheme_length(plan->dataset->dir))
            descriptors +=
                each.descriptors * (has_file_per_lane ? tn_walk_lane_count(walk) : all->threads) +
                (plan->dataset->offsets.form.path ? all->threads : 0);
    }
    return (memory <= all->budget || fail_for_memory(all, memory, largest, error)) &&
           require_descriptors(all, descriptors, error);
}
