/* The order is a promise to users, so no result here may ever change. */
#include "mix/order.h"

/* Lanes are seldom more than an epoch apart, unless the source is small and so quick to shuffle. */
enum { EPOCHS_KEPT = 4, MOST_OFFSETS = 1 << 16, ROUNDS = 6, SUBSTITUTE_TRIES = 1024 };
/* What one order may spend on further epochs, and on the tallies of lanes. */
enum { MOST_EPOCH_BYTES = 64 << 20, MOST_EPOCHS = 1024, MOST_TALLY_BYTES = 8 << 20 };

/* A source's rows, as one epoch has them. */
typedef struct {
    uint64_t epoch;
    uint64_t start; /* the example at which the sequence starts */
    GArray *rows;   /* of uint32_t; NULL until it is used */
    uint64_t *ends;
} sequence;

typedef struct {
    uint64_t key;       /* of its windows */
    sequence *epochs;   /* by their remainder; NULL until one is used */
    size_t epoch_count; /* a power of two */
} source_order;

/* What to add to a source's turns in a phase, to get a lane's draws from it. */
typedef struct {
    uint64_t pair;  /* of the lane and the source */
    size_t phase;   /* plus one */
    uint64_t value; /* modulo 2^64 */
} offset;

/* A lane's draws from every source, before one phase. */
typedef struct {
    size_t phase;
    uint64_t spent; /* on single sources since then, in the steps of drawn_before() */
    uint64_t counts[];
} lane_tally;

struct tn_order {
    const tfdsname_mix *mix;
    source_order *sources;
    offset *offsets;
    size_t offset_mask;
    size_t epoch_bytes;  /* of those past EPOCHS_KEPT */
    GHashTable *tallies; /* by lane */
};

