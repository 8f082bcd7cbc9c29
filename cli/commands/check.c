#include <inttypes.h>
#include <unistd.h>

#include "commands/commands.h"
#include "io/listing.h"
#include "io/output.h"
#include "io/progress.h"
#include "io/records.h"
#include "io/terminal.h"
#include "setup.h"

enum { SEVERITY, KIND, PATH, MESSAGE };
static const char *const fields[] = {"severity", "kind", "path", "message", NULL};

typedef struct {
    const tfdsname_report *report;
    size_t i;
} row;

typedef struct {
    const arguments *args;
    printer *records;
    uint64_t tallies[TFDSNAME_TALLY_RECORDS + 1];
    uint64_t named; /* files known only from a listing */
    uint64_t findings[TFDSNAME_SEVERITY_ERROR + 1];
} job;

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    if (which.id == SEVERITY)
        return text_value(tfdsname_report_severity(r->report, r->i) == TFDSNAME_SEVERITY_ERROR
                              ? "error"
                              : "warning");
    return text_value((which.id == KIND   ? tfdsname_report_kind
                       : which.id == PATH ? tfdsname_report_path
                                          : tfdsname_report_message)(r->report, r->i));
}

static void print_for_people(const tfdsname_report *report, size_t i)
{
    bool is_error = tfdsname_report_severity(report, i) == TFDSNAME_SEVERITY_ERROR;
    g_autofree char *path =
        printable(tfdsname_report_path(report, i), strlen(tfdsname_report_path(report, i)));
    out_format("%s%s: %s:%s %s\n    %s", colour(STDOUT_FILENO, is_error ? RED : YELLOW),
               is_error ? "error" : "warning", tfdsname_report_kind(report, i),
               colour(STDOUT_FILENO, PLAIN), path, tfdsname_report_message(report, i));
    const char *map = tfdsname_report_map(report, i);
    if (map && isatty(STDOUT_FILENO)) {
        out_text("\n    [");
        for (; *map; map++)
            out_format("%s%c", colour(STDOUT_FILENO, strchr(".+x", *map) ? RED : PLAIN), *map);
        out_format("%s]", colour(STDOUT_FILENO, PLAIN));
    }
    out_char(out.separator);
}

/* Prints and frees a report, or reports the error. */
static void take_report(job *j, tfdsname_report *found, tfdsname_error *error, bool by_name)
{
    report(error);
    if (!found)
        return;
    for (size_t i = 0; i < tfdsname_report_count(found); i++) {
        if (for_scripts(j->args))
            print_record(j->records, &(row){found, i});
        else
            print_for_people(found, i);
        tfdsname_severity severity = tfdsname_report_severity(found, i);
        j->findings[severity]++;
        if (severity == TFDSNAME_SEVERITY_ERROR || given(j->args, OPT_STRICT))
            raise_status(strcmp(tfdsname_report_kind(found, i), "unreadable") == 0 ? STATUS_IO
                                                                                   : STATUS_NO);
    }
    report_all(tfdsname_report_warnings(found));
    if (by_name)
        j->named += tfdsname_report_tally(found, TFDSNAME_TALLY_FILES);
    for (unsigned i = 0; !by_name && i < G_N_ELEMENTS(j->tallies); i++)
        j->tallies[i] += tfdsname_report_tally(found, i);
    tfdsname_report_free(found);
}

static void add_count(GPtrArray *parts, uint64_t count, const char *noun, const char *after)
{
    g_autofree char *number = readable_count(count);
    if (count)
        g_ptr_array_add(parts, g_strconcat(number, " ", noun, count == 1 ? "" : "s", after, NULL));
}

static char *joined(GPtrArray *parts, const char *otherwise)
{
    g_ptr_array_add(parts, NULL);
    char *text = parts->len > 1 ? g_strjoinv(", ", (char **)parts->pdata) : g_strdup(otherwise);
    g_ptr_array_set_size(parts, 0);
    return text;
}

