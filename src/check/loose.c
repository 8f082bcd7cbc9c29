/* Shard sets without metadata, judged by what their names promise. */
#include "base/extensions.h"
#include "base/number.h"
#include "base/path.h"
#include "check/job.h"
#include "layout/data_dir.h"
#include "shard/numbering.h"

/* Past this many missing names, a wildcard is taken to cover them all. */
enum { MOST_TRIED = 1000000 };

typedef struct {
    tn_job *job;
    tn_group *group;
    const tn_set *set;
    bool wanted; /* named by the user, not just found */
} adder;

static const char *first_path(const tn_set *set, char path[TFDSNAME_TEXT_MAX + 1])
{
    tn_index first = {0};
    tn_indexes_next(&set->indexes, &first);
    tn_set_path(set, first, 0, path);
    return path;
}

/* A listing has no files to look at, and may be a tool's error message: "ls: can't list x.tar". */
static bool names_shards(const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    first_path(set, path);
    return !strstr(path, ": ") && (tn_is_shard_name(path) ||
                                   (tn_set_present(set) > 1 && !strchr(tn_path_name(path), ' ')));
}

static void add_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    const adder *a = data;
    bool is_shard = a->wanted || tn_set_present(a->set) > 1 || tn_is_shard_name(path);
    tn_group_add_listed(a->job, a->group, path, index.value, is_shard);
}

typedef struct {
    const tn_job *job;
    bool has_other;
} surveyor;

static void survey_member(const char *path, G_GNUC_UNUSED size_t length,
                          G_GNUC_UNUSED tn_index index, void *data)
{
    surveyor *s = data;
    const tn_file *file = tn_job_file(s->job, path);
    s->has_other |= !file || !file->is_indexed;
}

/* An index may be of part of a set on purpose, and says itself what is missing of that. */
static bool is_all_indexed(const tn_job *job, const tn_set *set)
{
    surveyor s = {job, !job->has_index};
    if (job->has_index)
        tn_set_each(set, survey_member, &s);
    return !s.has_other;
}

/* The partitions of a table are sets in several directories, but one split. */
static char *split_of(const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    if (!tn_format_name(first_path(set, path)))
        return NULL;
    g_autofree char *place = NULL;
    g_autofree char *split = tn_split_of_set(set, path, &place);
    return strchr(path, '=') ? g_strconcat(place, "/", split, NULL) : NULL;
}

/* What sets that differ only in their total have in common. */
static char *stem_of(const tn_set *set)
{
    int length = set->spelling == TN_RANK_OF ? set->total_start : set->prefix_length;
    return g_strdup_printf("%.*s/%s", length, tn_set_prefix(set),
                           tn_set_suffix(set) + set->total_length);
}

static bool is_complete(const tn_set *set)
{
    return set->indexes.count > set->last - set->first;
}

/* Among sets with one stem, the one with the most files is the real one. */
static GHashTable *main_sets(const tfdsname_sets *sets)
{
    GHashTable *by_stem = tn_text_set_new();
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        if (set->total == TFDSNAME_UNKNOWN)
            continue;
        g_autofree char *stem = stem_of(set);
        const tn_set *rival = g_hash_table_lookup(by_stem, stem);
        if (!rival || 2 * tn_set_present(set) + is_complete(set) >
                          2 * tn_set_present(rival) + is_complete(rival))
            g_hash_table_insert(by_stem, g_steal_pointer(&stem), (void *)set);
    }
    return by_stem;
}

static GArray *missing_that_fit(tn_job *job, const tn_set *set, tn_wanted_fn *wanted, void *data)
{
    g_autoptr(GArray) all = tn_set_missing(set);
    /* A gap is no news if a manifest has called those files missing. */
    bool may_be_reported =
        job->has_index || (set->total == TFDSNAME_UNKNOWN &&
                           (job->unlisted->len || g_hash_table_size(job->reported)));
    if ((!wanted && !may_be_reported) || tn_series_sum(all) > MOST_TRIED)
        return g_steal_pointer(&all);
    GArray *fitting = g_array_new(FALSE, FALSE, sizeof(tn_series));
    for (guint i = 0; i < all->len; i++) {
        tn_series gap = g_array_index(all, tn_series, i);
        for (tn_index index = {gap.first, gap.width}; index.value <= tn_series_last(gap);
             index.value++) {
            char path[TFDSNAME_TEXT_MAX + 1];
            tn_set_path(set, index, 0, path);
            if (wanted ? wanted(path, data) : !tn_is_reported_missing(job, path))
                tn_series_append(fitting, (tn_series){index.value, 1, 1, index.width});
        }
    }
    return fitting;
}

