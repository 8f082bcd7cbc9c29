/* Findings that say no more than another does. */
#include "check/job.h"

typedef struct {
    tn_job *job;
    bool has_other;
} survey;

static void survey_file(void *data, const char *path)
{
    survey *s = data;
    s->has_other = s->has_other || !tn_is_reported_missing(s->job, path);
}

/* Names only hint at a gap, where a witness may know that those files are missing. */
static bool is_outweighed(tn_job *job, const tn_finding *finding)
{
    enum { MOST_COMPARED = 1000000 };
    survey s = {job};
    return finding->severity == TN_WARNING && finding->fetch == TN_FETCH_PATTERN &&
           (job->unlisted->len || g_hash_table_size(job->reported)) &&
           tn_finding_names_files(finding) &&
           tn_finding_each_file(finding, MOST_COMPARED, survey_file, &s) && !s.has_other;
}

void tn_drop_repeats(tn_job *job)
{
    for (guint i = 0; i < job->groups->len; i++) {
        GPtrArray *findings = ((tn_group *)job->groups->pdata[i])->findings;
        for (guint k = findings->len; k-- > 0;) {
            const tn_finding *finding = findings->pdata[k];
            tn_file *file = finding->severity == TN_ERROR && finding->fetch == TN_FETCH_PATH
                                ? tn_job_file(job, finding->path)
                                : NULL;
            if (file)
                file->is_unusable = true;
            if (is_outweighed(job, finding))
                g_ptr_array_remove_index(findings, k);
        }
    }
}
