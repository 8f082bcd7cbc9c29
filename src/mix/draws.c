/* How many of a range of positions go to a source, over all lanes and phases. */
#include "mix/mix.h"

size_t tn_mix_phase_at(const tfdsname_mix *mix, uint64_t position)
{
    size_t first = 0;
    for (size_t end = mix->phase_count; end - first > 1;) {
        size_t middle = first + (end - first) / 2;
        *(mix->phases[middle].from <= position ? &first : &end) = middle;
    }
    return first;
}

uint64_t tn_mix_turn(const tfdsname_mix *mix, uint64_t lane, uint64_t position)
{
    uint64_t rest;
    uint64_t rounds = tn_divide(position, mix->lanes, &rest);
    return rounds + (lane < rest) + tn_mix_first_turn(mix, lane);
}

uint64_t tn_mix_drawn_between(const tfdsname_mix *mix, size_t source, uint64_t lane,
                              size_t first_phase, uint64_t end)
{
    uint64_t count = 0;
    for (size_t i = first_phase; i < mix->phase_count && mix->phases[i].from < end; i++) {
        const tn_phase *phase = &mix->phases[i];
        uint64_t start = tn_mix_turn(mix, lane, phase->from);
        uint64_t stop =
            tn_mix_turn(mix, lane, i + 1 < mix->phase_count ? MIN(phase[1].from, end) : end);
        if (start < stop)
            count += tn_taken(phase, source, stop) - tn_taken(phase, source, start);
    }
    return count;
}

uint64_t tn_mix_drawn_in_lane(const tfdsname_mix *mix, size_t source, uint64_t lane, uint64_t end)
{
    return tn_mix_drawn_between(mix, source, lane, 0, end);
}

uint64_t tfdsname_mix_drawn(const tfdsname_mix *mix, size_t source, uint64_t end)
{
    if (source >= mix->source_count || end > TN_MIX_END)
        return TFDSNAME_UNKNOWN;
    uint64_t count = 0;
    for (uint64_t lane = 0; lane < MIN(mix->lanes, end); lane++)
        count += tn_mix_drawn_in_lane(mix, source, lane, end);
    return count;
}

bool tn_mix_may_draw(const tfdsname_mix *mix, size_t source, uint64_t start, uint64_t end)
{
    for (size_t i = tn_mix_phase_at(mix, start);
         start < end && i < mix->phase_count && mix->phases[i].from < end; i++) {
        if (tn_phase_has(&mix->phases[i], source))
            return true;
    }
    return false;
}
