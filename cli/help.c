#include "commands/commands.h"
#include "io/output.h"

void print_overview(void)
{
    static const char *const headings[GROUP_LIMIT] = {
        [GROUP_NAMES] = "Read and write names", [GROUP_FINDING] = "Find a dataset's files",
        [GROUP_CHECKING] = "Check a copy",      [GROUP_SHARING] = "Share out the examples",
        [GROUP_RENAMING] = "Rename a dataset",
    };
    out_text("usage: tfdsname COMMAND [OPTION]... [OPERAND]...\n\n"
             "Takes a dataset's name to its files, checks them, and shares them out.\n");
    for (command_group group = 0; group < GROUP_LIMIT; group++) {
        out_format("\n%s:\n", headings[group]);
        for (const command *const *which = commands; *which; which++) {
            if ((*which)->group == group)
                out_format("  %-10s%s\n", (*which)->name, (*which)->summary);
        }
    }
    out_text("\nExamples:\n"
             "  tfdsname parse c4/en:3.0.1\n"
             "  tfdsname paths 'digits:1.*.*' --split train\n"
             "  tfdsname check layouts/safetensors\n"
             "  tfdsname plan layouts/hf-parquet --split train --worker 0/4\n\n"
             "Exit status: 0 yes, 1 no, 2 wrong usage, 3 could not read or write.\n"
             "More: tfdsname COMMAND --help, tfdsname --version, man tfdsname.\n");
}

static void print_option(const option_spec *spec)
{
    g_autofree char *letter = spec->letter ? g_strdup_printf("-%c, ", spec->letter) : g_strdup("");
    g_autofree char *left =
        g_strconcat(letter, "--", spec->name, spec->value ? " " : NULL, spec->value, NULL);
    out_format("  %-22s%s%s\n", left, spec->help, spec->repeats ? "; may repeat" : "");
    if (spec->choices) {
        g_autofree char *choices = g_strjoinv(", ", (char **)spec->choices);
        out_format("  %-22s%s\n", "", choices);
    }
}

void print_help(const command *which)
{
    out_format("usage: tfdsname %s [OPTION]...%s%s\n\n%s\n\nOptions:\n", which->name,
               *which->operands ? " " : "", which->operands, which->details);
    for (size_t i = 0; command_option(which, i); i++) {
        if (is_listed(which, command_option(which, i)))
            print_option(&option_specs[command_option(which, i)]);
    }
    if (which->fields) {
        g_autofree char *fields = g_strjoinv(", ", (char **)which->fields);
        out_format("\nFields:\n  %s\n", fields);
    }
    out_text("\nExamples:\n");
    g_auto(GStrv) examples = g_strsplit(which->examples, "\n", -1);
    for (char **line = examples; *line; line++)
        out_format("  %s\n", *line);
}
