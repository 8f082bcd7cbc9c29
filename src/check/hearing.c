/* Hearing the witnesses of a directory. */
#include "check/job.h"

typedef struct {
    tn_scene scene;
    tn_job *job;
    guint first; /* of the directory's groups */
} hearing;

static bool has_only_loose(const tn_scene *scene, bool (*fits)(const char *path))
{
    const hearing *h = (const hearing *)scene;
    bool has_some = false;
    for (guint i = h->first; i < h->job->groups->len; i++) {
        const tn_group *group = h->job->groups->pdata[i];
        if (group->is_declared)
            return false;
        for (guint k = 0; !has_some && k < group->files->len; k++)
            has_some = fits(((const tn_file *)group->files->pdata[k])->path);
    }
    return has_some;
}

void tn_hear_dir(tn_job *job, tn_scene scene, guint first)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    scene.store = job->store;
    scene.is_whole = !job->narrowed;
    scene.findings = findings;
    scene.has_only_loose = has_only_loose;
    hearing h = {scene, job, first};
    tn_hear_witnesses(&h.scene);
    for (guint i = 0; i < findings->len; i++)
        tn_job_find(job, findings->pdata[i]);
}
