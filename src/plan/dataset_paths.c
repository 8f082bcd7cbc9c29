/* The files of a selection, as a stream of paths. */
#include "base/error.h"
#include "base/number.h"
#include "plan/files.h"

typedef struct {
    tfdsname_dataset *dataset;
    bool relative;
    GArray *runs;
    guint run;
    uint64_t done; /* of that run */
    const tn_split *split;
    tfdsname_template *tmpl; /* of that split */
} cursor;

static void cursor_next(void *state, tn_run *run)
{
    cursor *at = state;
    const tn_file_run *files = &g_array_index(at->runs, tn_file_run, at->run);
    if (at->split != files->split) {
        at->split = files->split;
        tfdsname_template_free(at->tmpl);
        at->tmpl =
            tn_split_template(at->dataset, at->split, at->dataset->file_format, at->relative, NULL);
    }
    tn_template_run(at->tmpl, files->first + at->done, files->count - at->done, at->split->shards,
                    run);
    at->done += run->count;
    if (at->done == files->count) {
        at->run++;
        at->done = 0;
    }
}

static void cursor_free(void *state)
{
    cursor *at = state;
    tfdsname_template_free(at->tmpl);
    g_array_unref(at->runs);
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
    g_auto(tn_files) files = {0};
    tn_files_init(&files, &selection, &warnings);
    if (files.unselected)
        tn_hint(tn_warn(&warnings, TFDSNAME_WARNING_CUT_SHARD,
                        "%s cuts a shard: its files hold %" PRIu64
                        " more example%s than it selects",
                        selection.by_examples ? "this worker's share" : "the slice",
                        files.unselected, tn_plural(files.unselected)),
                "a plan gives the exact ranges");
    cursor *at = g_new(cursor, 1);
    *at = (cursor){.dataset = tn_dataset_ref(dataset),
                   .relative = tn_options(options)->relative,
                   .runs = g_array_ref(files.runs)};
    return tn_paths_new((tn_source){cursor_next, cursor_free, at}, files.share,
                        g_steal_pointer(&warnings));
}
