#include "plan/known_counts.h"

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "base/stamp.h"
#include "storage/store.h"

uint64_t tn_counts_stamp(const tfdsname_dataset *dataset, const tn_split *split,
                         const uint64_t *starts, const uint64_t *file_stamps)
{
    /* Another release may count by other rules. */
    uint64_t stamp = tn_stamp_text(0, TFDSNAME_VERSION);
    stamp = tn_stamp_text(stamp, tn_split_format(dataset, split));
    stamp = tn_stamp_number(stamp, dataset->dialect.header);
    stamp = tn_stamp_number(stamp, dataset->dialect.quotes);
    stamp = tn_stamp_number(stamp, split->is_stated ? split->stated_examples : TFDSNAME_UNKNOWN);
    for (uint64_t i = 0; i < split->shards; i++) {
        /* The rest of the path depends on how a pattern was written. */
        stamp = tn_stamp_text(stamp, tn_path_name(split->listed[i].path));
        stamp = tn_stamp_number(stamp, split->listed[i].bytes);
        stamp = tn_stamp_number(tn_stamp_number(stamp, file_stamps[i]), starts[i + 1]);
    }
    return MAX(stamp, 1);
}

uint64_t tfdsname_dataset_counts_stamp(const tfdsname_dataset *dataset, size_t split)
{
    return split < dataset->split_count ? dataset->splits[split].counts_stamp : 0;
}

static bool stat_shards(const tfdsname_dataset *dataset, const tn_split *split,
                        const tfdsname_options *options, uint64_t *sizes, uint64_t *stamps,
                        tfdsname_error **error)
{
    g_autoptr(tn_store) store = tn_store_new(options);
    tn_progress *progress = tn_store_progress(store);
    for (uint64_t i = 0; i < split->shards; i++) {
        g_autofree char *path = tn_path_join(dataset->dir, split->listed[i].path);
        tn_entry entry;
        if (!tn_store_stat_stamp(store, path, &entry, &stamps[i], error))
            return false;
        sizes[i] = entry.size;
        tn_progress_poll(progress);
        if (progress->is_cancelled)
            return tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the counting was cancelled");
    }
    return true;
}

tfdsname_dataset *tfdsname_dataset_with_known_counts(const tfdsname_dataset *dataset, size_t split,
                                                     const uint64_t *examples, size_t count,
                                                     uint64_t stamp,
                                                     const tfdsname_options *options,
                                                     tfdsname_error **error)
{
    const tn_split *old = split < dataset->split_count ? &dataset->splits[split] : NULL;
    if (!old || !old->listed || old->starts || old->is_of_tokens || old->shards != count)
        return tn_dataset_ref(dataset);
    g_autofree uint64_t *starts = g_try_new0(uint64_t, count + 1);
    g_autofree uint64_t *sizes = g_try_new0(uint64_t, count + 1);
    g_autofree uint64_t *stamps = g_try_new0(uint64_t, count + 1);
    if (!starts || !sizes || !stamps) {
        tn_fail_memory(error, dataset->dir);
        return NULL;
    }
    if (!stat_shards(dataset, old, options, sizes, stamps, error))
        return NULL;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] = tn_add(starts[i], examples[i]);
        bytes = tn_add(bytes, sizes[i]);
    }
    if (tn_counts_stamp(dataset, old, starts, stamps) != stamp)
        return tn_dataset_ref(dataset);

    g_autoptr(tfdsname_dataset) copy = tn_dataset_copy(dataset, error);
    if (!copy)
        return NULL;
    tn_split *counted = &copy->splits[split];
    if (!counted->sizes) {
        counted->bytes = bytes;
        counted->sizes = g_steal_pointer(&sizes);
    }
    counted->examples = starts[count];
    counted->starts = g_steal_pointer(&starts);
    counted->is_from_footers = true;
    counted->counts_stamp = stamp;
    return tn_dataset_recount(copy, error) ? g_steal_pointer(&copy) : NULL;
}
