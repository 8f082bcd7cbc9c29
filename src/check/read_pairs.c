/* Formats that keep their tables in a second file, as x.idx beside x.bin. */
#include "base/path.h"
#include "check/absences.h"
#include "check/read.h"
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
    for (guint i = 0, count = job->files->len; i < count; i++) {
        tn_file *file = job->files->pdata[i];
        const tn_container *container = tn_container_of_pair(file->path);
        if (!container || file->role == TN_WITNESSED || file->finding)
            continue;
        if (!file->format.container && g_str_has_suffix(file->path, container->pair.usual_end))
            file->format.container = container;
        bool is_certain = file->format.container == container;
        if (file->format.container && !is_certain)
            continue;
        g_autofree char *path = tn_companion_path(container, file->path);
        tn_file *companion =
            tn_group_add(job, group, path, 0, is_certain ? TN_NAMED : TN_INCIDENTAL);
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

/* The format of the pair of which reading found a file to be either half, or NULL. */
static const tn_container *pair_of(const tn_file *file)
{
    const tn_container *own = tn_is_verified(file) ? file->format.container : NULL;
    for (const tn_container *const *row = tn_containers; own && *row; row++) {
        if ((*row)->pair.format && (own == *row || own == (*row)->pair.format))
            return *row;
    }
    return NULL;
}

static void require_other_half(tn_job *job, const tn_container *pair, const tn_file *file)
{
    g_autofree char *path = pair ? tn_companion_path(pair, file->path) : NULL;
    tn_entry entry;
    if (path && !tn_job_file(job, path) && tn_store_stat(job->store, path, &entry, NULL) &&
        entry.kind == TN_ABSENT)
        find_absent(job, path, file);
}

/* Bare data has no mark, so one half that reading has found speaks for its whole set. */
void tn_find_half_pairs(tn_job *job)
{
    for (guint i = 0, count = job->groups->len; i < count; i++) {
        const tn_group *group = job->groups->pdata[i];
        const tn_container *of_set = NULL;
        for (guint k = 0; !of_set && !group->is_miscellany && k < group->files->len; k++)
            of_set = pair_of(group->files->pdata[k]);
        for (guint k = 0; k < group->files->len; k++) {
            const tn_file *file = group->files->pdata[k];
            require_other_half(job, of_set ? of_set : pair_of(file), file);
        }
    }
}
