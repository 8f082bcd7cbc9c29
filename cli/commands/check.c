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

/* Reports options that make no sense together. */
static bool validate(const arguments *args, bool has_listing)
{
    static const option_id reading_all[] = {OPT_DEEP, OPT_FULL, OPT_REQUIRE};
    for (size_t i = 0; given(args, OPT_QUICK) && i < G_N_ELEMENTS(reading_all); i++) {
        if (given(args, reading_all[i]))
            return fail_usage("give one of them",
                              "--quick reads only the ends of files, and --%s reads all",
                              option_specs[reading_all[i]].name);
    }
    static const option_id for_files[] = {OPT_QUICK, OPT_DEEP,   OPT_FULL, OPT_REQUIRE,
                                          OPT_SPLIT, OPT_WORKER, OPT_NODE};
    for (size_t i = 0; has_listing && i < G_N_ELEMENTS(for_files); i++) {
        if (given(args, for_files[i]))
            return fail_usage("give the directory or a pattern instead",
                              "no file of a listing is opened, so --%s does not apply",
                              option_specs[for_files[i]].name);
    }
    if (!given(args, OPT_REFETCH))
        return true;
    if (given(args, OPT_SUMMARY))
        return fail_usage(NULL, "--refetch prints files, so --summary does not apply");
    bool has_several =
        args->operand_count > 1 ||
        (!args->operand_count && given(args, OPT_DATA_DIR) && args->values[OPT_DATA_DIR]->len > 1);
    return !has_several ||
           fail_usage("check each alone",
                      "--refetch prints paths from one directory, so it takes one target");
}

static void run(const arguments *args)
{
    warnings_fail = given(args, OPT_STRICT);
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
    if (!validate(args, has_listing))
        return;
    if (targets->len || !has_listing) {
        if (given(args, OPT_QUICK) || given(args, OPT_DEEP) || given(args, OPT_FULL))
            tfdsname_options_set_deep(options, !given(args, OPT_QUICK));
        tfdsname_options_set_required_level(options, choice_of(args, OPT_REQUIRE) + 1);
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
    .group = GROUP_CHECKING,
    .operands = "[TARGET]...",
    .summary = "say whether the files are whole",
    .details =
        "Reads the files, and holds them to their formats, manifests and digests. TARGET is a\n"
        "reference, a file, a directory, a pattern, or - for a listing on standard input;\n"
        "the default is the data dir. It changes nothing. Errors make the status 1, or 3\n"
        "if a file can't be read. man tfdsname-check lists the kinds of finding.",
    .examples = "tfdsname check layouts/webdataset\n"
                "tfdsname check digits --quick --split 'train[:50%]'\n"
                "tfdsname check digits --require checksum --summary --json\n"
                "tfdsname check layouts/mds --refetch",
    .most_operands = ANY_NUMBER,
    .takes_datasets = true,
    .options = {OPT_QUICK, OPT_DEEP, OPT_FULL, OPT_REQUIRE, OPT_JOBS, OPT_STRICT, OPT_REFETCH,
                OPT_SUMMARY, OPENING_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP, SHARING_OPTIONS, OPT_NODE,
                OPT_JSON, OPT_GET},
    .fields = finding_fields,
    .run = run,
};
