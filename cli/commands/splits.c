#include "commands/commands.h"
#include "io/records.h"
#include "setup.h"

enum { SPLIT, SHARDS, EXAMPLES, BYTES, LAYOUT, FILE_FORMAT };
static const char *const fields[] = {"split",  "shards",      "examples", "bytes",
                                     "layout", "file_format", NULL};

typedef struct {
    const tfdsname_dataset *dataset;
    size_t split;
} row;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    switch (which.id) {
    case SPLIT:
        return text_value(tfdsname_dataset_split_name(r->dataset, r->split));
    case SHARDS:
        return number_value(VALUE_COUNT, tfdsname_dataset_shards(r->dataset, r->split));
    case EXAMPLES:
        return number_value(VALUE_COUNT, tfdsname_dataset_examples(r->dataset, r->split));
    case LAYOUT:
        return text_value(tfdsname_dataset_layout(r->dataset));
    case FILE_FORMAT:
        return text_value(tfdsname_dataset_split_format(r->dataset, r->split));
    default:
        return number_value(VALUE_SIZE, tfdsname_dataset_bytes(r->dataset, r->split));
    }
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    if (!printer_init(&records, args, get_field, "split,shards,examples,bytes", true))
        return;
    g_autoptr(tfdsname_options) options = options_from(args);
    bool counted = false;
    for (size_t i = 0; i < records.field_count; i++)
        counted |= records.fields[i].id == EXAMPLES || records.fields[i].id == BYTES;
    g_autoptr(tfdsname_dataset) dataset = dataset_from(args, options, counted);
    for (size_t i = 0; dataset && i < tfdsname_dataset_split_count(dataset); i++)
        print_record(&records, &(row){dataset, i});
}

const command splits_command = {
    .name = "splits",
    .group = GROUP_FINDING,
    .operands = "DATASET",
    .summary = "list a dataset's splits",
    .details =
        "Lists the splits in stored order, with the counts that a manifest or the files give.\n" DATASET_HELP,
    .examples = "tfdsname splits layouts/hf-parquet\n"
                "tfdsname splits web_corpus/en --get split,examples",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPENING_OPTIONS, CACHE_OPTIONS, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