/* In base16.c and base64.c the numbers count nothing: few are there, none is padded, they start
 * anywhere, and the files hold no data. */
static bool is_set_by_chance(const tn_set *set, const GArray *missing)
{
    tn_index first = {0};
    tn_indexes_next(&set->indexes, &first);
    char path[TFDSNAME_TEXT_MAX + 1];
    tn_set_path(set, first, 0, path);
    return set->first > 1 && first.width == tn_digit_count(first.value) &&
           tn_series_sum(missing) > tn_set_present(set) && !tn_is_shard_name(path);
}

static void find_gaps(tn_job *job, tn_group *group, const tn_set *set, tn_wanted_fn *wanted,
                      void *data)
{
    group->missing = missing_that_fit(job, set, wanted, data);
    if (!wanted && group->missing->len && is_set_by_chance(set, group->missing))
        g_array_set_size(group->missing, 0);
    if (!group->missing->len)
        return;
    g_autofree char *pattern = tn_set_pattern_of(set, group->missing);
    if (set->total != TFDSNAME_UNKNOWN) {
        tn_group_find_missing(job, group, pattern, set->last - set->first + 1, "shards",
                              group->missing);
        return;
    }
    g_autofree char *ranges = tn_series_text(group->missing);
    tn_finding *gap = tn_finding_new(TN_WARNING, "gap", pattern,
                                     "the numbers from %" PRIu64 " to %" PRIu64
                                     " skip %s; fetch those files if they should exist",
                                     set->first, set->last, ranges);
    g_ptr_array_add(group->findings, tn_fetching(TN_FETCH_PATTERN, gap));
}

static void find_past_total(tn_group *group, const tn_set *set)
{
    g_autoptr(GArray) extra = g_array_new(FALSE, FALSE, sizeof(tn_series));
    for (tn_index at = {set->last + 1, 0}; tn_indexes_next(&set->indexes, &at); at.width++)
        tn_series_append(extra, (tn_series){at.value, 1, 1, at.width});
    if (!extra->len)
        return;
    g_autofree char *pattern = tn_set_pattern_of(set, extra);
    g_ptr_array_add(group->findings, tn_finding_new(TN_WARNING, "stray", pattern,
                                                    "the index is past the total of %" PRIu64
                                                    "; move such files away",
                                                    set->total));
}

static void find_repeats(tn_group *group, const tn_set *set)
{
    if (!set->hashed || set->total == TFDSNAME_UNKNOWN)
        return;
    g_autoptr(GArray) repeated = g_array_new(FALSE, FALSE, sizeof(tn_series));
    const tn_hashed *all = &g_array_index(set->hashed, tn_hashed, 0);
    for (guint i = 1; i < set->hashed->len; i++) {
        tn_index index = all[i].index;
        if (index.value == all[i - 1].index.value &&
            (i == 1 || index.value != all[i - 2].index.value))
            tn_series_append(repeated, (tn_series){index.value, 1, 1, index.width});
    }
    if (!repeated->len)
        return;
    g_autofree char *pattern = tn_set_pattern_of(set, repeated);
    g_autofree char *ranges = tn_series_text(repeated);
    g_ptr_array_add(group->findings,
                    tn_finding_new(TN_WARNING, "stray", pattern,
                                   "an index is there under several hashes (%s); a wildcard would "
                                   "read them all, so move the outdated ones away",
                                   ranges));
}