tn_mix_order *tn_order_new(const tfdsname_mix *mix)
{
    size_t count = 1;
    while (count < MIN(mix->lanes * mix->source_count, MOST_OFFSETS))
        count *= 2;
    tn_mix_order *order = g_new(tn_mix_order, 1);
    *order = (tn_mix_order){mix, g_new0(source_order, mix->source_count), g_new0(offset, count),
                            count - 1, .tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (size_t i = 0; i < mix->source_count; i++)
        order->sources[i].key = tn_key(mix->seed, TN_FOR_WINDOWS, i);
    return order;
}

void tn_order_free(tn_mix_order *order)
{
    if (!order)
        return;
    for (size_t i = 0; i < order->mix->source_count; i++) {
        source_order *source = &order->sources[i];
        for (size_t j = 0; j < source->epoch_count; j++) {
            g_clear_pointer(&source->epochs[j].rows, g_array_unref);
            g_free(source->epochs[j].ends);
        }
        g_free(source->epochs);
    }
    g_free(order->sources);
    g_free(order->offsets);
    g_hash_table_unref(order->tallies);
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

static void keep_epochs(source_order *source, size_t count)
{
    sequence *epochs = g_new0(sequence, count);
    for (size_t i = 0; i < source->epoch_count; i++) {
        if (source->epochs[i].rows)
            epochs[source->epochs[i].epoch & (count - 1)] = source->epochs[i];
    }
    g_free(source->epochs);
    source->epochs = epochs;
    source->epoch_count = count;
}

/* A reader only goes forward. Whoever goes back looks up positions, and is given more slots. */
static sequence *slot_of(tn_mix_order *order, size_t number, uint64_t epoch)
{
    source_order *source = &order->sources[number];
    if (!source->epoch_count)
        keep_epochs(source, EPOCHS_KEPT);
    sequence *slot = &source->epochs[epoch & (source->epoch_count - 1)];
    if (!slot->rows || slot->epoch <= epoch || source->epoch_count >= MOST_EPOCHS)
        return slot;
    size_t more = source->epoch_count * slot->rows->len * (sizeof(uint32_t) + sizeof *slot->ends);
    if (more > MOST_EPOCH_BYTES - order->epoch_bytes)
        return slot;
    order->epoch_bytes += more;
    keep_epochs(source, 2 * source->epoch_count);
    return &source->epochs[epoch & (source->epoch_count - 1)];
}

static const sequence *sequence_of(tn_mix_order *order, size_t source, uint64_t epoch)
{
    sequence *made = slot_of(order, source, epoch);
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
    /* The source's ends lie closer together in memory than the plan's rows do. */
    const uint64_t *ends = order->mix->sources[source].ends;
    uint64_t sum = 0;
    for (size_t i = 0, count = plan->count; i < count; i++)
        made->ends[i] = sum += ends[rows[i]] - (rows[i] ? ends[rows[i] - 1] : 0);
    return made;
}

static size_t row_at(const uint64_t *ends, size_t count, uint64_t place, uint64_t *before)
{
    size_t i = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        i += ends[i + left / 2 - 1] <= place ? left / 2 : 0;
    *before = place - (i ? ends[i - 1] : 0);
    return i;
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
    size_t i = row_at(ends, whole->plan->count, place, before);
    return shuffled ? g_array_index(shuffled->rows, uint32_t, i) : (uint32_t)i;
}

static void move_stretch(tn_stretch *stretch, const tfdsname_plan *plan, size_t row,
                         uint64_t before)
{
    *stretch = (tn_stretch){(uint32_t)row, before, MIN(stretch->behind, before),
                            MIN(stretch->ahead, plan->rows[row].take - before)};
}

/* The tries don't depend on what is excluded, so excluding another file moves only the positions
 * that had that file. Neighbours get neighbours, so a lane still reads forward. */
tn_stretch tn_order_substitute(const tfdsname_mix *mix, size_t source, uint64_t epoch,
                               uint64_t position, tn_stretch excluded)
{
    const tn_mix_source *whole = &mix->sources[source];
    const tfdsname_plan *plan = whole->plan;
    uint64_t first = whole->ends[excluded.row] - plan->rows[excluded.row].take;
    uint64_t key = tn_hash(tn_hash(tn_key(mix->seed, TN_FOR_EXCLUDED, source), epoch), first);
    tn_stretch found = excluded;
    for (uint64_t i = 0; i < SUBSTITUTE_TRIES; i++) {
        uint64_t place = (tn_hash(key, i) % whole->examples + excluded.before) % whole->examples;
        uint64_t before;
        size_t row = row_at(whole->ends, plan->count, place, &before);
        move_stretch(&found, plan, row, before);
        if (!tn_is_excluded(whole, row, position))
            return found;
    }
    size_t row = found.row;
    while (tn_is_excluded(whole, row, position) || !plan->rows[row].take)
        row = (row + 1) % plan->count;
    move_stretch(&found, plan, row, excluded.before % plan->rows[row].take);
    return found;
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

/* NULL if there is no room for another. */
static lane_tally *tally_of(tn_mix_order *order, uint64_t lane)
{
    size_t size = sizeof(lane_tally) + order->mix->source_count * sizeof(uint64_t);
    lane_tally *tally = g_hash_table_lookup(order->tallies, GSIZE_TO_POINTER(lane));
    if (!tally && g_hash_table_size(order->tallies) < MOST_TALLY_BYTES / size)
        g_hash_table_insert(order->tallies, GSIZE_TO_POINTER(lane), tally = g_malloc0(size));
    return tally;
}

/* A lane's draws from a source before a phase. Counting one source takes two steps a phase, and
 * counting all of them can take many more. So a tally moves to the phase only once single sources
 * have cost as much as that will. A step is one descent through a phase's cuts. */
static uint64_t drawn_before(tn_mix_order *order, size_t phase, size_t source, uint64_t lane)
{
    const tfdsname_mix *mix = order->mix;
    lane_tally *tally = phase ? tally_of(order, lane) : NULL;
    if (!tally)
        return tn_mix_drawn_in_lane(mix, source, lane, mix->phases[phase].from);
    size_t first = MIN(phase, tally->phase);
    size_t last = MAX(phase, tally->phase);
    int sign = phase == last ? 1 : -1;
    uint64_t turns = (mix->phases[last].from - mix->phases[first].from) / mix->lanes;
    tally->spent += 2 * (last - first);
    if (tally->spent < MIN(turns, (last - first) * mix->source_count / 4))
        return tally->counts[source] +
               (uint64_t)sign *
                   tn_mix_drawn_between(mix, source, lane, first, mix->phases[last].from);
    uint64_t start = tn_mix_turn(mix, lane, mix->phases[first].from);
    for (size_t i = first; i < last; i++) {
        uint64_t stop = tn_mix_turn(mix, lane, mix->phases[i + 1].from);
        tn_tally(&mix->phases[i], start, stop, sign, tally->counts);
        start = stop;
    }
    tally->phase = phase;
    tally->spent = 0;
    return tally->counts[source];
}

static uint64_t offset_of(tn_mix_order *order, size_t phase, size_t source, uint64_t lane)
{
    const tfdsname_mix *mix = order->mix;
    uint64_t pair = source * mix->lanes + lane;
    offset *known = &order->offsets[pair & order->offset_mask];
    if (known->pair != pair || known->phase != phase + 1) {
        uint64_t from = mix->phases[phase].from;
        *known = (offset){pair, phase + 1,
                          drawn_before(order, phase, source, lane) -
                              tn_taken(&mix->phases[phase], source, tn_mix_turn(mix, lane, from))};
    }
    return known->value;
}

static void substitute(const tfdsname_mix *mix, tn_draw *draw)
{
    const tn_plan_row *rows = mix->sources[draw->source].plan->rows;
    uint64_t behind = draw->example - draw->skip;
    tn_stretch found = tn_order_substitute(
        mix, draw->source, draw->epoch, draw->position,
        (tn_stretch){draw->row, draw->example - rows[draw->row].skip, behind, draw->take - behind});
    const tn_plan_row *row = &rows[found.row];
    draw->row = found.row;
    draw->example = row->skip + found.before;
    draw->skip = tn_mix_is_scattered(mix) ? row->skip : draw->example - found.behind;
    draw->take = tn_mix_is_scattered(mix) ? row->take : found.behind + found.ahead;
    draw->finishes_row = false;
    draw->is_substitute = true;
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
    if (tn_is_excluded(&mix->sources[source], i, position))
        substitute(mix, draw);
}
