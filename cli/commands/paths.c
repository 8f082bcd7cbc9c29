#include "commands/commands.h"
#include "io/output.h"
#include "io/records.h"
#include "setup.h"

enum { PATH, SPLIT, INDEX };
static const char *const fields[] = {"path", "split", "index", NULL};

typedef struct {
    const char *path;
    const tfdsname_paths *stream;
} row;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    if (which.id == INDEX)
        return number_value(VALUE_NUMBER, tfdsname_paths_index(r->stream));
    return text_value(which.id == PATH ? r->path : tfdsname_paths_split(r->stream));
}

static void print_paths(const arguments *args, printer *records, tfdsname_paths *paths)
{
    if (!for_scripts(args)) {
        out_paths(paths);
        return;
    }
    report_all(tfdsname_paths_warnings(paths));
    for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
        print_record(records, &(row){path, paths});
    tfdsname_paths_free(paths);
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    if (!printer_init(&records, args, get_field, "path", false))
        return;
    g_autoptr(tfdsname_options) options = options_from(args);
    bool counted = tfdsname_split_needs_counts(value_of(args, OPT_SPLIT), options);
    g_autoptr(tfdsname_dataset) dataset = dataset_from(args, options, counted);
    tfdsname_error *error = NULL;
    tfdsname_paths *paths =
        dataset ? tfdsname_dataset_paths(dataset, value_of(args, OPT_SPLIT), options, &error)
                : NULL;
    tfdsname_paths *others = paths && given(args, OPT_WITH_METADATA)
                                 ? tfdsname_dataset_metadata_paths(dataset, options, &error)
                                 : NULL;
    if (error) {
        report(error);
        tfdsname_paths_free(paths);
        return;
    }
    if (paths)
        print_paths(args, &records, paths);
    if (others)
        print_paths(args, &records, others);
}

const command paths_command = {
    .name = "paths",
    .group = GROUP_FINDING,
    .operands = "DATASET",
    .summary = "print a dataset's shard files",
    .details = "Prints each file that --split needs, once.\n" DATASET_HELP "\n"
               "Workers share by files; --by examples names the files that their plans read.",
    .examples = "tfdsname paths 'digits:1.*.*' --split train\n"
                "tfdsname paths layouts/mds --split train --worker 1/3 --relative",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPENING_OPTIONS, CACHE_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP, OPT_RELATIVE,
                SHARING_OPTIONS, OPT_NODE, OPT_SHUFFLE, OPT_EPOCH, OPT_WITH_METADATA, OPT_JSON,
                OPT_GET},
    .fields = fields,
    .run = run,
};
