#include "check/report.h"

#include "base/error.h"

tfdsname_report *tn_report_new(void)
{
    tfdsname_report *report = g_new0(tfdsname_report, 1);
    report->findings = g_ptr_array_new_with_free_func(tn_finding_free);
    return report;
}

void tfdsname_report_free(tfdsname_report *report)
{
    if (!report)
        return;
    g_ptr_array_unref(report->findings);
    tfdsname_error_free(report->warnings);
    g_clear_pointer(&report->checked, g_ptr_array_unref);
    g_free(report->root);
    g_free(report->written);
    g_free(report);
}

bool tfdsname_report_passed(const tfdsname_report *report)
{
    if (tn_has_error(report->warnings))
        return false;
    for (size_t i = 0; i < report->findings->len; i++) {
        if (tfdsname_report_severity(report, i) == TN_ERROR)
            return false;
    }
    return true;
}

const tfdsname_error *tfdsname_report_warnings(const tfdsname_report *report)
{
    return report->warnings;
}

uint64_t tfdsname_report_tally(const tfdsname_report *report, tfdsname_tally tally)
{
    bool is_unused = tally > TFDSNAME_TALLY_FILES && tally < TFDSNAME_TALLY_RECORDS;
    return (unsigned)tally < G_N_ELEMENTS(report->tallies) && !is_unused ? report->tallies[tally]
                                                                         : TFDSNAME_UNKNOWN;
}

size_t tfdsname_report_count(const tfdsname_report *report)
{
    return report->findings->len;
}

static const tn_finding *finding_at(const tfdsname_report *report, size_t i)
{
    static const tn_finding none;
    return i < report->findings->len ? report->findings->pdata[i] : &none;
}

tfdsname_severity tfdsname_report_severity(const tfdsname_report *report, size_t i)
{
    return finding_at(report, i)->severity;
}

const char *tfdsname_report_kind(const tfdsname_report *report, size_t i)
{
    return finding_at(report, i)->kind;
}

const char *tfdsname_report_path(const tfdsname_report *report, size_t i)
{
    const tn_finding *finding = finding_at(report, i);
    return finding->shown_path ? finding->shown_path : finding->path;
}

const char *tfdsname_report_message(const tfdsname_report *report, size_t i)
{
    return tfdsname_report_message_for(report, i, TFDSNAME_FOR_C);
}

const char *tfdsname_report_message_for(const tfdsname_report *report, size_t i,
                                        tfdsname_audience audience)
{
    return tn_wording_for(&finding_at(report, i)->message, audience);
}

const char *tfdsname_report_map(const tfdsname_report *report, size_t i)
{
    return finding_at(report, i)->map;
}

bool tfdsname_report_needs_refetch(const tfdsname_report *report, size_t i)
{
    return i < report->findings->len && tfdsname_report_severity(report, i) == TN_ERROR &&
           tn_finding_names_files(report->findings->pdata[i]);
}
