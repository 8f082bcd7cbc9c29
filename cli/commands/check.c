#include "commands/commands.h"
#include "findings.h"
#include "io/listing.h"
#include "io/progress.h"
#include "setup.h"

static void check_listing(findings *all)
{
    tfdsname_sets *sets = tfdsname_sets_new();
    add_listing(sets);
    tfdsname_sets_finish(sets);
    tfdsname_error *error = NULL;
    tfdsname_report *found = tfdsname_check_sets(sets, &error);
    findings_take(all, found, error, true);
    tfdsname_sets_free(sets);
}

static void run(const arguments *args)
{
    g_auto(findings) all = {0};
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options || !findings_init(&all, args))
        return;
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    for (char **operand = args->operands; *operand; operand++) {
        if (strcmp(*operand, "-") != 0)
            g_ptr_array_add(targets, *operand);
    }
    bool has_listing = (int)targets->len < args->operand_count;
    if (has_listing && (given(args, OPT_DEEP) || given(args, OPT_SPLIT) ||
                        given(args, OPT_WORKER) || given(args, OPT_NODE))) {
        fail_usage("give the directory or a pattern instead",
                   "a listing is judged by names alone, so --deep, --split and --%s don't apply",
                   given(args, OPT_NODE) ? "node" : "worker");
        return;
    }
    if (targets->len || !has_listing) {
        tfdsname_options_set_deep(options, given(args, OPT_DEEP));
        progress_start(options);
        tfdsname_error *error = NULL;
        tfdsname_report *found = tfdsname_check((const char *const *)targets->pdata, targets->len,
                                                value_of(args, OPT_SPLIT), options, &error);
        progress_end();
        findings_take(&all, found, error, false);
    }
    if (has_listing)
        check_listing(&all);
    findings_summarize(&all);
}

const command check_command = {
    .name = "check",
    .operands = "[TARGET]...",
    .summary = "say whether the files are whole",
    .details =
        "Looks for missing, cut and stray shards, by metadata, names and sizes. TARGET is a\n"
        "reference, a file, a directory, a pattern, or - for a listing on standard input;\n"
        "the default is the data dir. It changes nothing. Errors make the status 1, or 3\n"
        "if a file can't be read. man tfdsname-check lists the kinds of finding.",
    .examples = "tfdsname check layouts/webdataset --deep\n"
                "tfdsname check digits --deep --split 'train[:50%]'\n"
                "tfdsname check digits --get kind,path | sed -n 's/^missing.//p' | tfdsname expand",
    .most_operands = ANY_NUMBER,
    .takes_datasets = true,
    .options = {OPT_DEEP, OPT_JOBS, OPT_STRICT, LOOKUP_OPTIONS, OPT_MANIFEST, OPT_SPLIT,
                OPT_SPLIT_MAP, SHARING_OPTIONS, OPT_NODE, OPT_JSON, OPT_GET},
    .fields = finding_fields,
    .run = run,
};
