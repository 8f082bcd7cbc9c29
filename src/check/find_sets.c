/* Shard sets without metadata, judged by what their names promise. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/number.h"
#include "base/path.h"
#include "check/find.h"
#include "check/wildcards.h"
#include "filenames/mixed_sets.h"
#include "filenames/split_name.h"
#include "filenames/unfinished.h"
#include "filenames/words.h"
#include "layout/data_dir.h"
#include "shard/numbering.h"

/* Past this many missing names, a wildcard is taken to cover them all. */
enum { MOST_TRIED = 1000000 };

/* Where sets come from. */
typedef struct {
    tn_job *job;
    const tfdsname_sets *sets;
    enum { FOUND, MATCHED, LISTED, NAMED } origin;
    void *wildcards; /* that matched them */
    tn_neighbours *neighbours;
} source;

typedef struct {
    const source *from;
    tn_group *group;
    const tn_set *set;
} adder;

/* A listing has no files to look at, and may be a tool's error message: "ls: can't list x.tar". */
static bool names_shards(const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    tn_set_first_path(set, path);
    return !strstr(path, ": ") && (tn_is_shard_name(path) ||
                                   (tn_set_present(set) > 1 && !strchr(tn_path_name(path), ' ')));
}

/* A set of one such as train-0.json, whose content must show its format. */
static bool may_be_only_shard(const char *path)
{
    tn_format format = tn_format_of_path(path);
    const char *name = tn_path_name(path);
    const char *ending = tn_format_ending(name);
    const char *zeros = ending;
    while (zeros > name && zeros[-1] == '0')
        zeros--;
    return tn_may_identify(&format) && zeros < ending && (zeros == name || !tn_is_digit(zeros[-1]));
}

static void add_member(const char *path, G_GNUC_UNUSED size_t length, tn_index index, void *data)
{
    const adder *a = data;
    bool is_shard = a->from->origin == MATCHED || tn_set_present(a->set) > 1 ||
                    tn_is_shard_name(path) || may_be_only_shard(path);
    tn_group_add_listed(a->from->job, a->group, path, index.value, is_shard);
}

typedef struct {
    const tn_job *job;
    tn_listing least;
    tn_listing most;
} surveyor;

static void survey_member(const char *path, G_GNUC_UNUSED size_t length,
                          G_GNUC_UNUSED tn_index index, void *data)
{
    surveyor *s = data;
    const tn_file *file = tn_job_file(s->job, path);
    s->least = MIN(s->least, file ? file->listing : TN_UNLISTED);
    s->most = MAX(s->most, file ? file->listing : TN_UNLISTED);
}

/* Where the user chose among a set's files, those that were left out prove no loss. */
static bool has_chosen_files(const tn_job *job, const tn_set *set)
{
    surveyor s = {.job = job};
    if (job->search.has_index)
        tn_set_each(set, survey_member, &s);
    return s.most == TN_IN_CHOSEN_SPLIT;
}

/* An index says itself what is missing of a set with a total. It excuses a hole only if the user
 * named its files. */
static bool is_left_to_index(const tn_job *job, const tn_set *set)
{
    surveyor s = {job, job->search.has_index ? TN_IN_CHOSEN_SPLIT : TN_UNLISTED};
    if (s.least)
        tn_set_each(set, survey_member, &s);
    if (s.least != TN_IN_INDEX || set->total != TFDSNAME_UNKNOWN)
        return s.least >= TN_IN_INDEX;
    g_autoptr(GArray) missing = tn_set_missing(set);
    return !missing->len && !set->firsts;
}

