#include "commands/commands.h"
#include "io/input.h"
#include "io/records.h"
#include "setup.h"

enum { PATH, DATASET, SPLIT, FILE_FORMAT, INDEX, SHARDS, FIRST_VARIABLE };
static const char *const fields[] = {"path",  "dataset", "split", "file_format",
                                     "index", "shards",  NULL};

typedef struct {
    tfdsname_matcher *matcher;
    printer *printer;
    bool invert;
    bool printed;
    bool may_print_tabs; /* in one of several fields of a line of input */
    value path;
} job;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const job *j = record;
    if (which.id == PATH)
        return j->path;
    if (which.id == INDEX || which.id == SHARDS)
        return number_value(
            VALUE_NUMBER,
            (which.id == INDEX ? tfdsname_matcher_index : tfdsname_matcher_shards)(j->matcher));
    size_t length;
    const char *text =
        which.id >= FIRST_VARIABLE
            ? tfdsname_matcher_variable(j->matcher, (size_t)which.id - FIRST_VARIABLE, &length)
            : tfdsname_matcher_get(j->matcher, which.id - DATASET, &length);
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
        if (j->may_print_tabs)
            j->printer->is_clean = !memchr(item, '\t', length);
        print_record(j->printer, j);
    }
}

/* The fields of every match, and then the user's variables. */
static const char **fields_of(const tfdsname_template *tmpl)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; fields[i]; i++)
        g_ptr_array_add(names, (char *)fields[i]);
    const char *name;
    for (size_t i = 0; (name = tfdsname_template_variable(tmpl, i, NULL)); i++)
        g_ptr_array_add(names, (char *)name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}

static void run(const arguments *args)
{
    g_autoptr(tfdsname_template) tmpl = template_from(args, NULL);
    if (!tmpl)
        return;
    g_autofree const char **names = fields_of(tmpl);
    command extended = *args->command;
    extended.fields = names;
    arguments extended_args = *args;
    extended_args.command = &extended;
    g_auto(printer) records = {0};
    if (!printer_init(&records, &extended_args, get_field, "path", false))
        return;
    /* Only the path and the user's variables can hold a tab or newline. A line of input has no
     * newline, and a tab matters only among several fields. */
    bool is_any_text = printer_needs(&records, FIRST_VARIABLE);
    for (size_t i = 0; i < records.field_count; i++)
        is_any_text |= records.fields[i].id == PATH;
    records.is_clean = !is_any_text || !args->operand_count;
    g_autoptr(tfdsname_matcher) matcher = matcher_from(tmpl);
    job j = {.matcher = matcher,
             .printer = &records,
             .invert = given(args, OPT_INVERT),
             .may_print_tabs = is_any_text && !args->operand_count && records.field_count > 1};
    if (matcher)
        for_each_item(args, 0, take, &j);
    raise_status(j.printed ? STATUS_YES : STATUS_NO);
}

const command match_command = {
    .name = "match",
    .group = GROUP_NAMES,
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
