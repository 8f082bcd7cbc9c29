/* The order is a promise to users, so no result here may ever change. */
#include "mix/order.h"

/* Lanes are seldom more than an epoch apart, unless the source is small and so quick to shuffle. */
enum { EPOCHS_KEPT = 4, MOST_OFFSETS = 1 << 16, ROUNDS = 6 };

/* A source's rows, as one epoch has them. */
typedef struct {
    uint64_t epoch;
    uint64_t start; /* the example at which the sequence starts */
    GArray *rows;   /* of uint32_t; NULL until it is used */
    uint64_t *ends;
} sequence;

typedef struct {
    uint64_t key; /* of its windows */
    sequence epochs[EPOCHS_KEPT];
} source_order;

/* What to add to a source's turns in a phase, to get a lane's draws from it. */
typedef struct {
    uint64_t pair;  /* of the lane and the source */
    size_t phase;   /* plus one */
    uint64_t value; /* modulo 2^64 */
} offset;

struct tn_order {
    const tfdsname_mix *mix;
    source_order *sources;
    offset *offsets;
    size_t offset_mask;
};

tn_mix_order *tn_order_new(const tfdsname_mix *mix)
{
    size_t count = 1;
    while (count < MIN(mix->lanes * mix->source_count, MOST_OFFSETS))
        count *= 2;
    tn_mix_order *order = g_new(tn_mix_order, 1);
    *order = (tn_mix_order){mix, g_new0(source_order, mix->source_count), g_new0(offset, count),
                            count - 1};
    for (size_t i = 0; i < mix->source_count; i++)
        order->sources[i].key = tn_key(mix->seed, TN_FOR_WINDOWS, i);
    return order;
}

void tn_order_free(tn_mix_order *order)
{
    for (size_t i = 0; order && i < order->mix->source_count * EPOCHS_KEPT; i++) {
        sequence *one = &order->sources[i / EPOCHS_KEPT].epochs[i % EPOCHS_KEPT];
        g_clear_pointer(&one->rows, g_array_unref);
        g_free(one->ends);
    }
    if (order) {
        g_free(order->sources);
        g_free(order->offsets);
    }
    g_free(order);
}

static uint64_t permute(uint64_t key, uint64_t count, uint64_t i)
{
    unsigned bits = count <= 64 ? 3 : (unsigned)(65 - __builtin_clzll(count - 1)) / 2;
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    uint64_t keys[ROUNDS];
    for (unsigned round = 0; round < ROUNDS; round++)
        keys[round] = tn_hash(tn_hash(0, key), round);
    do {
        uint64_t left = i >> bits;
        uint64_t right = i & mask;
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint64_t mixed = left ^ (tn_hash(keys[round], right) & mask);
            left = right;
            right = mixed;
        }
        i = left << bits | right;
    } while (i >= count);
    return i;
}

static const sequence *sequence_of(tn_mix_order *order, size_t source, uint64_t epoch)
{
    sequence *made = &order->sources[source].epochs[epoch % EPOCHS_KEPT];
    if (made->rows && made->epoch == epoch)
        return made;
    const tfdsname_plan *plan = order->mix->sources[source].plan;
    if (!made->rows) {
        made->rows =
            g_array_set_size(g_array_new(FALSE, FALSE, sizeof(uint32_t)), (guint)plan->count);
        made->ends = g_new(uint64_t, plan->count);
    }
    uint32_t *rows = &g_array_index(made->rows, uint32_t, 0);
    for (uint32_t i = 0; i < plan->count; i++)
        rows[i] = i;
    made->epoch = epoch;
    made->start = tn_shuffle(made->rows, tn_key(order->mix->seed, TN_FOR_ROWS, source), epoch) %
                  order->mix->sources[source].examples;
    for (size_t i = 0; i < plan->count; i++)
        made->ends[i] = (i ? made->ends[i - 1] : 0) + plan->rows[rows[i]].take;
    return made;
}

