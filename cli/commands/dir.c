#include "commands/commands.h"
#include "io/records.h"
#include "setup.h"

static void run(const arguments *args)
{
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options)
        return;
    tfdsname_error *warnings = NULL;
    tfdsname_error *error = NULL;
    g_autofree char *dir =
        (given(args, OPT_NO_LOOKUP) ? tfdsname_dataset_place : tfdsname_dataset_find)(
            args->operands[0], options, &warnings, &error);
    report(warnings);
    report(error);
    if (dir)
        out_path(dir);
}

const command dir_command = {
    .name = "dir",
    .group = GROUP_FINDING,
    .operands = "DATASET",
    .summary = "print a dataset's directory",
    .details = "Finds the highest version that fits, in the default config if none is given.\n"
               "DATASET is a reference, or a dataset's own directory.",
    .examples = "tfdsname dir 'digits:1.*.*'\n"
                "tfdsname dir --no-lookup --data-dir gs://b/tfds c4/en:3.0.1",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPT_DATA_DIR, OPT_NAMESPACE, OPT_ANONYMOUS, OPT_NO_LOOKUP},
    .run = run,
};
