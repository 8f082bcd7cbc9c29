#include <unistd.h>

#include "commands/commands.h"
#include "io/input.h"
#include "io/records.h"
#include "setup.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_mix, tfdsname_mix_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_paths, tfdsname_paths_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_walk, tfdsname_walk_free)

enum { POSITION, SOURCE, EPOCH, PATH, EXAMPLE };
static const char *const fields[] = {"position", "source", "epoch", "path", "example", NULL};

enum { NAME, EXAMPLES, DRAWN, SHARE };
static const char *const summary_fields[] = {"source", "examples", "drawn", "share", NULL};

typedef struct {
    const tfdsname_mix *mix;
    const tfdsname_walk *walk;
} draw;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const draw *d = record;
    size_t source = tfdsname_walk_source(d->walk);
    switch (which.id) {
    case POSITION:
        return number_value(VALUE_NUMBER, tfdsname_walk_position(d->walk));
    case SOURCE:
        return text_value(tfdsname_mix_source_name(d->mix, source));
    case EPOCH:
        return number_value(VALUE_NUMBER, tfdsname_walk_epoch(d->walk));
    case PATH:
        return text_value(tfdsname_plan_path(tfdsname_mix_source_plan(d->mix, source),
                                             tfdsname_walk_row(d->walk)));
    default:
        return number_value(VALUE_NUMBER, tfdsname_walk_example(d->walk));
    }
}

typedef struct {
    const tfdsname_mix *mix;
    size_t source;
    uint64_t end;
    double share;
} tally;

static value get_tally(const void *record, field which, GString *scratch)
{
    const tally *t = record;
    if (which.id == SHARE) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(scratch, g_ascii_formatd(digits, sizeof digits, "%.6f", t->share));
        return json_value(scratch);
    }
    if (which.id == NAME)
        return text_value(tfdsname_mix_source_name(t->mix, t->source));
    return number_value(VALUE_COUNT,
                        which.id == DRAWN
                            ? tfdsname_mix_drawn(t->mix, t->source, t->end)
                            : tfdsname_plan_examples(tfdsname_mix_source_plan(t->mix, t->source)));
}

static bool init_printer(printer *records, const arguments *args, bool has_sizes)
{
    if (given(args, OPT_PATHS) && (given(args, OPT_MIX_SUMMARY) || for_scripts(args)))
        return fail_usage(NULL, "--paths can't be used with --summary, --json or --get");
    if (given(args, OPT_WITH_METADATA) && !given(args, OPT_PATHS))
        return fail_usage(NULL, "--with-metadata needs --paths");
    if (!given(args, OPT_MIX_SUMMARY))
        return printer_init(records, args, get_field, "position,source,epoch,path,example",
                            isatty(STDOUT_FILENO) && !given(args, OPT_PATHS));
    command with_tallies = *args->command;
    arguments for_tallies = *args;
    with_tallies.fields = summary_fields;
    for_tallies.command = &with_tallies;
    return printer_init(records, &for_tallies, get_tally,
                        has_sizes ? "source,examples,drawn,share" : "source,examples,drawn",
                        isatty(STDOUT_FILENO));
}

static tfdsname_mix *open_mix(const char *path, const tfdsname_options *options)
{
    tfdsname_error *error = NULL;
    tfdsname_mix *mix = NULL;
    if (strcmp(path, "-") == 0) {
        g_autoptr(GString) text = whole_input();
        mix = text ? tfdsname_mix_parse(text->str, text->len, NULL, options, &error) : NULL;
    } else {
        mix = tfdsname_mix_open(path, options, &error);
    }
    report(error);
    return mix;
}

/* Every process of a job sees the same warnings, so only the first prints them. */
static bool is_first_of_job(const arguments *args)
{
    for (guint i = 0; given(args, OPT_WORKER) && i < args->values[OPT_WORKER]->len; i++) {
        uint64_t index = 0;
        uint64_t count = 0;
        tfdsname_launcher_rank(args->values[OPT_WORKER]->pdata[i], TFDSNAME_RANK_IN_JOB, &index,
                               &count, NULL);
        if (index)
            return false;
    }
    uint64_t node = 0;
    uint64_t nodes = 0;
    if (given(args, OPT_MIX_NODE))
        tfdsname_launcher_rank(value_of(args, OPT_MIX_NODE), TFDSNAME_NODE_IN_JOB, &node, &nodes,
                               NULL);
    return !node;
}

/* This command reads no example, so it has no use for a warning that reading is slow. */
static void report_warnings(const tfdsname_mix *mix)
{
    for (const tfdsname_error *one = tfdsname_mix_warnings(mix); one;
         one = tfdsname_error_next(one)) {
        if (tfdsname_error_code(one) != TFDSNAME_WARNING_SLOW)
            report_one(one);
    }
}

