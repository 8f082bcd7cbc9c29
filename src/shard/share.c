#include "shard/share.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"

static tn_share divide(const tfdsname_options *options, uint64_t total, bool deal)
{
    tn_share share = {.stride = 1, .count = total};
    for (size_t i = 0; i < options->worker_count; i++) {
        tn_worker worker = options->workers[i];
        uint64_t each = share.count / worker.count;
        uint64_t extra = share.count % worker.count;
        if (options->drop_remainder) {
            share.dropped += extra;
            extra = 0;
        }
        share.count = each + (worker.index < extra);
        if (!share.count)
            break;
        /* Nothing below can pass `total`, as the share still has an item there. */
        if (deal) {
            share.first += worker.index * share.stride;
            share.stride = share.count > 1 ? share.stride * worker.count : 1;
        } else {
            share.first += worker.index * each + MIN(worker.index, extra);
        }
    }
    return share;
}

tn_share tn_share_deal(const tfdsname_options *options, uint64_t total)
{
    return divide(options, total, true);
}

tn_share tn_share_cut(const tfdsname_options *options, uint64_t total)
{
    return divide(options, total, false);
}

tn_share tn_share_run(uint64_t total, uint64_t index, uint64_t count)
{
    return divide(&(tfdsname_options){.workers = &(tn_worker){index, count}, .worker_count = 1},
                  total, false);
}

static inline uint64_t shuffle(char *items, size_t count, size_t size, uint64_t state)
{
    for (size_t i = count; i-- > 1;) {
        char *a = items + i * size;
        char *b = items + tn_splitmix64(&state) % (i + 1) * size;
        char held[32];
        memcpy(held, a, size);
        memmove(a, b, size);
        memcpy(b, held, size);
    }
    return tn_splitmix64(&state);
}

uint64_t tn_shuffle(GArray *items, uint64_t seed, uint64_t epoch)
{
    uint64_t state = tn_splitmix64(&seed) + epoch;
    size_t size = g_array_get_element_size(items);
    /* With a constant size, the copies are single instructions. */
    return size == sizeof(uint32_t) ? shuffle(items->data, items->len, sizeof(uint32_t), state)
                                    : shuffle(items->data, items->len, size, state);
}

bool tn_limit_shuffle(uint64_t count, tfdsname_error **error)
{
    return count <= TN_MAX_PLAN_ROWS ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT,
                   "a shuffle is over the limit of 10^7 rows or files");
}

void tn_warn_dropped(uint64_t dropped, uint64_t total, const char *unit, tfdsname_error **warnings)
{
    if (dropped)
        tn_warn(warnings, TFDSNAME_WARNING_DROPPED,
                "dropped %" PRIu64 " of %" PRIu64 " %s%s to make the shares equal", dropped, total,
                unit, tn_plural(total));
}

void tn_share_warn(tn_share share, uint64_t total, const char *unit, tfdsname_error **warnings)
{
    tn_warn_dropped(share.dropped, total, unit, warnings);
    if (total && !share.count)
        tn_warn(warnings, TFDSNAME_WARNING_EMPTY,
                "this worker gets nothing: %" PRIu64 " %s%s too few to go round", total, unit,
                total == 1 ? " is" : "s are");
}
