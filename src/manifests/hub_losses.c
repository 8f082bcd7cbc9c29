#include "manifests/hub_losses.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/path.h"
#include "filenames/holes.h"
#include "filenames/unfinished.h"
#include "layout/loose.h"

/* Of a split's holes, this many names are tried against its patterns. */
enum { MOST_TRIED = 100000 };

void tn_matches_add(tn_matches *matches, const char *path, bool is_present)
{
    char *copy = g_strdup(path);
    g_ptr_array_add(matches->paths, copy);
    matches->present += is_present;
    matches->absent = matches->absent || is_present ? matches->absent : copy;
}

void tn_matches_clear(tn_matches *matches)
{
    g_clear_pointer(&matches->globs, g_ptr_array_unref);
    g_clear_pointer(&matches->paths, g_ptr_array_unref);
    g_free(matches->pattern);
    g_free(matches->unnamed);
}

void tn_hub_search_clear(tn_hub_search *search)
{
    tn_globber_clear(&search->globber);
    g_clear_pointer(&search->neighbours, tn_neighbours_free);
    g_clear_pointer(&search->unfinished, g_hash_table_unref);
}

static bool would_match(const tn_matches *m, const char *path, unsigned *tried)
{
    for (guint i = 0; i < m->globs->len; i++, ++*tried) {
        if (tn_glob_has_wildcard(m->globs->pdata[i]) && tn_glob_fits(m->globs->pdata[i], path))
            return true;
    }
    return false;
}

static bool is_selected(const tn_loading *loading, const char *path)
{
    return !tn_conditions_exclude(tn_options(loading->options)->where, path);
}

/* A wildcard names only what is there, so a shard that it would have matched may be missing. */
static bool find_holes(const tn_loading *loading, tn_hub_search *search, tn_matches *m,
                       tfdsname_error **error)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    g_autofree char *start = tn_path_join(loading->dir, "");
    guint matched = m->paths->len;
    for (guint i = 0; i < matched; i++) {
        g_autofree char *path = g_strconcat(start, m->paths->pdata[i], NULL);
        tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    unsigned tried = 0;
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        const tn_set *set = tn_sets_at(sets, i);
        bool is_proven;
        g_autoptr(GArray) missing = tn_set_holes(search->neighbours, set, &is_proven);
        is_proven &= set->total != TFDSNAME_UNKNOWN || !loading->excuses_holes;
        for (guint k = 0; is_proven && k < missing->len; k++) {
            tn_series gap = g_array_index(missing, tn_series, k);
            for (uint64_t n = 0; n < gap.count && (!n || tried < MOST_TRIED); n++) {
                char path[TFDSNAME_TEXT_MAX + 1];
                tn_set_path(set, (tn_index){gap.first + n * gap.step, gap.width}, 0, path);
                if (!g_str_has_prefix(path, start) ||
                    !would_match(m, path + strlen(start), &tried) ||
                    !is_selected(loading, path + strlen(start)))
                    continue;
                if (!loading->is_for_check)
                    return tn_fail_missing(set, missing, error);
                if (!set->hashed) {
                    tn_matches_add(m, path + strlen(start), false);
                } else if (!m->unnamed) {
                    m->unnamed = tn_set_pattern_of(set, missing);
                }
            }
        }
    }
    if (m->paths->len > matched)
        g_ptr_array_sort(m->paths, tn_compare_texts);
    return true;
}

static const GArray *entries_beside(const tn_loading *loading, tn_hub_search *search,
                                    const char *relative, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(loading->dir, relative);
    g_autofree char *dir = tn_path_parent(path);
    return tn_finder_list(&search->globber.finder, dir, error);
}

static bool add_unfinished(const tn_loading *loading, tn_hub_search *search, char *const *glob,
                           GPtrArray *paths, tfdsname_error **error)
{
    g_autoptr(GArray) found = tn_glob_find(&search->globber, loading->dir, glob, error);
    for (guint i = 0; found && i < found->len; i++) {
        const char *path = g_array_index(found, tn_entry, i).name;
        if (!tn_is_leftover(path))
            continue;
        const GArray *entries = entries_beside(loading, search, path, error);
        if (!entries)
            return false;
        if (tn_is_unfinished_shard(tn_path_name(path), entries))
            g_ptr_array_add(paths, g_strdup(path));
    }
    return found != NULL;
}

/* The temporary files of unfinished shards, in the directories where a pattern looks. */
static const GPtrArray *unfinished_around(const tn_loading *loading, tn_hub_search *search,
                                          char *const *glob, tfdsname_error **error)
{
    g_autoptr(GPtrArray) around = g_ptr_array_new();
    for (; *glob && (glob[1] || tn_equal(*glob, "**")); glob++)
        g_ptr_array_add(around, *glob);
    guint last = around->len;
    g_ptr_array_set_size(around, (int)last + 2);
    g_autofree char *dirs = g_strjoinv("/", (char **)around->pdata);
    GPtrArray *paths = g_hash_table_lookup(search->unfinished, dirs);
    if (paths)
        return paths;
    g_autoptr(GPtrArray) found = tn_texts_new();
    for (int is_hidden = 0; is_hidden < 2; is_hidden++) {
        around->pdata[last] = (char *)(is_hidden ? ".*" : "*");
        if (!add_unfinished(loading, search, (char **)around->pdata, found, error))
            return NULL;
    }
    g_hash_table_insert(search->unfinished, g_steal_pointer(&dirs), g_ptr_array_ref(found));
    return found;
}

static bool require_finished_shards(const tn_loading *loading, tn_hub_search *search,
                                    char *const *glob, tfdsname_error **error)
{
    const GPtrArray *paths = unfinished_around(loading, search, glob, error);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *shard = tn_replaced_shard(path);
        if (!shard)
            shard = g_strndup(path, (size_t)(strrchr(path, '.') - path));
        if (tn_glob_fits(glob, shard) && is_selected(loading, shard))
            return tn_fail_unfinished(loading, path, error);
    }
    return paths != NULL;
}

static bool require_finished_jobs(const tn_loading *loading, tn_hub_search *search,
                                  const tn_matches *m, tfdsname_error **error)
{
    g_autofree char *previous = NULL;
    for (guint i = 0; i < m->paths->len; i++) {
        const char *path = m->paths->pdata[i];
        const char *end = strstr(path, TN_JOB_STAGING "/");
        end = end && (end == path || end[-1] == '/') ? end : tn_path_name(path);
        g_autofree char *staging = g_strdup_printf("%.*s" TN_JOB_STAGING, (int)(end - path), path);
        if (tn_equal(staging, previous) || !is_selected(loading, path))
            continue;
        const GArray *entries = entries_beside(loading, search, staging, error);
        if (!entries)
            return false;
        if (tn_has_unfinished_job(entries))
            return tn_fail_unfinished(loading, staging, error);
        g_free(previous);
        previous = g_steal_pointer(&staging);
    }
    return true;
}

bool tn_find_losses(const tn_loading *loading, tn_hub_search *search, tn_matches *matches,
                    tfdsname_error **error)
{
    if (!search->neighbours) {
        search->neighbours = tn_neighbours_on_disk(loading->store);
        search->unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                   (GDestroyNotify)g_ptr_array_unref);
    }
    /* A check finds unfinished writes as it goes through the directories. */
    for (guint i = 0; !loading->is_for_check && i < matches->globs->len; i++) {
        if (!require_finished_shards(loading, search, matches->globs->pdata[i], error))
            return false;
    }
    return (loading->is_for_check || require_finished_jobs(loading, search, matches, error)) &&
           find_holes(loading, search, matches, error);
}