/* Whether the relative names of the sources' metadata files stand for one file each. */
static bool has_distinct_metadata(const tfdsname_mix *mix, const tfdsname_options *options)
{
    g_autoptr(GHashTable) dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < tfdsname_mix_source_count(mix); i++) {
        const tfdsname_dataset *dataset = tfdsname_mix_source_dataset(mix, i);
        const char *dir = tfdsname_dataset_dir(dataset);
        tfdsname_error *error = NULL;
        g_autoptr(tfdsname_paths) paths = tfdsname_dataset_metadata_paths(dataset, options, &error);
        if (!paths)
            return report(error);
        for (const char *path; (path = tfdsname_paths_next(paths, NULL));) {
            const char *other = g_hash_table_lookup(dirs, path);
            if (other && strcmp(other, dir) != 0)
                return fail(TFDSNAME_ERROR_CONFLICT, "leave --relative out",
                            "with --relative, a file of %s and one of %s are both named %s", other,
                            dir, path);
            g_hash_table_insert(dirs, g_strdup(path), (char *)dir);
        }
    }
    return true;
}

static void print_paths(const arguments *args, const tfdsname_mix *mix, const tfdsname_walk *walk,
                        const tfdsname_options *options)
{
    if (given(args, OPT_WITH_METADATA) && given(args, OPT_RELATIVE) &&
        !has_distinct_metadata(mix, options))
        return;
    tfdsname_error *error = NULL;
    tfdsname_paths *paths = tfdsname_walk_paths(walk, options, &error);
    if (paths)
        out_paths(paths);
    for (size_t i = 0;
         !error && given(args, OPT_WITH_METADATA) && i < tfdsname_mix_source_count(mix); i++) {
        paths =
            tfdsname_dataset_metadata_paths(tfdsname_mix_source_dataset(mix, i), options, &error);
        if (paths)
            out_paths(paths);
    }
    report(error);
}

/* Its usual fields depend on the mix, so it has a printer of its own. */
static void print_summary(const arguments *args, const tfdsname_mix *mix, uint64_t end)
{
    g_auto(printer) records = {0};
    if (!init_printer(&records, args, tfdsname_mix_has_sizes(mix)))
        return;
    g_autofree double *shares = g_new0(double, tfdsname_mix_source_count(mix));
    if (printer_needs(&records, SHARE))
        tfdsname_mix_shares(mix, end, shares);
    for (size_t i = 0; i < tfdsname_mix_source_count(mix); i++)
        print_record(&records, &(tally){mix, i, end, shares[i]});
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    uint64_t start = 0;
    uint64_t end = 0;
    if (!init_printer(&records, args, false) || !number_of(args, OPT_FROM_POSITION, &start) ||
        !number_of(args, OPT_TO_POSITION, &end))
        return;
    g_autoptr(tfdsname_options) options = options_from(args);
    g_autoptr(tfdsname_mix) mix = options ? open_mix(args->operands[0], options) : NULL;
    if (!mix)
        return;
    if (is_first_of_job(args))
        report_warnings(mix);
    if (!given(args, OPT_TO_POSITION) && start > (end = tfdsname_mix_examples(mix))) {
        fail_usage("a mix is endless, so say where to stop",
                   "--from is past the sources' %" G_GUINT64_FORMAT " examples, so it needs --to",
                   end);
        return;
    }
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, start, end, options, &error);
    if (!walk) {
        report(error);
    } else if (given(args, OPT_PATHS)) {
        print_paths(args, mix, walk, options);
    } else if (given(args, OPT_MIX_SUMMARY)) {
        print_summary(args, mix, end);
    } else {
        while (tfdsname_walk_next(walk))
            print_record(&records, &(draw){mix, walk});
    }
}

const command mix_command = {
    .name = "mix",
    .group = GROUP_SHARING,
    .operands = "FILE",
    .summary = "print which example is at each position of a training run",
    .details = "FILE describes weighted sources in JSON, and may be -; see man tfdsname-mix.\n"
               "Worker I of N takes the positions that leave I when divided by N.\n"
               "With --summary, the fields are source, examples, drawn and share.",
    .examples = "tfdsname mix mix.json --from 512 --to 520\n"
                "tfdsname mix mix.json --to 1000000000 --summary\n"
                "tfdsname mix mix.json --to 64 --node 1/4 --paths",
    .least_operands = 1,
    .most_operands = 1,
    .options = {OPT_FROM_POSITION, OPT_TO_POSITION, OPT_WORKER, OPT_MIX_NODE, OPT_MIX_SUMMARY,
                OPT_PATHS, OPT_WITH_METADATA, OPT_RELATIVE, OPT_DATA_DIR, OPT_NAMESPACE,
                OPT_ANONYMOUS, CACHE_OPTIONS, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
