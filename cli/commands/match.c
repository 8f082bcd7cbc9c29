#include "commands/commands.h"
#include "io/input.h"
#include "io/records.h"
#include "setup.h"

enum { PATH, DATASET, SPLIT, FILE_FORMAT, INDEX, SHARDS };
static const char *const fields[] = {"path",  "dataset", "split", "file_format",
                                     "index", "shards",  NULL};

typedef struct {
    tfdsname_matcher *matcher;
    printer *printer;
    bool invert;
    bool printed;
    value path;
} job;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const job *j = record;
    if (which.id == PATH)
        return j->path;
    if (which.id >= INDEX)
        return number_value(
            VALUE_NUMBER,
            (which.id == INDEX ? tfdsname_matcher_index : tfdsname_matcher_shards)(j->matcher));
    size_t length;
    const char *text = tfdsname_matcher_get(j->matcher, which.id - DATASET, &length);
    return span_value(text, length);
}

static void take(char *item, size_t length, void *data)
{
    job *j = data;
    tfdsname_error *error = NULL;
    int fits = tfdsname_matcher_match(j->matcher, item, length, &error);
    if (fits < 0) {
        report(error);
    } else if (fits != j->invert) {
        j->path = span_value(item, length);
        j->printed = true;
        print_record(j->printer, j);
    }
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    if (!printer_init(&records, args, get_field, "path", false))
        return;
    /* Only the path can hold a tab or newline. Printed alone, a line of input needs no search. */
    records.is_clean = true;
    for (size_t i = 0; i < records.field_count; i++)
        records.is_clean &=
            records.fields[i].id != PATH || (records.field_count == 1 && !args->operand_count);
    g_autoptr(tfdsname_matcher) matcher = matcher_from(args);
    job j = {.matcher = matcher, .printer = &records, .invert = given(args, OPT_INVERT)};
    if (matcher)
        for_each_item(args, 0, take, &j);
    raise_status(j.printed ? STATUS_YES : STATUS_NO);
}

const command match_command = {
    .name = "match",
    .operands = "[PATH]...",
    .summary = "keep the paths that fit a template, and read their parts",
    .details = "Prints the paths whose last components fit; the status is 1 if it prints none.\n"
               "Without operands, it reads one path a line. It touches no file.\n"
               "The default template is " TFDSNAME_DEFAULT_TEMPLATE ".",
    .examples = "tfdsname match --get split,index /d/mnist-train.tfrecord-00003-of-00004\n"
                "find \"$TFDS_DATA_DIR\" -type f | tfdsname match --split test",
    .most_operands = ANY_NUMBER,
    .options = {TEMPLATE_OPTIONS, OPT_INVERT, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
