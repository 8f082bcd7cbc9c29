#include "check/find_shards.h"

#include "base/path.h"

GArray *tn_wanted_of(const tn_files *files, const tn_split *split, guint *next_range)
{
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(tn_series));
    tn_share share = files->share;
    uint64_t share_end = share.count ? share.first + (share.count - 1) * share.stride + 1 : 0;
    for (; *next_range < files->sorted->len; ++*next_range) {
        const tn_shard_range *range = &g_array_index(files->sorted, tn_shard_range, *next_range);
        if (range->split != split)
            break;
        uint64_t place = MAX(range->place, share.first);
        place += (share.stride - (place - share.first) % share.stride) % share.stride;
        uint64_t end = MIN(range->place + range->count, share_end);
        if (place < end)
            tn_series_append(wanted, (tn_series){range->first + place - range->place,
                                                 (end - place - 1) / share.stride + 1, share.stride,
                                                 tn_shard_width(split->shards)});
    }
    return wanted;
}

static bool add_shard(tn_job *job, tn_group *group, const tn_claimed *from, const tn_claim *claim)
{
    const tfdsname_dataset *dataset = from->dataset;
    const tn_split *split = from->split;
    g_autofree char *path =
        tn_path_join(dataset->dir, g_array_index(from->inventory, tn_entry, claim->entry).name);
    tn_file *file = tn_group_add(job, group, path, claim->index, TN_NAMED);
    if (!file)
        return false;
    tn_listing listing = !dataset->layout->is_index ? TN_IN_MANIFEST
                         : split->pattern           ? TN_IN_CHOSEN_SPLIT
                                                    : TN_IN_INDEX;
    file->listing = MAX(file->listing, group->is_declared ? listing : TN_UNLISTED);
    /* A template's text may look like any extension, but a listed name tells the truth. */
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    bool is_certain = container && !container->is_guess_by_name && !file->format.candidate;
    if (split->template_text || (!file->format.container && is_certain))
        file->format.container = container;
    tn_shard shard = tn_shard_at(split, claim->index);
    tn_file_learn(job, file, tn_fact_source_of(dataset, split), &shard,
                  claim->is_unpacked ? &shard.unpacked : &shard.form);
    return true;
}

bool tn_add_wanted(tn_job *job, tn_group *group, const tn_claimed *from, const GArray *wanted,
                   uint64_t *examples, tfdsname_error **error)
{
    guint next = 0;
    for (guint i = 0; i < wanted->len; i++) {
        tn_series rest = g_array_index(wanted, tn_series, i);
        for (uint64_t last = TFDSNAME_UNKNOWN; next < from->claims->len; next++) {
            const tn_claim *claim = &g_array_index(from->claims, tn_claim, next);
            if (claim->index == last && claim->is_unpacked)
                add_shard(job, group, from, claim);
            if (!tn_is_declared(claim, from->split) || claim->index < rest.first)
                continue;
            if (!rest.count || claim->index > tn_series_last(rest))
                break;
            if ((claim->index - rest.first) % rest.step || !add_shard(job, group, from, claim))
                continue;
            last = claim->index;
            *examples = tn_add(*examples, tn_shard_length(from->split, last));
            tn_series_skip_to(&rest, last, group->missing);
            if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error))
                return false;
        }
        tn_series_append(group->missing, rest);
    }
    return true;
}