/* The extension that makes a set's files spare copies of another set's, or NULL. */
static const char *copy_extension(const tn_set *set, GHashTable *by_stem)
{
    static const char *const extensions[] = {"bak", "backup", "old", "orig", NULL};
    const char *dot = strrchr(tn_set_suffix(set), '.');
    if (set->total == TFDSNAME_UNKNOWN || !dot || !dot[1] ||
        (*tn_skip_digits(dot + 1) && !g_strv_contains(extensions, dot + 1)))
        return NULL;
    g_autofree char *stem = stem_of(set);
    *strrchr(stem, '.') = '\0';
    return g_hash_table_contains(by_stem, stem) ? dot : NULL;
}

/* What a download or a build leaves while it runs. Its numbers promise nothing. */
static bool is_temporary(const tn_set *set, bool on_disk)
{
    g_autofree char *prefix = g_strndup(tn_set_prefix(set), set->prefix_length);
    g_auto(GStrv) components = g_strsplit(prefix, "/", -1);
    /* On disk, the search has passed over such directories, unless it was asked to look there. */
    for (char **dir = components; !on_disk && *dir && dir[1]; dir++) {
        if (tn_is_unfinished(*dir))
            return true;
    }
    char path[TFDSNAME_TEXT_MAX + 1];
    return tn_is_leftover(first_path(set, path));
}

/* Hidden files, locks and checksums follow the shards, and need not be there for each. */
static bool is_companion(const tn_set *set)
{
    g_autofree char *prefix = g_strndup(tn_set_prefix(set), set->prefix_length);
    return *tn_path_name(prefix) == '.' || tn_path_roles(tn_set_suffix(set)) & TN_COMPANION;
}

void tn_add_sets(tn_job *job, const tfdsname_sets *sets, bool on_disk, tn_wanted_fn *wanted,
                 void *data)
{
    g_autoptr(GHashTable) by_stem = main_sets(sets);
    g_autoptr(GHashTable) judged_firsts = g_hash_table_new(NULL, NULL);
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        if (is_temporary(set, on_disk)) {
            g_autofree char *pattern = tn_set_pattern(set, 0);
            tn_job_find(job, tn_finding_leftover(pattern));
            continue;
        }
        if (!wanted && is_companion(set))
            continue;
        if (!wanted && is_all_indexed(job, set)) {
            tn_group_new(job)->is_declared = true; /* there was something to check */
            continue;
        }
        const char *copy = copy_extension(set, by_stem);
        if (copy) {
            g_autofree char *pattern = tn_set_pattern(set, 0);
            tn_job_find(job, tn_finding_new(TN_WARNING, "stray", pattern,
                                            "a name that ends in %s is a spare copy of a shard; a "
                                            "wildcard may read both, so move it away",
                                            copy));
            continue;
        }
        if (set->firsts && g_hash_table_add(judged_firsts, (void *)set->firsts))
            find_gaps(job, tn_group_new(job), set->firsts, wanted, data);
        tn_group *group = tn_group_new(job);
        g_autofree char *stem = stem_of(set);
        const tn_set *real =
            set->total == TFDSNAME_UNKNOWN ? set : g_hash_table_lookup(by_stem, stem);
        if (real == set) {
            if (!set->is_by_first || set->firsts->is_gapless)
                find_gaps(job, group, set, wanted, data);
            find_repeats(group, set);
            find_past_total(group, set);
        } else {
            g_autofree char *pattern = tn_set_pattern(set, 0);
            g_ptr_array_add(
                group->findings,
                tn_finding_new(TN_WARNING, "stray", pattern,
                               "%" PRIu64 " file%s with the total %" PRIu64
                               ", beside a set with the total %" PRIu64
                               "; a wildcard would read both, so move the outdated ones away",
                               tn_set_present(set), tn_plural(tn_set_present(set)), set->total,
                               real->total));
        }
        if (on_disk) {
            group->split = !tn_is_quick(job->options) ? split_of(set) : NULL;
            tn_set_each(set, add_member, &(adder){job, group, set, wanted != NULL});
        } else {
            group->is_declared = names_shards(set);
            job->report->tallies[TFDSNAME_TALLY_FILES] += tn_set_present(set);
            job->report->tallies[TFDSNAME_TALLY_BY_NAME] += tn_set_present(set);
            group->map = g_malloc(TFDSNAME_MAP_MAX + 1);
            tfdsname_sets_map(sets, i, group->map, TFDSNAME_MAP_MAX + 1);
        }
    }
}
