#include "planning.h"

#include "findings.h"
#include "setup.h"

/* The findings go to standard error, as the output is the plan or its examples. */
static bool passes_check(const tfdsname_plan *plan, tfdsname_options *options)
{
    tfdsname_options_set_deep(options, false);
    tfdsname_error *error = NULL;
    tfdsname_report *found = tfdsname_check_plan(plan, options, &error);
    if (!found)
        return report(error);
    for (size_t i = 0; i < tfdsname_report_count(found); i++)
        findings_say(found, i);
    report_all(tfdsname_report_warnings(found));
    bool passed = tfdsname_report_passed(found);
    tfdsname_report_free(found);
    return passed;
}

/* Counting can take long, so it is left out where the plan is refused for want of a split. */
static tfdsname_plan *count_and_plan(const tfdsname_dataset *dataset, const char *split,
                                     const tfdsname_options *options, tfdsname_error **error)
{
    if (!split && tfdsname_dataset_split_count(dataset) > 1)
        return tfdsname_plan_new(dataset, NULL, options, error);
    g_autoptr(tfdsname_dataset) counted =
        tfdsname_dataset_with_counts(dataset, split, options, error);
    return counted ? tfdsname_plan_new(counted, split, options, error) : NULL;
}

tfdsname_plan *plan_from(const arguments *args, tfdsname_options *options)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_from(args, options, false);
    tfdsname_error *error = NULL;
    tfdsname_plan *plan =
        dataset ? count_and_plan(dataset, value_of(args, OPT_SPLIT), options, &error) : NULL;
    report(error);
    if (!plan)
        return NULL;
    report_all(tfdsname_plan_warnings(plan));
    if (given(args, OPT_CHECK) && !passes_check(plan, options))
        g_clear_pointer(&plan, tfdsname_plan_free);
    return plan;
}
