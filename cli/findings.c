#include "findings.h"

#include <inttypes.h>
#include <unistd.h>

#include "io/output.h"
#include "io/terminal.h"

enum { SEVERITY, KIND, PATH, MESSAGE };
const char *const finding_fields[] = {"severity", "kind", "path", "message", NULL};

typedef struct {
    const tfdsname_report *report;
    size_t i;
} row;

static const char *message_of(const tfdsname_report *report, size_t i)
{
    return tfdsname_report_message_for(report, i, TFDSNAME_FOR_COMMAND);
}

static value get_field(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const row *r = record;
    if (which.id == SEVERITY)
        return text_value(tfdsname_report_severity(r->report, r->i) == TFDSNAME_SEVERITY_ERROR
                              ? "error"
                              : "warning");
    return text_value((which.id == KIND   ? tfdsname_report_kind
                       : which.id == PATH ? tfdsname_report_path
                                          : message_of)(r->report, r->i));
}

enum { PASSED, ERRORS, WARNINGS, FILES, BY_NAME, BY_STRUCTURE, BY_CHECKSUM, READ, UNREAD };
static const char *const summary_fields[] = {
    "passed",       "errors",      "warnings",   "files",        "by_name",
    "by_structure", "by_checksum", "bytes_read", "bytes_unread", NULL};

static value get_count(const void *record, field which, GString *scratch)
{
    const findings *all = record;
    switch (which.id) {
    case PASSED:
        return json_value(g_string_assign(scratch, exit_status() ? "false" : "true"));
    case ERRORS:
        return number_value(VALUE_COUNT, all->findings[TFDSNAME_SEVERITY_ERROR]);
    case WARNINGS:
        return number_value(VALUE_COUNT, all->findings[TFDSNAME_SEVERITY_WARNING]);
    case FILES:
        return number_value(VALUE_COUNT, all->tallies[TFDSNAME_TALLY_FILES] + all->named);
    case BY_NAME:
        return number_value(VALUE_COUNT, all->tallies[TFDSNAME_TALLY_BY_NAME] + all->named);
    case BY_STRUCTURE:
        return number_value(VALUE_COUNT, all->tallies[TFDSNAME_TALLY_BY_STRUCTURE]);
    case BY_CHECKSUM:
        return number_value(VALUE_COUNT, all->tallies[TFDSNAME_TALLY_BY_CHECKSUM]);
    case READ:
        return number_value(VALUE_SIZE, all->tallies[TFDSNAME_TALLY_BYTES_READ]);
    default:
        return number_value(VALUE_SIZE, all->tallies[TFDSNAME_TALLY_BYTES_UNREAD]);
    }
}

enum { BAD_PATH, BAD_INDEX };
static const char *const refetch_fields[] = {"path", "index", NULL};

typedef struct {
    const char *path;
    uint64_t index;
} bad_file;

static value get_bad_file(const void *record, field which, G_GNUC_UNUSED GString *scratch)
{
    const bad_file *file = record;
    return which.id == BAD_PATH ? text_value(file->path) : number_value(VALUE_NUMBER, file->index);
}

/* For an option that prints other records than findings. */
static bool init_with(findings *all, const char *const *fields, field_fn *get, bool as_table)
{
    command with_fields = *all->args->command;
    arguments for_fields = *all->args;
    with_fields.fields = fields;
    for_fields.command = &with_fields;
    g_autofree char *every_field = g_strjoinv(",", (char **)fields);
    return printer_init(&all->records, &for_fields, get, every_field, as_table);
}

bool findings_init(findings *all, const arguments *args)
{
    all->args = args;
    if (given(args, OPT_SUMMARY))
        return init_with(all, summary_fields, get_count, true);
    if (given(args, OPT_REFETCH))
        return init_with(all, refetch_fields, get_bad_file, false);
    return printer_init(&all->records, args, get_field, "path", false);
}

void findings_clear(findings *all)
{
    printer_finish(&all->records);
}

static void print_for_people(const tfdsname_report *report, size_t i)
{
    bool is_error = tfdsname_report_severity(report, i) == TFDSNAME_SEVERITY_ERROR;
    g_autofree char *path =
        printable(tfdsname_report_path(report, i), strlen(tfdsname_report_path(report, i)));
    out_format("%s%s: %s:%s %s\n    %s", colour(STDOUT_FILENO, is_error ? RED : YELLOW),
               is_error ? "error" : "warning", tfdsname_report_kind(report, i),
               colour(STDOUT_FILENO, PLAIN), path, message_of(report, i));
    const char *map = tfdsname_report_map(report, i);
    if (map && out.is_terminal) {
        out_text("\n    [");
        for (; *map; map++)
            out_format("%s%c", colour(STDOUT_FILENO, strchr(".+x", *map) ? RED : PLAIN), *map);
        out_format("%s]", colour(STDOUT_FILENO, PLAIN));
    }
    out_char(out.separator);
}

