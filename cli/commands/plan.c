#include "commands/commands.h"
#include "io/output.h"
#include "io/records.h"
#include "planning.h"
#include "setup.h"

enum { PATH, SKIP, TAKE, SPLIT, INDEX };
static const char *const fields[] = {"path", "skip", "take", "split", "index", NULL};

typedef struct {
    const tfdsname_plan *plan;
    size_t i;
} row;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    switch (which.id) {
    case PATH:
        return text_value(tfdsname_plan_path(r->plan, r->i));
    case SKIP:
        return number_value(VALUE_COUNT, tfdsname_plan_skip(r->plan, r->i));
    case TAKE:
        return number_value(VALUE_COUNT, tfdsname_plan_take(r->plan, r->i));
    case SPLIT:
        return text_value(tfdsname_plan_split(r->plan, r->i));
    default:
        return number_value(VALUE_NUMBER, tfdsname_plan_index(r->plan, r->i));
    }
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    if (!printer_init(&records, args, get_field, "path,skip,take", out.is_terminal))
        return;
    g_autoptr(tfdsname_options) options = options_from(args);
    tfdsname_plan *plan = plan_from(args, options);
    for (size_t i = 0; plan && i < tfdsname_plan_count(plan); i++)
        print_record(&records, &(row){plan, i});
    tfdsname_plan_free(plan);
}

const command plan_command = {
    .name = "plan",
    .group = GROUP_SHARING,
    .operands = "DATASET",
    .summary = "print which examples of which files to read",
    .details =
        "Prints a file, the examples to skip in it and those to take, one row a line.\n"
        "A dataset with several splits needs --split, which may be all.\n"
        "In a pipe, the default is --get path,skip,take. Workers share by examples;\n"
        "man tfdsname-epochs describes nodes, shuffling, resuming and batches.\n" DATASET_HELP,
    .examples = "tfdsname plan layouts/hf-parquet --split 'train[:20%]'\n"
                "tfdsname plan digits --split train --worker 1/2 --worker 0/4 --json\n"
                "tfdsname plan digits --split train --shuffle 7 --epoch 2 --batch 25 --worker 1/4",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPENING_OPTIONS, CACHE_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP, OPT_RELATIVE,
                SHARING_OPTIONS, OPT_NODE, OPT_SHUFFLE, OPT_EPOCH, OPT_RESUME, OPT_BATCH, OPT_PAD,
                OPT_CHECK, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
