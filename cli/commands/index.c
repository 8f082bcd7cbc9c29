#include "commands/commands.h"
#include "findings.h"
#include "io/progress.h"
#include "setup.h"

static void run(const arguments *args)
{
    g_auto(findings) found = {0};
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options || !findings_init(&found, args))
        return;
    progress_start(options);
    tfdsname_error *error = NULL;
    unsigned flags = (given(args, OPT_FORCE) ? TFDSNAME_INDEX_FORCE : 0) |
                     (given(args, OPT_ALL) ? TFDSNAME_INDEX_ALL : 0) |
                     (given(args, OPT_OFFSETS) ? TFDSNAME_INDEX_OFFSETS : 0) |
                     (given(args, OPT_NO_OFFSETS) ? TFDSNAME_INDEX_NO_OFFSETS : 0) |
                     (given(args, OPT_UPDATE) ? TFDSNAME_INDEX_UPDATE : 0);
    tfdsname_report *checked = tfdsname_index_write(args->operands[0], flags, options, &error);
    progress_end();
    g_autofree char *written = checked ? g_strdup(tfdsname_report_written(checked)) : NULL;
    findings_take(&found, checked, error, false);
    findings_summarize(&found);
    if (written)
        note("wrote %s", written);
    else if (checked)
        note("wrote no index");
}

const command index_command = {
    .name = "index",
    .group = GROUP_CHECKING,
    .operands = "DIR",
    .summary = "record each file's size, examples and checksum",
    .details = "Checks DIR and, if no finding is an error, writes DIR/tfdsname.json and the\n"
               "examples' offsets. Then its shards have slices and plans, and check sees a lost\n"
               "file or a flipped bit in any copy. --split NAME=- reads a list of files from\n"
               "standard input. man tfdsname-index describes what is written.",
    .examples = "tfdsname index layouts/webdataset\n"
                "tfdsname index layouts/safetensors\n"
                "tfdsname index layouts/jsonl-gz --split 'fit=*-train.*' --manifest fit.json",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPT_ALL, OPT_OFFSETS, OPT_NO_OFFSETS, OPT_UPDATE, OPT_INDEX_SPLIT, OPT_FILE_FORMAT,
                CSV_OPTIONS, OPT_CONFIG, OPT_NEW_MANIFEST, OPT_FORCE, OPT_JOBS, OPT_JSON, OPT_GET,
                OPT_DATA_DIR, OPT_NAMESPACE, OPT_ANONYMOUS},
    .fields = finding_fields,
    .run = run,
};