void findings_say(const tfdsname_report *found, size_t i)
{
    const char *kind = tfdsname_report_kind(found, i);
    bool is_error = tfdsname_report_severity(found, i) == TFDSNAME_SEVERITY_ERROR;
    fail(!is_error                         ? TFDSNAME_WARNING_IGNORED
         : strcmp(kind, "unreadable") == 0 ? TFDSNAME_ERROR_IO
                                           : TFDSNAME_ERROR_DAMAGED,
         NULL, "%s: %s: %s", kind, tfdsname_report_path(found, i), message_of(found, i));
}

static void print_finding(findings *all, const tfdsname_report *found, size_t i)
{
    if (given(all->args, OPT_REFETCH) && !tfdsname_report_needs_refetch(found, i))
        findings_say(found, i);
    else if (given(all->args, OPT_REFETCH) || given(all->args, OPT_SUMMARY))
        return;
    else if (for_scripts(all->args))
        print_record(&all->records, &(row){found, i});
    else
        print_for_people(found, i);
}

static void print_bad_files(findings *all, tfdsname_paths *bad)
{
    if (!for_scripts(all->args)) {
        out_paths(bad);
        return;
    }
    bool only_index = g_strcmp0(value_of(all->args, OPT_GET), "index") == 0;
    for (const char *path; (path = tfdsname_paths_next(bad, NULL));) {
        bad_file file = {path, tfdsname_paths_index(bad)};
        if (only_index && file.index == TFDSNAME_UNKNOWN)
            fail(TFDSNAME_ERROR_DAMAGED, "--get path,index prints it too",
                 "%s is missing or damaged, but the names checked give it no index", path);
        else
            print_record(&all->records, &file);
    }
    tfdsname_paths_free(bad);
}

void findings_take(findings *all, tfdsname_report *found, tfdsname_error *error, bool by_name)
{
    report(error);
    if (!found)
        return;
    for (size_t i = 0; i < tfdsname_report_count(found); i++) {
        print_finding(all, found, i);
        tfdsname_severity severity = tfdsname_report_severity(found, i);
        all->findings[severity]++;
        if (severity == TFDSNAME_SEVERITY_ERROR || warnings_fail)
            raise_status(strcmp(tfdsname_report_kind(found, i), "unreadable") == 0 ? STATUS_IO
                                                                                   : STATUS_NO);
    }
    error = NULL;
    tfdsname_paths *bad =
        given(all->args, OPT_REFETCH) ? tfdsname_report_refetch(found, &error) : NULL;
    if (bad)
        print_bad_files(all, bad);
    report(error);
    report_all(tfdsname_report_warnings(found));
    if (by_name)
        all->named += tfdsname_report_tally(found, TFDSNAME_TALLY_FILES);
    for (unsigned i = 0; !by_name && i < G_N_ELEMENTS(all->tallies); i++)
        all->tallies[i] += tfdsname_report_tally(found, i);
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

void findings_summarize(findings *all)
{
    if (given(all->args, OPT_SUMMARY)) {
        print_record(&all->records, all);
        return;
    }
    const uint64_t *tally = all->tallies;
    if (!tally[TFDSNAME_TALLY_FILES] && !tally[TFDSNAME_TALLY_DATASETS] && !all->named &&
        !all->findings[0] && !all->findings[1])
        return;
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *records = readable_count(tally[TFDSNAME_TALLY_RECORDS]);
    g_autofree char *by_checksum = tally[TFDSNAME_TALLY_RECORDS]
                                       ? g_strdup_printf(" by checksum (%s sound records)", records)
                                       : g_strdup(" by checksum");
    add_count(parts, tally[TFDSNAME_TALLY_DATASETS], "dataset", "");
    add_count(parts, tally[TFDSNAME_TALLY_BY_CHECKSUM], "file", by_checksum);
    add_count(parts, tally[TFDSNAME_TALLY_BY_STRUCTURE], "file", " by structure");
    add_count(parts, tally[TFDSNAME_TALLY_BY_NAME], "file", " by name and size");
    add_count(parts, all->named, "file", " by name alone");
    g_autofree char *checked = joined(parts, "no file");
    add_count(parts, all->findings[TFDSNAME_SEVERITY_ERROR], "error", "");
    add_count(parts, all->findings[TFDSNAME_SEVERITY_WARNING], "warning", "");
    g_autofree char *found = joined(parts, exit_status() ? "no findings there" : "no findings");
    note("checked %s: %s", checked, found);
    if (given(all->args, OPT_QUICK)) {
        g_autofree char *unread = readable_size(tally[TFDSNAME_TALLY_BYTES_UNREAD]);
        note("--quick left %s unread, and verified no digest", unread);
    }
}
