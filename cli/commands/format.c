#include "commands/commands.h"
#include "io/records.h"
#include "setup.h"

/* A variable without a value is wrong usage here, and the message names the option. */
static void report_fault(tfdsname_error *error)
{
    if (!error || tfdsname_error_code(error) != TFDSNAME_ERROR_UNSET) {
        report(error);
        return;
    }
    const char *input = tfdsname_error_input(error);
    const char *variable = input ? input + tfdsname_error_offset(error) : "";
    const char *message = tfdsname_error_message_for(error, TFDSNAME_FOR_COMMAND, NULL);
    if (*variable && g_ascii_islower(variable[1]))
        fail_usage(NULL, "%s: give --set %.*s=VALUE", message, (int)strcspn(variable + 1, "}"),
                   variable + 1);
    else
        fail_usage(NULL, "%s: give --%s", message,
                   g_str_has_prefix(variable, "{DATASET}") ? "dataset"
                   : g_str_has_prefix(variable, "{SPLIT}") ? "split"
                                                           : "shards");
    tfdsname_error_free(error);
}

static void run(const arguments *args)
{
    uint64_t shards = TFDSNAME_UNKNOWN;
    uint64_t index = TFDSNAME_UNKNOWN;
    if (!number_of(args, OPT_SHARDS, &shards) || !number_of(args, OPT_INDEX, &index))
        return;
    int notation = choice_of(args, OPT_NOTATION);
    g_autoptr(tfdsname_template) tmpl =
        template_from(args, notation == TFDSNAME_AS_REGEX ? NULL : "tfrecord");
    if (!tmpl)
        return;

    tfdsname_error *error = NULL;
    char path[TFDSNAME_TEXT_MAX + 1];
    if (notation >= 0) {
        tfdsname_error *warnings = NULL;
        g_autofree char *text =
            tfdsname_template_describe(tmpl, notation, index, shards, &warnings, &error);
        report(warnings);
        if (text)
            out_path(text);
    } else if (given(args, OPT_SHARDS) && !given(args, OPT_INDEX)) {
        tfdsname_paths *paths = tfdsname_template_paths(tmpl, shards, &error);
        if (paths)
            out_paths(paths);
    } else if (tfdsname_template_format(tmpl, index, shards, path, sizeof path, &error)) {
        out_path(path);
    }
    report_fault(error);
}

const command format_command = {
    .name = "format",
    .group = GROUP_NAMES,
    .operands = "",
    .summary = "print the paths that a template gives",
    .details = "Prints the paths of all --shards, or the one at --index. It touches no file.\n"
               "The default template is " TFDSNAME_DEFAULT_TEMPLATE ",\n"
               "and the default file format tfrecord.",
    .examples = "tfdsname format --dataset mnist --split train --shards 4 --dir gs://b/mnist\n"
                "tfdsname format --template 'part-{SHARD_INDEX:6}.tar' --shards 8 --as braces",
    .options = {TEMPLATE_OPTIONS, OPT_DIR, OPT_SHARDS, OPT_INDEX, OPT_NOTATION},
    .run = run,
};
