#include "commands/commands.h"
#include "io/output.h"
#include "planning.h"
#include "setup.h"

static bool write_out(G_GNUC_UNUSED void *data, const void *bytes, size_t length)
{
    out_bytes(bytes, length);
    return true;
}

static void run(const arguments *args)
{
    g_autoptr(tfdsname_options) options = options_from(args);
    tfdsname_plan *plan = plan_from(args, options);
    if (!plan)
        return;
    tfdsname_error *error = NULL;
    tfdsname_reader *reader = tfdsname_reader_new(plan, options, &error);
    if (reader)
        tfdsname_reader_copy(reader, out.is_terminal ? TFDSNAME_COPY_TEXT_ONLY : 0, write_out, NULL,
                             &error);
    report(error);
    tfdsname_reader_free(reader);
    tfdsname_plan_free(plan);
}

const command cat_command = {
    .name = "cat",
    .operands = "DATASET",
    .summary = "write the examples that a plan names",
    .details = "Writes a line for each example of JSON lines, and one uncompressed file of the\n"
               "same format for TFRecord and tar. It picks examples as plan does.\n" DATASET_HELP,
    .examples = "tfdsname cat digits --split 'train[3:30]' >few.tfrecord",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPENING_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP, SHARING_OPTIONS, OPT_NODE, OPT_SHUFFLE,
                OPT_EPOCH, OPT_RESUME, OPT_BATCH, OPT_PAD, OPT_CHECK},
    .run = run,
};
