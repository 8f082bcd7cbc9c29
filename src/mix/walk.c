/* Going through the positions of one worker, or of one of its loader processes. */
#include "mix/walk.h"

#include "base/error.h"
#include "base/number.h"
#include "mix/weights.h"

/* The node is the outermost, and so the lowest digit of a position. */
static bool combine_workers(const tfdsname_options *options, tn_worker *all, tfdsname_error **error)
{
    *all = options->node.count ? options->node : (tn_worker){0, 1};
    for (size_t i = 0; i < options->worker_count; i++) {
        all->index += all->count * options->workers[i].index;
        if (!g_uint64_checked_mul(&all->count, all->count, options->workers[i].count))
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the workers multiply to over the limit of 64 bits");
    }
    return true;
}

static uint64_t first_from(tn_worker worker, uint64_t position)
{
    uint64_t at = position % worker.count;
    return tn_add(position,
                  worker.index >= at ? worker.index - at : worker.count - at + worker.index);
}

tfdsname_walk *tfdsname_walk_new(const tfdsname_mix *mix, uint64_t start, uint64_t end,
                                 const tfdsname_options *options, tfdsname_error **error)
{
    tn_worker worker;
    if (MAX(start, end) > TN_MIX_END) {
        tn_fail(error, TFDSNAME_ERROR_LIMIT, "a position is over the limit of 2^63 - 1");
        return NULL;
    }
    if (start > end) {
        tn_fail(error, TFDSNAME_ERROR_RANGE,
                "the positions start at %" PRIu64 ", which is past their end, %" PRIu64, start,
                end);
        return NULL;
    }
    if (!combine_workers(tn_options(options), &worker, error))
        return NULL;
    uint64_t first = first_from(worker, start);
    return tn_walk_copy(&(tfdsname_walk){.mix = (tfdsname_mix *)mix,
                                         .worker = worker,
                                         .first = first,
                                         .next = first,
                                         .end = end,
                                         .spacing = (uint64_t)tn_gcd(worker.count, mix->lanes),
                                         .process = {0, 1}});
}

tfdsname_walk *tn_walk_copy(const tfdsname_walk *walk)
{
    tfdsname_walk *copy = g_new(tfdsname_walk, 1);
    size_t count = walk->mix->source_count;
    *copy = *walk;
    copy->mix = g_atomic_rc_box_acquire(walk->mix);
    copy->order = tn_order_new(walk->mix);
    if (walk->left)
        copy->left = memcpy(g_new(tn_left_source, count), walk->left, count * sizeof *walk->left);
    return copy;
}

void tfdsname_walk_free(tfdsname_walk *walk)
{
    if (!walk)
        return;
    tn_order_free(walk->order);
    tfdsname_mix_free(walk->mix);
    g_free(walk->left);
    g_free(walk);
}

bool tfdsname_walk_deal(tfdsname_walk *walk, uint64_t index, uint64_t count, uint64_t batch,
                        tfdsname_error **error)
{
    if (index >= count)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "there is no process %" PRIu64 " of %" PRIu64 ", as they count from 0",
                       index, count);
    if (!batch || walk->batch)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       batch ? "a walk can be dealt only once" : "a batch can't be empty");
    walk->process = (tn_worker){index, count};
    walk->batch = batch;
    return true;
}

bool tfdsname_walk_leave(tfdsname_walk *walk, size_t source, uint64_t file_bytes,
                         uint64_t example_bytes, tfdsname_error **error)
{
    if (source >= walk->mix->source_count)
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "there is no source %zu, as the mix has %zu",
                       source, walk->mix->source_count);
    if (!walk->left)
        walk->left = g_new0(tn_left_source, walk->mix->source_count);
    walk->left[source] = (tn_left_source){true, file_bytes, example_bytes};
    return true;
}

static tn_worker dealer_of_lanes(const tfdsname_walk *walk)
{
    return walk->mix->has_lanes ? walk->process : (tn_worker){0, 1};
}

uint64_t tn_walk_lane_count(const tfdsname_walk *walk)
{
    tn_worker process = dealer_of_lanes(walk);
    return tn_share_run(walk->mix->lanes / walk->spacing, process.index, process.count).count;
}

uint64_t tn_walk_lane(const tfdsname_walk *walk, uint64_t i)
{
    tn_worker process = dealer_of_lanes(walk);
    return (i * process.count + process.index) * walk->spacing + walk->worker.index % walk->spacing;
}

uint64_t tn_walk_lane_place(const tfdsname_walk *walk, uint64_t position)
{
    return position % walk->mix->lanes / walk->spacing / dealer_of_lanes(walk).count;
}

bool tn_walk_owns_lanes(const tfdsname_walk *walk)
{
    return walk->spacing == walk->worker.count &&
           (walk->mix->has_lanes || walk->process.count == 1);
}

/* How many of the worker's positions, from the next on, are surely other processes'. */
static uint64_t others_ahead(const tfdsname_walk *walk)
{
    tn_worker process = walk->process;
    if (walk->mix->has_lanes)
        return process.index >= walk->mix->lanes / walk->spacing
                   ? UINT64_MAX
                   : walk->next % walk->mix->lanes / walk->spacing % process.count != process.index;
    uint64_t done = (walk->next - walk->first) / walk->worker.count;
    uint64_t batches = first_from(process, done / walk->batch);
    return batches == done / walk->batch ? 0 : tn_multiply(batches, walk->batch) - done;
}

void tfdsname_walk_seek(tfdsname_walk *walk, uint64_t position)
{
    walk->next = MAX(first_from(walk->worker, position), walk->first);
}

bool tfdsname_walk_next(tfdsname_walk *walk)
{
    for (uint64_t others;
         walk->process.count > 1 && walk->next < walk->end && (others = others_ahead(walk));)
        walk->next = tn_add(walk->next, tn_multiply(others, walk->worker.count));
    if (walk->next >= walk->end)
        return false;
    tn_order_draw(walk->order, walk->next, &walk->draw);
    walk->next = tn_add(walk->next, walk->worker.count);
    return true;
}

uint64_t tfdsname_walk_position(const tfdsname_walk *walk)
{
    return walk->draw.position;
}

size_t tfdsname_walk_source(const tfdsname_walk *walk)
{
    return walk->draw.source;
}

uint64_t tfdsname_walk_epoch(const tfdsname_walk *walk)
{
    return walk->draw.epoch;
}

size_t tfdsname_walk_row(const tfdsname_walk *walk)
{
    return walk->draw.row;
}

uint64_t tfdsname_walk_example(const tfdsname_walk *walk)
{
    return walk->draw.example;
}

uint64_t tfdsname_walk_window(const tfdsname_walk *walk, uint64_t *skip, uint64_t *take)
{
    *skip = walk->draw.skip;
    *take = walk->draw.take;
    return walk->draw.window;
}
