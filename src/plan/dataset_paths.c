/* The files of a selection, as a stream of paths. */
#include "base/error.h"
#include "base/number.h"
#include "plan/files.h"

typedef struct {
    tfdsname_dataset *dataset;
    tn_namer namer;
    GArray *ranges;
    guint range;
    uint64_t done; /* of that range */
} cursor;

static void cursor_next(void *state, tn_run *run)
{
    cursor *at = state;
    const tn_shard_range *files = &g_array_index(at->ranges, tn_shard_range, at->range);
    tn_name_shards(&at->namer, files->split, files->first + at->done, files->count - at->done, run);
    at->done += run->count;
    if (at->done == files->count) {
        at->range++;
        at->done = 0;
    }
}

static int compare_place(const void *key, const void *element)
{
    uint64_t place = *(const uint64_t *)key;
    const tn_shard_range *files = element;
    return place < files->place ? -1 : place - files->place >= files->count;
}

static tn_shard_id cursor_identify(const void *state, uint64_t place)
{
    const cursor *at = state;
    const tn_shard_range *files =
        bsearch(&place, at->ranges->data, at->ranges->len, sizeof *files, compare_place);
    return (tn_shard_id){files->split->name, files->first + place - files->place};
}

static void cursor_free(void *state)
{
    cursor *at = state;
    tn_namer_clear(&at->namer);
    g_array_unref(at->ranges);
    tfdsname_dataset_free(at->dataset);
    g_free(at);
}

tfdsname_paths *tfdsname_dataset_paths(const tfdsname_dataset *dataset, const char *expression,
                                       const tfdsname_options *options, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) warnings = NULL;
    g_auto(tn_selection) selection = {0};
    if (!tn_selection_init(&selection, dataset, expression, options, TFDSNAME_BY_FILES, false,
                           &warnings, error))
        return NULL;
    if (selection.options->is_shuffled && !expression && dataset->split_count > 1)
        tn_hint(tn_warn(&warnings, TFDSNAME_WARNING_AMBIGUOUS,
                        "no split was named, so the shuffle mixes all %zu splits of %s",
                        dataset->split_count, dataset->dir),
                "name the split to train on, or 'all' if that is meant");
    g_auto(tn_files) files = {0};
    if (!tn_files_init(&files, &selection, &warnings, error))
        return NULL;
    if (files.unselected && !selection.options->node.count)
        tn_hint(tn_warn(&warnings, TFDSNAME_WARNING_CUT_SHARD,
                        "%s cuts a shard: its files hold %" PRIu64
                        " more example%s than it selects",
                        selection.by_examples ? "this worker's share" : "the slice",
                        files.unselected, tn_plural(files.unselected)),
                "a plan gives the exact ranges");
    cursor *at = g_new(cursor, 1);
    *at = (cursor){tn_dataset_ref(dataset),
                   {dataset, dataset->file_format, tn_options(options)->relative},
                   g_array_ref(files.ranges)};
    return tn_paths_new((tn_source){cursor_next, cursor_free, at, cursor_identify}, files.share,
                        g_steal_pointer(&warnings));
}
