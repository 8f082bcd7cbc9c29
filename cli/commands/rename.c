/* rename and undo, which differ only in how they are prepared. */
#include "commands/commands.h"
#include "io/output.h"
#include "io/records.h"
#include "setup.h"

enum { FROM, TO };
static const char *const fields[] = {"from", "to", NULL};

typedef struct {
    const tfdsname_rename *plan;
    size_t i;
} row;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    return text_value(
        (which.id == FROM ? tfdsname_rename_from : tfdsname_rename_to)(r->plan, r->i));
}

static void print_plan(const arguments *args, printer *records, const tfdsname_rename *plan)
{
    for (size_t i = 0; i < tfdsname_rename_count(plan); i++)
        print_record(records, &(row){plan, i});
    printer_finish(records);
    const char *edit;
    for (size_t i = 0; (edit = tfdsname_rename_edit(plan, i)); i++) {
        if (for_scripts(args)) {
            note("edit %s", edit);
        } else {
            out_text("edit ");
            out_name(edit, strlen(edit));
            out_char(out.separator);
        }
    }
    report_all(tfdsname_rename_warnings(plan));
}

static void run(const arguments *args)
{
    bool is_undo = args->command == &undo_command;
    if (!is_undo && !given(args, OPT_TO) && !given(args, OPT_SPLIT_PAIR) &&
        !given(args, OPT_NEW_TEMPLATE)) {
        fail_usage(NULL, "rename needs --to, --split or --template");
        return;
    }
    g_auto(printer) records = {0};
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options || !printer_init(&records, args, get_field, "from,to", true))
        return;
    tfdsname_error *error = NULL;
    tfdsname_rename *plan =
        is_undo ? tfdsname_rename_new_undo(args->operands[0], options, &error)
                : tfdsname_rename_new(args->operands[0], value_of(args, OPT_TO),
                                      value_of(args, OPT_NEW_TEMPLATE), options, &error);
    /* Printing comes last, so that a closed pipe can't stop the work half way. */
    if (plan && (given(args, OPT_DRY_RUN) || tfdsname_rename_apply(plan, &error)))
        print_plan(args, &records, plan);
    report(error);
    tfdsname_rename_free(plan);
}

const command rename_command = {
    .name = "rename",
    .group = GROUP_RENAMING,
    .operands = "DATASET",
    .summary = "change a TFDS dataset's name, config, version, splits or template",
    .details = "Changes the directory, the shard names and the metadata together, and prints the\n"
               "moves. It checks everything first, overwrites nothing, and can be undone.",
    .examples = "tfdsname rename digits --to numerals:3.0.0 --dry-run\n"
                "tfdsname rename episodes --split eval=validation",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPT_TO, OPT_SPLIT_PAIR, OPT_NEW_TEMPLATE, OPT_DRY_RUN, OPT_DATA_DIR, OPT_NAMESPACE,
                OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};

const command undo_command = {
    .name = "undo",
    .group = GROUP_RENAMING,
    .operands = "DATASET",
    .summary = "revert the last rename, finished or not",
    .details = "Restores the names and bytes from before the last rename, and prints the moves.\n"
               "Give the dataset by where it is now. If an undo is stopped, run it again.",
    .examples = "tfdsname rename digits --to numerals && tfdsname undo numerals",
    .least_operands = 1,
    .most_operands = 1,
    .takes_datasets = true,
    .options = {OPT_DRY_RUN, OPT_DATA_DIR, OPT_NAMESPACE, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