/* The partitions of a table are sets in several directories, but one split. */
static char *split_of(const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    if (!tn_format_name(tn_set_first_path(set, path)))
        return NULL;
    g_autofree char *table = tn_partitioned_dir(path);
    tn_split_source named_by;
    g_autofree char *split = table ? tn_split_of_path(path, &named_by) : NULL;
    return table ? g_strconcat(table, "/", split, NULL) : NULL;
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

/* Leaves out what no wildcard would match, or else what a manifest has called missing. */
static GArray *missing_to_report(const source *from, const tn_set *set, GArray *all)
{
    tn_job *job = from->job;
    bool may_be_reported =
        job->search.has_index || (set->total == TFDSNAME_UNKNOWN && tn_has_reported(job));
    if ((from->origin != MATCHED && !may_be_reported) || tn_series_sum(all) > MOST_TRIED)
        return g_array_ref(all);
    GArray *fitting = g_array_new(FALSE, FALSE, sizeof(tn_series));
    for (guint i = 0; i < all->len; i++) {
        tn_series gap = g_array_index(all, tn_series, i);
        for (tn_index index = {gap.first, gap.width}; index.value <= tn_series_last(gap);
             index.value += gap.step) {
            char path[TFDSNAME_TEXT_MAX + 1];
            tn_set_path(set, index, 0, path);
            if (from->origin == MATCHED ? tn_fits_wildcards(path, from->wildcards)
                                        : !tn_is_reported_missing(job, path))
                tn_series_append(fitting, (tn_series){index.value, 1, 1, index.width});
        }
    }
    return fitting;
}

static void find_gaps(const source *from, tn_group *group, const tn_set *set)
{
    bool is_proven;
    g_autoptr(GArray) all = tn_set_holes(from->neighbours, set, &is_proven);
    if (!is_proven && from->origin == NAMED)
        return;
    group->missing = missing_to_report(from, set, all);
    if (!group->missing->len)
        return;
    g_autofree char *pattern = tn_set_pattern_of(set, group->missing);
    if (set->total != TFDSNAME_UNKNOWN) {
        tn_group_find_missing(from->job, group, pattern, set->last - set->first + 1, "shards",
                              group->missing);
        return;
    }
    g_autofree char *ranges = tn_series_text(group->missing);
    g_auto(tn_wording) advice = tn_phrase(
        is_proven ? ", or name those that are meant with {index splits}" : " if they should exist");
    tn_finding *gap =
        tn_finding_new(is_proven ? TN_ERROR : TN_WARNING, "gap", pattern,
                       "the numbers from %" PRIu64 " to %" PRIu64 " skip %s; fetch those files%p",
                       set->first, set->last, ranges, &advice);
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

typedef struct {
    const source *from;
    GHashTable *listed; /* all paths of a listing, once they are needed */
    bool is_unfinished;
} leftovers;

static void add_listed(const char *path, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED tn_index index,
                       void *listed)
{
    g_hash_table_add(listed, g_strdup(path));
}

static bool is_there(leftovers *l, const char *path)
{
    tn_entry entry; /* After a failure, the file is not known to be there. */
    if (l->from->origin != LISTED)
        return tn_store_stat(l->from->job->store, path, &entry, NULL) && entry.kind == TN_FILE;
    if (!l->listed) {
        l->listed = tn_text_set_new();
        for (size_t i = 0; tn_sets_at(l->from->sets, i); i++)
            tn_set_each(tn_sets_at(l->from->sets, i), add_listed, l->listed);
    }
    return g_hash_table_contains(l->listed, path);
}

static void survey_leftover(const char *path, G_GNUC_UNUSED size_t length,
                            G_GNUC_UNUSED tn_index index, void *data)
{
    leftovers *l = data;
    g_autofree char *final = tn_replaced_shard(path);
    l->is_unfinished = l->is_unfinished || !final || !is_there(l, final);
}

/* What a download or a build leaves while it runs, or NULL. Its numbers promise nothing. */
static tn_finding *find_temporary(leftovers *l, const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    bool is_leftover = tn_is_leftover(tn_set_first_path(set, path));
    bool is_in_unfinished = false;
    /* On disk, the search has passed over such directories, unless it was asked to look there. */
    for (char *name = path, *slash; l->from->origin == LISTED && (slash = strchr(name, '/'));
         *slash = '/', name = slash + 1) {
        *slash = '\0';
        is_in_unfinished |= tn_is_unfinished(name);
        if (!tn_equal(name, TN_JOB_STAGING))
            continue;
        g_autofree char *mark = g_strdup_printf("%.*s" TN_JOB_SUCCESS, (int)(name - path), path);
        g_autofree char *pattern = tn_set_pattern(set, 0);
        return tn_finding_unfinished_job(pattern, !is_there(l, mark));
    }
    if (!is_leftover && !is_in_unfinished)
        return NULL;
    l->is_unfinished = false;
    if (is_leftover)
        tn_set_each(set, survey_leftover, l);
    g_autofree char *pattern = tn_set_pattern(set, 0);
    tn_finding *finding = tn_finding_leftover(pattern);
    finding->severity = l->is_unfinished ? TN_ERROR : TN_WARNING;
    return finding;
}

/* Hidden files, locks and checksums follow the shards, and need not be there for each. */
static bool is_companion(const tn_set *set)
{
    g_autofree char *prefix = g_strndup(tn_set_prefix(set), set->prefix_length);
    return *tn_path_name(prefix) == '.' || tn_path_roles(tn_set_suffix(set)) & TN_COMPANION;
}

static void judge_names(const source *from, tn_group *group, const tn_set *set, GHashTable *by_stem,
                        tn_mixed_sets *mixed)
{
    g_autofree char *stem = set->total == TFDSNAME_UNKNOWN ? NULL : stem_of(set);
    const tn_set *real = stem ? g_hash_table_lookup(by_stem, stem) : set;
    if (real == set) {
        if (!tn_mixed_sets_take(mixed, set) && tn_set_has_own_gaps(set))
            find_gaps(from, group, set);
        find_repeats(group, set);
        find_past_total(group, set);
        return;
    }
    g_autofree char *pattern = tn_set_pattern(set, 0);
    g_ptr_array_add(group->findings,
                    tn_finding_new(TN_WARNING, "stray", pattern,
                                   "%" PRIu64 " file%s with the total %" PRIu64
                                   ", beside a set with the total %" PRIu64
                                   "; a wildcard would read both, so move the outdated ones away",
                                   tn_set_present(set), tn_plural(tn_set_present(set)), set->total,
                                   real->total));
}

static void add_files(const source *from, tn_group *group, size_t i)
{
    const tn_set *set = tn_sets_at(from->sets, i);
    if (from->origin != LISTED) {
        group->split = split_of(set);
        tn_set_each(set, add_member, &(adder){from, group, set});
        return;
    }
    group->is_declared = names_shards(set);
    from->job->report->tallies[TFDSNAME_TALLY_FILES] += tn_set_present(set);
    from->job->report->tallies[TFDSNAME_TALLY_BY_NAME] += tn_set_present(set);
    group->map = g_malloc(TFDSNAME_MAP_MAX + 1);
    tfdsname_sets_map(from->sets, i, group->map, TFDSNAME_MAP_MAX + 1);
}

static void add_sets(const source *from)
{
    tn_job *job = from->job;
    g_autoptr(GHashTable) by_stem = main_sets(from->sets);
    g_autoptr(GHashTable) judged_firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(tn_mixed_sets) mixed = tn_mixed_sets_new(from->sets);
    leftovers temporary = {from};
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(from->sets, i)); i++) {
        tn_finding *leftover = find_temporary(&temporary, set);
        tn_job_find(job, leftover);
        if (leftover || (from->origin != MATCHED && is_companion(set)))
            continue;
        if (from->origin == FOUND && is_left_to_index(job, set)) {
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
        bool is_excused = from->origin == FOUND && has_chosen_files(job, set);
        if (!is_excused && set->firsts && g_hash_table_add(judged_firsts, (void *)set->firsts))
            find_gaps(from, tn_group_new(job), set->firsts);
        tn_group *group = tn_group_new(job);
        if (!is_excused)
            judge_names(from, group, set, by_stem, mixed);
        add_files(from, group, i);
    }
    const tfdsname_sets *joined = tn_mixed_sets_join(mixed);
    for (size_t i = 0; (set = tn_sets_at(joined, i)); i++) {
        if (tn_set_has_own_gaps(set))
            find_gaps(from, tn_group_new(job), set);
    }
    g_clear_pointer(&temporary.listed, g_hash_table_unref);
}

void tn_add_found_sets(tn_job *job, const tfdsname_sets *sets)
{
    add_sets(&(source){job, sets, FOUND, .neighbours = job->search.neighbours});
}

void tn_add_matched_sets(tn_job *job, const tfdsname_sets *sets, const GPtrArray *wildcards)
{
    add_sets(
        &(source){job, sets, MATCHED, tn_keep_wildcards(job, wildcards), job->search.neighbours});
}

void tn_add_listed_sets(tn_job *job, const tfdsname_sets *sets)
{
    g_autoptr(tn_neighbours) neighbours = tn_neighbours_in_listing(sets);
    add_sets(&(source){job, sets, LISTED, .neighbours = neighbours});
    for (guint i = 0; sets->empty_files && i < sets->empty_files->len; i++) {
        const char *path = sets->empty_files->pdata[i];
        tn_format format = tn_format_of_path(path);
        bool is_shard = tn_is_shard_name(path) && *tn_path_name(path) != '.' &&
                        !(tn_path_roles(path) & TN_COMPANION) && !tn_is_leftover(path);
        if (is_shard && tn_format_emptiness(&format) != TN_EMPTY_IS_SOUND)
            tn_job_find(job, tn_fetching(TN_FETCH_PATH,
                                         tn_finding_new(TN_ERROR, "empty", path,
                                                        "the listing gives it no bytes; write or "
                                                        "fetch it again")));
    }
}

/* A shell's wildcard names all files of a set that are there, and must not pass for the whole set.
 * Where some are there and unnamed, the user has picked a part. */
void tn_find_rest_of_sets(tn_job *job, const tfdsname_sets *sets)
{
    const source from = {job, sets, NAMED, .neighbours = job->search.neighbours};
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        g_autoptr(GArray) missing = tn_set_missing(set);
        if (!missing->len)
            continue;
        g_autofree char *pattern = tn_set_pattern(set, 0);
        if (!job->scope.is_part && tn_is_all_of_set(from.neighbours, set))
            find_gaps(&from, tn_group_new(job), set);
        else if (set->total != TFDSNAME_UNKNOWN)
            tn_hint(tn_warn(tn_job_warnings(job), TFDSNAME_WARNING_PARTIAL_SET,
                            "%s is only %" PRIu64 " of %" PRIu64
                            " shards, and the others were not looked for",
                            pattern, tn_set_present(set), tfdsname_sets_expected(sets, i)),
                    "check their directory to know that all are there");
    }
}
