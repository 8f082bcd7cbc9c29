#include "commands/commands.h"
#include "io/input.h"
#include "io/output.h"
#include "io/records.h"
#include "kwargs.h"

enum { REFERENCE, NAMESPACE, NAME, CONFIG, VERSION, KWARGS };
static const char *const fields[] = {"reference", "namespace", "name", "config",
                                     "version",   "kwargs",    NULL};

typedef struct {
    printer printer;
    enum { FOR_SCRIPTS, FOR_SHELL, FOR_PEOPLE } layout;
    uint64_t count;
} job;

static value get_field(const void *record, field which, GString *scratch)
{
    /* Snake case can make a reference longer than its text. */
    static char text[3 * TFDSNAME_TEXT_MAX];
    if (which.id == KWARGS)
        return kwargs_value(record, which.key, scratch);
    if (which.id == REFERENCE)
        return span_value(text, tfdsname_reference_format(record, 0, text, sizeof text));
    return text_value(tfdsname_reference_get(record, which.id - NAMESPACE));
}

static void print_lines(job *j, const tfdsname_reference *reference)
{
    if (j->layout == FOR_PEOPLE && j->count)
        out_char(out.separator);
    for (int id = 0; fields[id]; id++) {
        value found = get_field(reference, (field){id, NULL}, j->printer.scratch);
        g_autofree char *text = g_strndup(found.text ? found.text : "", found.number);
        if (j->layout == FOR_SHELL) {
            g_autofree char *quoted = g_shell_quote(text);
            out_format("tfds_%s=", fields[id]);
            out_name(quoted, strlen(quoted));
            out_char('\n');
        } else if (*text && (id != KWARGS || tfdsname_reference_kwarg_count(reference))) {
            out_format("%-11s", fields[id]);
            out_name(text, strlen(text));
            out_char(out.separator);
        }
    }
}

static void take(char *item, size_t length, void *data)
{
    job *j = data;
    tfdsname_error *error = NULL;
    tfdsname_reference *reference = tfdsname_reference_parse(trimmed(item, length), &error);
    if (!reference) {
        report(error);
        return;
    }
    if (j->layout == FOR_SCRIPTS)
        print_record(&j->printer, reference);
    else
        print_lines(j, reference);
    j->count++;
    tfdsname_reference_free(reference);
}

static void run(const arguments *args)
{
    job j = {.layout = for_scripts(args)        ? FOR_SCRIPTS
                       : given(args, OPT_SHELL) ? FOR_SHELL
                                                : FOR_PEOPLE};
    if (printer_init(&j.printer, args, get_field, "reference", false)) {
        j.printer.is_clean = true;
        for_each_item(args, 0, take, &j);
    }
    if (j.layout == FOR_SHELL && !j.count && !exit_status())
        fail(TFDSNAME_ERROR_SYNTAX, NULL, "there is no reference to set the variables from");
    printer_finish(&j.printer);
}

const command parse_command = {
    .name = "parse",
    .group = GROUP_NAMES,
    .operands = "[REFERENCE]...",
    .summary = "take a reference apart",
    .details = "Prints the parts of [namespace:]name[/config][:version][/key=value,...].\n"
               "Without operands, it reads one reference a line. It touches no file.",
    .examples = "tfdsname parse kaggle:ds/cfg:1.2.3\n"
                "tfdsname parse --get name,kwargs.rate ds:1.2.3/rate=1.5\n"
                "eval \"$(tfdsname parse --shell c4/en:3.0.1)\" && echo \"$tfds_config\"",
    .most_operands = ANY_NUMBER,
    .takes_datasets = true,
    .options = {OPT_JSON, OPT_GET, OPT_SHELL},
    .fields = fields,
    .run = run,
};