/* Says how each file was checked, so that it claims no more than that. */
static void summarize(const job *j)
{
    const uint64_t *tally = j->tallies;
    if (!tally[TFDSNAME_TALLY_FILES] && !tally[TFDSNAME_TALLY_DATASETS] && !j->named &&
        !j->findings[0] && !j->findings[1])
        return;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *records = readable_count(tally[TFDSNAME_TALLY_RECORDS]);
    g_autofree char *by_records = g_strdup_printf(" by checksums (%s sound records)", records);
    add_count(parts, tally[TFDSNAME_TALLY_DATASETS], "dataset", "");
    add_count(parts, tally[TFDSNAME_TALLY_RECORD_FILES], "file", by_records);
    add_count(parts, tally[TFDSNAME_TALLY_MARKED_FILES], "file", " by container marks");
    add_count(parts,
              tally[TFDSNAME_TALLY_FILES] - tally[TFDSNAME_TALLY_RECORD_FILES] -
                  tally[TFDSNAME_TALLY_MARKED_FILES],
              "file", " by name and size");
    add_count(parts, j->named, "file", " by name alone");
    g_autofree char *checked = joined(parts, "no file");
    add_count(parts, j->findings[TFDSNAME_SEVERITY_ERROR], "error", "");
    add_count(parts, j->findings[TFDSNAME_SEVERITY_WARNING], "warning", "");
    g_autofree char *found = joined(parts, exit_status() ? "no findings there" : "no findings");
    note("checked %s: %s", checked, found);
}

static void check_listing(job *j)
{
    tfdsname_sets *sets = tfdsname_sets_new();
    add_listing(sets);
    tfdsname_sets_finish(sets);
    tfdsname_error *error = NULL;
    tfdsname_report *found = tfdsname_check_sets(sets, &error);
    take_report(j, found, error, true);
    tfdsname_sets_free(sets);
}

static void run(const arguments *args)
{
    g_auto(printer) records = {0};
    g_autoptr(tfdsname_options) options = options_from(args);
    uint64_t jobs = 0;
    if (!options || !printer_init(&records, args, get_field, "path", false) ||
        !number_of(args, OPT_JOBS, &jobs))
        return;
    if (given(args, OPT_JOBS) && !jobs) {
        fail_usage(NULL, "--jobs must be at least 1");
        return;
    }
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    for (char **operand = args->operands; *operand; operand++) {
        if (strcmp(*operand, "-") != 0)
            g_ptr_array_add(targets, *operand);
    }
    bool has_listing = (int)targets->len < args->operand_count;
    if (has_listing &&
        (given(args, OPT_DEEP) || given(args, OPT_SPLIT) || given(args, OPT_WORKER))) {
        fail_usage(
            "give the directory or a pattern instead",
            "a listing is judged by names alone, so --deep, --split and --worker don't apply");
        return;
    }
    job j = {.args = args, .records = &records};
    if (targets->len || !has_listing) {
        tfdsname_options_set_deep(options, given(args, OPT_DEEP));
        tfdsname_options_set_jobs(options, (unsigned)MIN(jobs, G_MAXUINT));
        progress_start(options);
        tfdsname_error *error = NULL;
        tfdsname_report *found = tfdsname_check((const char *const *)targets->pdata, targets->len,
                                                value_of(args, OPT_SPLIT), options, &error);
        progress_end();
        take_report(&j, found, error, false);
    }
    if (has_listing)
        check_listing(&j);
    summarize(&j);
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
    .examples = "tfdsname check\n"
                "tfdsname check digits --deep --split 'train[:50%]'\n"
                "tfdsname check digits --get kind,path | sed -n 's/^missing.//p' | tfdsname expand",
    .most_operands = ANY_NUMBER,
    .takes_datasets = true,
    .options = {OPT_DEEP, OPT_JOBS, OPT_STRICT, LOOKUP_OPTIONS, OPT_SPLIT, OPT_SPLIT_MAP,
                SHARING_OPTIONS, OPT_JSON, OPT_GET},
    .fields = fields,
    .run = run,
};
