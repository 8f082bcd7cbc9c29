/* The public checks. Each finds its files in its own way; job.h describes the steps. */
#include "base/error.h"
#include "check/find.h"
#include "check/judge.h"
#include "check/read.h"
#include "lookup/tokens.h"
#include "plan/plan.h"

static void require_something_checked(tn_job *job)
{
    for (guint i = 0; i < job->search.expected->len; i++) {
        tn_expected place = g_array_index(job->search.expected, tn_expected, i);
        if (!tn_job_found_any(job, place.first, place.end))
            tn_warn(tn_job_warnings(job), TFDSNAME_ERROR_NOT_FOUND,
                    "%s holds nothing to check: no dataset%s", place.name,
                    job->scope.is_part ? ", which a split or worker needs" : " and no shards");
    }
}

/* All that follows once the files are found. */
static tfdsname_report *finish(tn_job *job, tfdsname_error **error)
{
    if (!tn_collect_facts_above(job, error) || !tn_job_read(job, error))
        return NULL;
    require_something_checked(job);
    tn_job_judge(job);
    return g_steal_pointer(&job->report);
}

tfdsname_report *tfdsname_check(const char *const *targets, size_t count, const char *expression,
                                const tfdsname_options *options, tfdsname_error **error)
{
    if ((expression && !tfdsname_split_validate(expression, error)) ||
        !tn_validate_tokens(options, error))
        return NULL;
    g_auto(tn_job) job;
    tn_job_init(&job, expression, options);
    return tn_add_targets(&job, targets, count, error) ? finish(&job, error) : NULL;
}

tfdsname_report *tfdsname_check_dataset(const tfdsname_dataset *dataset, const char *expression,
                                        const tfdsname_options *options, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, expression, options);
    return tn_add_opened(&job, dataset, error) ? finish(&job, error) : NULL;
}

tfdsname_report *tfdsname_check_plan(const tfdsname_plan *plan, const tfdsname_options *options,
                                     tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, options);
    job.scope.plan = plan;
    job.scope.is_part = true;
    return tn_add_opened(&job, plan->dataset, error) ? finish(&job, error) : NULL;
}

tfdsname_report *tfdsname_check_sets(const tfdsname_sets *sets, tfdsname_error **error)
{
    g_auto(tn_job) job;
    tn_job_init(&job, NULL, NULL);
    tn_add_listed_sets(&job, sets);
    if (tn_job_found_any(&job, 0, job.groups->len))
        return finish(&job, error);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
            "the listing holds nothing to check: it names no shard");
    if (tn_sets_at(sets, 0)) {
        g_autofree char *first = tfdsname_sets_pattern(sets, 0, 0);
        tn_hint(error, "it starts with: %.200s", first);
    }
    return NULL;
}
