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

bool findings_init(findings *all, const arguments *args)
{
    all->args = args;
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

void findings_take(findings *all, tfdsname_report *found, tfdsname_error *error, bool by_name)
{
    report(error);
    if (!found)
        return;
    for (size_t i = 0; i < tfdsname_report_count(found); i++) {
        if (for_scripts(all->args))
            print_record(&all->records, &(row){found, i});
        else
            print_for_people(found, i);
        tfdsname_severity severity = tfdsname_report_severity(found, i);
        all->findings[severity]++;
        if (severity == TFDSNAME_SEVERITY_ERROR || given(all->args, OPT_STRICT))
            raise_status(strcmp(tfdsname_report_kind(found, i), "unreadable") == 0 ? STATUS_IO
                                                                                   : STATUS_NO);
    }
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

void findings_summarize(const findings *all)
{
    const uint64_t *tally = all->tallies;
    if (!tally[TFDSNAME_TALLY_FILES] && !tally[TFDSNAME_TALLY_DATASETS] && !all->named &&
        !all->findings[0] && !all->findings[1])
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
    add_count(parts, all->named, "file", " by name alone");
    g_autofree char *checked = joined(parts, "no file");
    add_count(parts, all->findings[TFDSNAME_SEVERITY_ERROR], "error", "");
    add_count(parts, all->findings[TFDSNAME_SEVERITY_WARNING], "warning", "");
    g_autofree char *found = joined(parts, exit_status() ? "no findings there" : "no findings");
    note("checked %s: %s", checked, found);
}
