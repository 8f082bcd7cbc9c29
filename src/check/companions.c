/* Formats that keep their tables in a second file, as x.idx beside x.bin. */
#include "base/path.h"
#include "check/job.h"
#include "pattern/escape.h"

static void find_absent(tn_job *job, const char *path, const tn_file *partner)
{
    if (tn_is_reported_missing(job, path))
        return;
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    tn_finding *finding = tn_finding_new(TN_ERROR, "missing", pattern->str,
                                         "it is missing, and %s is of no use without it; fetch it",
                                         tn_path_name(partner->path));
    tn_group_find_absent(job, tn_group_new(job), tn_fetching(TN_FETCH_PATTERN, finding));
}

void tn_add_companions(tn_job *job)
{
    tn_group *group = tn_group_new(job);
    group->is_miscellany = true;
    for (guint i = 0, count = job->all_files->len; i < count; i++) {
        tn_file *file = job->all_files->pdata[i];
        const tn_container *container = tn_container_of_pair(file->path);
        bool is_certain = container && file->format.container == container;
        bool may_be = container && !file->format.container && !tn_is_quick(job->options);
        if (!(is_certain || may_be) || file->role == TN_WITNESSED || file->finding)
            continue;
        g_autofree char *path = tn_companion_path(container, file->path);
        tn_file *companion =
            tn_group_add_as(job, group, path, 0, is_certain ? TN_NAMED : TN_INCIDENTAL);
        if (!companion && is_certain)
            find_absent(job, path, file);
        if (!companion || companion->finding)
            continue;
        companion->is_companion = true;
        if (is_certain)
            companion->format.container = container->pair.format;
        file->companion = (tn_companion){companion->path, companion->size};
    }
}

/* The format of the pairs that reading found in a group, of which it has either half; or NULL. */
static const tn_container *pairs_in(const tn_group *group)
{
    for (guint i = 0; !group->is_miscellany && i < group->files->len; i++) {
        const tn_file *file = group->files->pdata[i];
        bool is_half = file->is_verified && (file->is_companion || file->companion.path);
        for (const tn_container *const *row = tn_containers; is_half && *row; row++) {
            const tn_container *own = file->format.container;
            if ((*row)->pair.format && (own == *row || own == (*row)->pair.format))
                return *row;
        }
    }
    return NULL;
}

void tn_find_half_pairs(tn_job *job)
{
    for (guint i = 0, count = job->groups->len; i < count; i++) {
        const tn_group *group = job->groups->pdata[i];
        const tn_container *container = pairs_in(group);
        for (guint k = 0; container && k < group->files->len; k++) {
            const tn_file *file = group->files->pdata[k];
            g_autofree char *path = tn_companion_path(container, file->path);
            tn_entry entry;
            if (path && !tn_job_file(job, path) && tn_store_stat(job->store, path, &entry, NULL) &&
                entry.kind == TN_ABSENT)
                find_absent(job, path, file);
        }
    }
}
