#include "shard/share.h"

#include "base/error.h"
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
