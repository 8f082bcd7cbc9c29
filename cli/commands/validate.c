#include "commands/commands.h"
#include "io/input.h"
#include "setup.h"

/* In the order of the choices of --as. */
typedef enum { REFERENCE, NAME, TEMPLATE, PATTERN, SPLIT, FILENAME } kind;

typedef struct {
    kind kind;
    tfdsname_matcher *matcher;
    const arguments *args;
} job;

static void fail_filename(const job *j, const char *item)
{
    static const option_id options[] = {OPT_DATASET, OPT_SPLIT_NAME, OPT_SUFFIX, OPT_SET,
                                        OPT_START};
    const char *text = value_of(j->args, OPT_TEMPLATE);
    g_autoptr(GString) wanted = g_string_new(text && *text ? text : TFDSNAME_DEFAULT_TEMPLATE);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const GPtrArray *values = j->args->values[options[i]];
        for (guint k = 0; values && k < values->len; k++)
            g_string_append_printf(wanted, ", --%s %s", option_specs[options[i]].name,
                                   (char *)values->pdata[k]);
    }
    fail(TFDSNAME_ERROR_SYNTAX, NULL, "'%s' does not fit %s", item, wanted->str);
}

static void take(char *item, size_t length, void *data)
{
    const job *j = data;
    tfdsname_error *error = NULL;
    switch (j->kind) {
    case REFERENCE:
        tfdsname_reference_free(tfdsname_reference_parse(trimmed(item, length), &error));
        break;
    case NAME:
        tfdsname_name_validate(item, &error);
        break;
    case TEMPLATE:
        tfdsname_template_free(tfdsname_template_parse(item, &error));
        break;
    case PATTERN:
        tfdsname_pattern_free(tfdsname_pattern_parse(item, &error));
        break;
    case SPLIT:
        tfdsname_split_validate(item, &error);
        break;
    case FILENAME:
        if (tfdsname_matcher_match(j->matcher, item, length, &error) == 0)
            fail_filename(j, item);
        break;
    }
    report(error);
}

static void run(const arguments *args)
{
    static const option_id template_options[] = {TEMPLATE_OPTIONS};
    kind wanted = given(args, OPT_KIND) ? (kind)choice_of(args, OPT_KIND) : REFERENCE;
    for (size_t i = 0; wanted != FILENAME && i < G_N_ELEMENTS(template_options); i++) {
        if (given(args, template_options[i])) {
            fail_usage(NULL, "--%s goes with --as filename",
                       option_specs[template_options[i]].name);
            return;
        }
    }
    g_autoptr(tfdsname_template) tmpl = wanted == FILENAME ? template_from(args, NULL) : NULL;
    g_autoptr(tfdsname_matcher) matcher = matcher_from(tmpl);
    if (matcher || wanted != FILENAME)
        for_each_item(args, 0, take, &(job){wanted, matcher, args});
}

const command validate_command = {
    .name = "validate",
    .group = GROUP_NAMES,
    .operands = "[TEXT]...",
    .summary = "check the syntax of a reference, template, pattern or split",
    .details = "Prints nothing if every text is valid, and otherwise what is wrong.\n"
               "Without operands, it reads one text a line. It touches no file.",
    .examples = "tfdsname validate mnist 'c4/en:3.*.*'\n"
                "tfdsname validate --as split 'train[:10%]+test'\n"
                "tfdsname validate --as filename --split test mnist-test.tfrecord-00000-of-00001",
    .most_operands = ANY_NUMBER,
    .options = {OPT_KIND, TEMPLATE_OPTIONS},
    .run = run,
};
