#include "commands/commands.h"
#include "io/input.h"
#include "io/output.h"
#include "io/records.h"
#include "setup.h"

typedef struct {
    const arguments *args;
    const tfdsname_options *options;
    tfdsname_pattern *pattern; /* not yet expanded */
    bool counted;
    uint64_t count;
} job;

static void expand(job *j)
{
    tfdsname_error *error = NULL;
    tfdsname_paths *paths = tfdsname_pattern_paths(j->pattern, j->options, &error);
    g_clear_pointer(&j->pattern, tfdsname_pattern_free);
    if (!paths) {
        report(error);
    } else if (given(j->args, OPT_COUNT)) {
        report_all(tfdsname_paths_warnings(paths));
        j->count += tfdsname_paths_count(paths);
        j->counted = true;
        tfdsname_paths_free(paths);
    } else {
        out_paths(paths);
    }
}

static void take(char *item, G_GNUC_UNUSED size_t length, void *data)
{
    job *j = data;
    tfdsname_error *error = NULL;
    if (j->pattern)
        tfdsname_pattern_append(j->pattern, item, &error);
    else
        j->pattern = tfdsname_pattern_parse(item, &error);
    report(error);
    /* Workers and a shuffle take the paths of all patterns together, so those wait for the end. */
    if (j->pattern && !given(j->args, OPT_WORKER) && !given(j->args, OPT_SHUFFLE))
        expand(j);
}

static void run(const arguments *args)
{
    g_autoptr(tfdsname_options) options = options_from(args);
    if (!options)
        return;
    job j = {.args = args, .options = options};
    for_each_item(args, 0, take, &j);
    if (j.pattern)
        expand(&j);
    if (given(args, OPT_COUNT) && (j.counted || !exit_status())) {
        out_number(j.count);
        out_char(out.separator);
    }
}

const command expand_command = {
    .name = "expand",
    .group = GROUP_NAMES,
    .operands = "[PATTERN]...",
    .summary = "print the paths that a pattern stands for",
    .details =
        "Expands name@N, name@*, {000..146}, {a,b}, _OP_0..127_CL_, a::b and wildcards.\n"
        "Only wildcards and @* look at files. Without operands, it reads one pattern a line.",
    .examples = "tfdsname expand 'gs://b/c4-train.tfrecord@1024'\n"
                "tfdsname expand --count 'shard-{000..146}.tar::extra.tar'\n"
                "tfdsname expand 'shard-{000..146}.tar' --worker 3/8",
    .most_operands = ANY_NUMBER,
    .options = {OPT_COUNT, SHARING_OPTIONS, OPT_SHUFFLE, OPT_EPOCH, OPT_ANONYMOUS},
    .unlisted = {OPT_BY}, /* a pattern can be shared only by files */
    .run = run,
};