uint32_t tn_order_row(tn_mix_order *order, size_t source, uint64_t epoch, uint64_t place,
                      uint64_t *before)
{
    const tn_mix_source *whole = &order->mix->sources[source];
    const sequence *shuffled =
        order->mix->has_seed && order->mix->has_lanes ? sequence_of(order, source, epoch) : NULL;
    const uint64_t *ends = shuffled ? shuffled->ends : whole->ends;
    if (shuffled && (place += shuffled->start) >= whole->examples)
        place -= whole->examples;
    size_t i = 0;
    for (size_t left = whole->plan->count; left > 1; left -= left / 2)
        i += ends[i + left / 2 - 1] <= place ? left / 2 : 0;
    *before = place - (i ? ends[i - 1] : 0);
    return shuffled ? g_array_index(shuffled->rows, uint32_t, i) : (uint32_t)i;
}

tn_stand tn_order_stand(const tfdsname_mix *mix, size_t source, uint64_t lane, uint64_t drawn)
{
    uint64_t examples = mix->sources[source].examples;
    tn_stand stand;
    uint64_t place;
    uint64_t longer;
    stand.epoch = tn_divide(drawn * mix->lanes + lane, examples, &place);
    stand.done = tn_divide(place, mix->lanes, &stand.run);
    uint64_t each = tn_divide(examples, mix->lanes, &longer);
    stand.first = stand.run * each + MIN(stand.run, longer);
    stand.length = each + (stand.run < longer);
    return stand;
}

typedef struct {
    uint64_t number;
    uint64_t first, length; /* in the run */
    uint64_t chosen;        /* in the window */
} window;

static window window_at(const tn_mix_order *order, size_t source, const tn_stand *stand)
{
    const tfdsname_mix *mix = order->mix;
    window at = {.chosen = stand->done};
    if (stand->done >= mix->window)
        at.number = tn_divide(stand->done, mix->window, &at.chosen);
    at.first = stand->done - at.chosen;
    at.length = MIN(mix->window, stand->length - at.first);
    if (mix->has_seed) {
        uint64_t key = tn_hash(tn_hash(order->sources[source].key, stand->epoch), stand->run);
        at.chosen = permute(tn_hash(key, at.number), at.length, at.chosen);
    }
    return at;
}

uint64_t tn_order_place(const tn_mix_order *order, size_t source, const tn_stand *stand)
{
    window at = window_at(order, source, stand);
    return stand->first + at.first + at.chosen;
}

static uint64_t offset_of(tn_mix_order *order, size_t phase, size_t source, uint64_t lane)
{
    const tfdsname_mix *mix = order->mix;
    uint64_t pair = source * mix->lanes + lane;
    offset *known = &order->offsets[pair & order->offset_mask];
    if (known->pair != pair || known->phase != phase + 1) {
        uint64_t from = mix->phases[phase].from;
        *known = (offset){pair, phase + 1,
                          tn_mix_drawn_in_lane(mix, source, lane, from) -
                              tn_taken(&mix->phases[phase], source, tn_mix_turn(mix, lane, from))};
    }
    return known->value;
}

void tn_order_draw(tn_mix_order *order, uint64_t position, tn_draw *draw)
{
    const tfdsname_mix *mix = order->mix;
    size_t phase = tn_mix_phase_at(mix, position);
    uint64_t lane;
    uint64_t turn = tn_divide(position, mix->lanes, &lane);
    uint64_t taken;
    size_t source = tn_taker(&mix->phases[phase], turn + tn_mix_first_turn(mix, lane), &taken);
    tn_stand stand =
        tn_order_stand(mix, source, lane, taken + offset_of(order, phase, source, lane));
    window at = window_at(order, source, &stand);
    uint64_t before;
    uint32_t i =
        tn_order_row(order, source, stand.epoch, stand.first + at.first + at.chosen, &before);
    const tn_plan_row *row = &mix->sources[source].plan->rows[i];
    uint64_t behind = MIN(before, at.chosen);
    uint64_t left = row->take - before;
    *draw = (tn_draw){.position = position,
                      .epoch = stand.epoch,
                      .example = row->skip + before,
                      .source = (uint32_t)source,
                      .row = i,
                      .window = at.number,
                      .skip = row->skip + before - behind,
                      .take = behind + MIN(left, at.length - at.chosen),
                      .starts_window = behind == at.chosen,
                      .finishes_row = left <= stand.length - at.first - at.chosen};
}
