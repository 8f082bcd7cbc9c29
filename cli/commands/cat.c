#include "commands/commands.h"
#include "io/output.h"
#include "planning.h"
#include "setup.h"

static bool write_out(G_GNUC_UNUSED void *data, const void *bytes, size_t length)
{
    out_bytes(bytes, length);
    return true;
}

/* A check is of a plan's files, so it needs the counts. */
static tfdsname_reader *checked_reader(const arguments *args, tfdsname_options *options,
                                       tfdsname_error **error)
{
    tfdsname_plan *plan = plan_from(args, options);
    tfdsname_reader *reader = plan ? tfdsname_reader_new(plan, options, error) : NULL;
    tfdsname_plan_free(plan);
    return reader;
}

static tfdsname_reader *plain_reader(const arguments *args, tfdsname_options *options,
                                     tfdsname_error **error)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_from(args, options, false);
    tfdsname_error *warnings = NULL;
    tfdsname_reader *reader = dataset ? tfdsname_reader_open(dataset, value_of(args, OPT_SPLIT),
                                                             options, &warnings, error)
                                      : NULL;
    report_all(warnings);
    tfdsname_error_free(warnings);
    return reader;
}

static void run(const arguments *args)
{
    g_autoptr(tfdsname_options) options = options_from(args);
    tfdsname_error *error = NULL;
    tfdsname_reader *reader =
        (given(args, OPT_CHECK) ? checked_reader : plain_reader)(args, options, &error);
    if (reader)
        tfdsname_reader_copy(reader, out.is_terminal ? TFDSNAME_COPY_TEXT_ONLY : 0, write_out, NULL,
                             &error);
    report(error);
    tfdsname_reader_free(reader);
}

const command cat_command = {
    .name = "cat",
    .group = GROUP_SHARING,
    .operands = "DATASET",
    .summary = "write the examples that a plan names",
    .details = "Writes a line for each example of JSON or text, and one uncompressed file of the\n"
               "same format for TFRecord and tar. It picks examples as plan does.\n" DATASET_HELP,
    .examples = "tfdsname cat digits --split 'train[3:30]' >few.tfrecord",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPENING_OPTIONS, CACHE_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP, SHARING_OPTIONS, OPT_NODE,
                OPT_SHUFFLE, OPT_EPOCH, OPT_RESUME, OPT_BATCH, OPT_PAD, OPT_CHECK},
    .unlisted = {OPT_TOKENS, OPT_DTYPE}, /* it writes no format of tokens */
    .run = run,
};
