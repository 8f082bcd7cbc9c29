#include "check/absences.h"

#include "base/path.h"

void tn_group_find_absent(tn_job *job, tn_group *group, tn_finding *finding)
{
    g_ptr_array_add(group->findings, finding);
    /* What one witness only warns of, another may know to be an error. */
    if (finding->severity == TN_ERROR)
        g_ptr_array_add(job->reported.pending, finding);
}

static void add_reported(void *reported, const char *path)
{
    g_hash_table_add(reported, g_strdup(path));
}

bool tn_is_reported_missing(tn_job *job, const char *path)
{
    /* A name may promise 10^9 shards. Past this many, a file is at worst reported twice. */
    enum { MOST_LISTED = 1000000 };
    for (guint i = 0; i < job->reported.pending->len; i++)
        tn_finding_each_file(job->reported.pending->pdata[i],
                             MOST_LISTED - MIN(g_hash_table_size(job->reported.paths), MOST_LISTED),
                             add_reported, job->reported.paths);
    g_ptr_array_set_size(job->reported.pending, 0);
    return g_hash_table_contains(job->reported.paths, path);
}

tn_finding *tn_group_find_missing(tn_job *job, tn_group *group, const char *pattern, uint64_t of,
                                  const char *what, const GArray *numbers)
{
    uint64_t count = tn_series_sum(group->missing);
    g_autofree char *text = tn_series_text(numbers);
    g_autofree char *ranges = numbers->len ? g_strdup_printf(" (%s)", text) : g_strdup("");
    g_auto(tn_wording) which =
        tn_phrase(count == 1 ? "it" : "them: {expand} lists this pattern's files");
    tn_finding *finding = tn_finding_new(
        TN_ERROR, "missing", pattern, "%" PRIu64 " of %" PRIu64 " %s %s missing%s; fetch %p", count,
        of, what, count == 1 ? "is" : "are", ranges, &which);
    tn_group_find_absent(job, group, tn_fetching(TN_FETCH_PATTERN, finding));
    return finding;
}

static char *pattern_of(const GPtrArray *paths)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < paths->len; i++)
        tfdsname_sets_add(sets, paths->pdata[i], strlen(paths->pdata[i]), NULL);
    GString *pattern = g_string_new(NULL);
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        g_autofree char *one = tfdsname_sets_pattern(sets, i, 0);
        g_string_append_printf(pattern, "%s%s", i ? "::" : "", one);
    }
    return g_string_free(pattern, FALSE);
}

void tn_find_named_absent(tn_job *job, GPtrArray *paths, const char *witness, const char *if_stale)
{
    g_autoptr(GPtrArray) news = tn_texts_new();
    g_ptr_array_sort(paths, tn_compare_texts);
    for (guint i = 0; i < paths->len; i++) {
        bool is_again = i && tn_equal(paths->pdata[i], paths->pdata[i - 1]);
        if (!is_again && !tn_is_reported_missing(job, paths->pdata[i]))
            g_ptr_array_add(news, g_strdup(paths->pdata[i]));
    }
    if (!news->len)
        return;
    g_autofree char *pattern = pattern_of(news);
    bool is_one = news->len == 1;
    tn_finding *finding = tn_finding_new(
        TN_ERROR, "missing", pattern, "%u file%s that %s names %s missing; fetch %s%s%s", news->len,
        tn_plural(news->len), witness, is_one ? "is" : "are", is_one ? "it" : "them",
        if_stale ? ", or " : "", if_stale ? if_stale : "");
    finding->files = g_steal_pointer(&news);
    tn_group_find_absent(job, tn_group_new(job), tn_fetching(TN_FETCH_PATTERN, finding));
}

tn_file *tn_group_add_listed(tn_job *job, tn_group *group, const char *path, uint64_t index,
                             bool is_shard)
{
    tn_file *file = tn_group_add(job, group, path, index, is_shard ? TN_NAMED : TN_INCIDENTAL);
    if (file || (job->search.has_index && tn_is_reported_missing(job, path)))
        return file;
    tn_entry entry;
    bool is_dangling =
        tn_store_stat_link(job->store, path, &entry, NULL) && entry.kind == TN_DANGLING;
    tn_group_find_absent(job, group,
                         tn_finding_vanished(is_shard ? TN_ERROR : TN_WARNING, path, is_dangling));
    return NULL;
}
