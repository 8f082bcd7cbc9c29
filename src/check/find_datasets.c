/* A dataset's files, held to its manifest. Each find_...() is a finding of tfdsname-check(7). */
#include "base/error.h"
#include "base/extensions.h"
#include "base/path.h"
#include "check/find_shards.h"
#include "filenames/unfinished.h"
#include "layout/interrupted.h"
#include "lookup/unrecorded.h"
#include "plan/plan.h"

typedef struct {
    tn_job *job;
    const tfdsname_dataset *dataset;
    const tn_inventory *inventory;
    const tn_split **claimed; /* the split of each of the inventory, or NULL */
    const tn_files *files;
    guint next_range;
    bool has_whole_split; /* these two are set only for a layout with alternatives */
    bool has_weights;
    bool is_stale; /* some split names none of the weights that are there */
} checker;

static const tn_entry *entry_at(const checker *c, guint i)
{
    return &g_array_index(c->inventory->entries, tn_entry, i);
}

static char *pattern_from(const checker *c, const tn_split *split, uint64_t first)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(tn_series));
    tn_series_append(all, (tn_series){first, split->shards, 1, tn_shard_width(split->shards)});
    return tn_shards_pattern(c->dataset, split, all);
}

/* The paths of the missing shards of a listed split. It leaves out those that the other manifest of
 * an indexed directory has reported, also from group->missing. */
static GPtrArray *list_missing(const checker *c, tn_group *group, const tn_split *split)
{
    GPtrArray *paths = tn_texts_new();
    g_autoptr(GArray) all = group->missing;
    group->missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    for (guint i = 0; i < all->len; i++) {
        for (tn_series rest = g_array_index(all, tn_series, i); rest.count;
             rest.count--, rest.first += rest.step) {
            g_autofree char *path =
                tn_path_join(c->dataset->dir, tn_shard_at(split, rest.first).form.path);
            if (c->job->search.has_index && tn_is_reported_missing(c->job, path))
                continue;
            tn_series_append(group->missing, (tn_series){rest.first, 1, 1, rest.width});
            g_ptr_array_add(paths, g_steal_pointer(&path));
        }
    }
    return paths;
}

static void find_missing(const checker *c, tn_group *group, const tn_split *split, uint64_t wanted)
{
    g_autoptr(GPtrArray) paths = split->listed ? list_missing(c, group, split) : NULL;
    if (!group->missing->len)
        return;
    g_autofree char *pattern = tn_shards_pattern(c->dataset, split, group->missing);
    g_autofree char *what =
        g_strdup_printf("%sshards of '%s'", wanted < split->shards ? "selected " : "", split->name);
    g_autoptr(GArray) numbers = tn_shards_numbers(c->dataset, split, group->missing);
    tn_group_find_missing(c->job, group, pattern, wanted, what, numbers)->files =
        g_steal_pointer(&paths);
}

/* This and the next two explain all of a split's files at once, and then give true. */
static bool find_numbering(checker *c, const tn_split *split, const GArray *claims)
{
    const tn_claim *all = (const tn_claim *)(void *)claims->data;
    uint64_t from_one = 0;
    bool has_zero = false;
    for (guint i = 0; i < claims->len; i++) {
        bool is_own = all[i].shards == split->shards && all[i].exact;
        has_zero |= is_own && !all[i].index;
        from_one += is_own && all[i].index && all[i].index <= split->shards;
    }
    if (!split->shards || !tn_counts_from_one(has_zero, from_one == split->shards))
        return false;
    g_autofree char *pattern = pattern_from(c, split, 1);
    tn_job_find(c->job, tn_finding_new(TN_ERROR, "numbering", pattern,
                                       "the shards of '%s' are all there, but numbered from 1; "
                                       "rename them to count from 0",
                                       split->name));
    for (guint i = 0; i < claims->len; i++) {
        if (all[i].shards == split->shards && all[i].index <= split->shards)
            c->claimed[all[i].entry] = split;
    }
    return true;
}

static bool find_other_total(checker *c, const tn_split *split, const GArray *claims)
{
    const tn_claim *all = (const tn_claim *)(void *)claims->data;
    for (guint i = 0; i < claims->len; i++) {
        if (all[i].shards == split->shards)
            return false;
    }
    if (claims->len)
        tn_job_find(c->job, tn_finding_new(TN_ERROR, "metadata", c->dataset->manifest,
                                           "it gives '%s' %" PRIu64
                                           " shard%s, but the files carry the total %" PRIu64
                                           "; fetch the metadata and the files of one build",
                                           split->name, split->shards, tn_plural(split->shards),
                                           all[0].shards));
    for (guint i = 0; i < claims->len; i++)
        c->claimed[all[i].entry] = split;
    return claims->len;
}

/* A model that is saved again in other shards, or fetched in one format, keeps its old index. */
static bool find_stale_alternative(checker *c, const tn_split *split, const GArray *claims)
{
    if (claims->len || (!c->has_whole_split && !c->has_weights))
        return false;
    c->is_stale = true;
    tn_job_find(c->job,
                tn_finding_new(c->has_whole_split && !c->job->scope.is_part ? TN_WARNING : TN_ERROR,
                               "metadata", split->manifest,
                               "it names none of the weights beside it, but files such as %s; "
                               "fetch those, or the index of these",
                               tn_shard_at(split, 0).form.path));
    return true;
}

/* Only templates can do that unseen, as a list that names a file twice does not load. */
static void find_shared_files(const checker *c, const tn_split *split, const GArray *claims)
{
    for (guint i = 0; split->template_text && i < claims->len; i++) {
        const tn_claim *claim = &g_array_index(claims, tn_claim, i);
        const tn_split *other = c->claimed[claim->entry];
        if (!tn_is_declared(claim, split) || !other || other == split)
            continue;
        g_autofree char *path = tn_path_join(c->dataset->dir, entry_at(c, claim->entry)->name);
        tn_job_find(c->job, tn_finding_new(TN_ERROR, "metadata", c->dataset->manifest,
                                           "the splits '%s' and '%s' both name %s; build the "
                                           "dataset again, with {SPLIT} in its template",
                                           other->name, split->name, path));
        return;
    }
}

static void find_blocked(const checker *c)
{
    if (c->dataset->blocked)
        tn_job_find(
            c->job,
            tn_finding_new(TN_WARNING, "metadata", c->dataset->manifest,
                           "%s refuses this dataset, which is blocked: %s; use another version",
                           c->dataset->layout->library, c->dataset->blocked));
}

bool tn_find_bad_metadata(tn_job *job, const char *path, tfdsname_error **cause,
                          tfdsname_error **error)
{
    tfdsname_code code = tfdsname_error_code(*cause);
    if (code == TFDSNAME_ERROR_NOT_FOUND || (code == TFDSNAME_ERROR_IO && tn_scheme_length(path)))
        return tn_pass(error, cause);
    tn_job_find(job, tn_finding_unusable(path, g_steal_pointer(cause)));
    return true;
}

/* What the layout's own library reads beside the shards. */
static bool find_bad_others(const checker *c, tfdsname_error **error)
{
    const tn_layout *layout = c->dataset->layout;
    for (guint i = 0; layout->owns_directory && i < c->inventory->entries->len; i++) {
        const tn_entry *entry = entry_at(c, i);
        if (c->claimed[i] || strchr(entry->name, '/') || *entry->name == '.')
            continue;
        g_autofree char *path = tn_path_join(c->dataset->dir, entry->name);
        g_autoptr(tfdsname_error) cause = NULL;
        if (entry->kind == TN_DANGLING)
            tn_group_add_listed(c->job, tn_group_new(c->job), path, 0,
                                layout->is_vital && layout->is_vital(entry->name));
        else if (g_strv_contains(layout->others, entry->name) &&
                 !layout->verify_other(c->job->store, path, &cause) &&
                 !tn_find_bad_metadata(c->job, path, &cause, error))
            return false;
    }
    return true;
}

/* An index of all files has a place for one that is in no split. */
static bool is_new_stray(const checker *c, const char *path)
{
    const tn_file *file = c->dataset->layout->is_index ? tn_job_file(c->job, path) : NULL;
    return !(file && file->facts) && !tn_is_leftover(path) &&
           (!c->job->search.has_index || g_hash_table_add(c->job->reported.paths, g_strdup(path)));
}

/* The index of one config knows nothing of the others, so its strays are that config's files. */
static void spare_other_configs(const checker *c, tn_role *roles)
{
    g_auto(tn_loading) own = {c->job->store, c->dataset->dir,
                              .config = c->dataset->parts[TFDSNAME_PART_CONFIG],
                              .is_for_check = true, .without_index = true};
    /* A failure is reported when the check comes to that manifest. */
    if (!own.config || tn_load_dir(&own, NULL) != TN_LOADED)
        return;
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < own.dataset->split_count; i++) {
        const tn_split *split = &own.dataset->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++)
            g_hash_table_add(paths, (char *)split->listed[k].path);
    }
    for (guint i = 0; i < c->inventory->entries->len; i++) {
        if (roles[i] == TN_STRAY && !g_hash_table_contains(paths, entry_at(c, i)->name))
            roles[i] = TN_OTHER_FILE;
    }
}

/* What no config picks is still judged, but not as a set: a config may hold the rest of that. */
static void add_unpicked(const checker *c, tn_role *roles)
{
    tn_group *group = tn_group_new(c->job);
    group->is_miscellany = true;
    for (guint i = 0; i < c->inventory->entries->len; i++) {
        if (roles[i] != TN_STRAY)
            continue;
        g_autofree char *path = tn_path_join(c->dataset->dir, entry_at(c, i)->name);
        roles[i] = tn_is_leftover(path) ? TN_OTHER_FILE : TN_LEFT_BESIDE;
        if (roles[i] == TN_LEFT_BESIDE && !c->job->options->config &&
            !c->job->scope.is_open_dataset)
            tn_group_add_listed(c->job, group, path, 0, true);
    }
}

static void report_strays(tn_job *job, tfdsname_sets *sets, tfdsname_severity severity,
                          const tn_wording *message)
{
    for (size_t i = 0, found = tfdsname_sets_finish(sets); i < found; i++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, i, 0);
        tn_job_find(job, tn_finding_new(severity, "stray", pattern, "%p", message));
    }
}

/* Readers of an index never see a shard that came after it. Gives false if that can't be told. */
static bool find_unrecorded(const checker *c)
{
    g_autoptr(GPtrArray) paths = tn_unrecorded_shards(c->job->store, c->dataset, NULL);
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *path = tn_path_join(c->dataset->dir, paths->pdata[i]);
        if (is_new_stray(c, path))
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    g_auto(tn_wording) message =
        tn_phrase("the index does not record this shard, so it is never read; add it with "
                  "{index update}, or move it away");
    report_strays(c->job, sets, TN_ERROR, &message);
    return paths != NULL;
}

/* The files that are neither shards nor strays are left to be judged as loose ones. */
static void find_strays(const checker *c)
{
    const tfdsname_dataset *dataset = c->dataset;
    guint count = c->inventory->entries->len;
    g_autofree tn_role *roles = g_new(tn_role, count);
    for (guint i = 0; i < count; i++)
        roles[i] = c->claimed[i] ? TN_SHARD : TN_OTHER_FILE;
    if (!c->is_stale)
        tn_find_strays(c->inventory, dataset, roles);
    if (dataset->layout->has_configs)
        add_unpicked(c, roles);
    else if (dataset->layout->is_index)
        spare_other_configs(c, roles);
    /* An index that the user names is a chosen snapshot. If the files no longer open without the
     * directory's own, any that is like its shards may be one. */
    bool may_be_shards =
        dataset->layout->is_index && !tn_is_snapshot(dataset) && !find_unrecorded(c);
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < count; i++) {
        g_autofree char *path = tn_path_join(dataset->dir, entry_at(c, i)->name);
        if (roles[i] == TN_STRAY && is_new_stray(c, path))
            tfdsname_sets_add(sets, path, strlen(path), NULL);
        /* An index must hide nothing, so the files beside it are judged as they would be without.
         */
        if (roles[i] != TN_OTHER_FILE && !dataset->layout->owns_directory &&
            !dataset->layout->is_index)
            g_hash_table_add(c->job->search.accounted, g_steal_pointer(&path));
    }
    g_auto(tn_wording) message = tn_phrase(
        "the metadata declares no such shard; a wildcard might read it, so move it away%s",
        dataset->layout->is_index ? ", or index it too, if that matters" : "");
    report_strays(c->job, sets, may_be_shards ? TN_ERROR : TN_WARNING, &message);
}

/* Sets `is_found` if the dataset can't be checked for that. */
static bool find_interrupted(tn_job *job, const tfdsname_dataset *dataset, bool *is_found,
                             tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    *is_found = !tn_require_no_rename(job->store, dataset->dir, &cause);
    if (cause && tfdsname_error_code(cause) != TFDSNAME_ERROR_INTERRUPTED)
        return tn_pass(error, &cause);
    if (cause)
        tn_job_find(job, tn_finding_new(TN_ERROR, "interrupted", dataset->dir, "%p; %p",
                                        tn_message_of(cause), tn_hint_of(cause)));
    return true;
}

/* For the finding `size`, where only the bytes of a whole split's examples are recorded. */
static void expect_total_size(const checker *c, tn_group *group, const tn_split *split,
                              const tn_container *container)
{
    if (!container || !container->framing || !split->starts || !split->shards ||
        split->bytes == TFDSNAME_UNKNOWN || tn_shard_at(split, 0).form.path)
        return;
    group->totals.bytes = split->bytes;
    group->totals.framing = tn_multiply(split->examples, container->framing);
    group->totals.pattern = pattern_from(c, split, 0);
}

/* For the finding `count`, where only the sum of a split's examples is recorded. */
static void expect_total_count(const checker *c, tn_group *group, const tn_split *split)
{
    if (!split->is_stated || !split->shards)
        return;
    group->totals.stated_by = g_strdup(tn_fact_source_of(c->dataset, split).path);
    group->totals.examples = split->stated_examples;
    group->totals.pattern = pattern_from(c, split, 0);
}

static bool check_split(checker *c, const tn_split *split, const GArray *claims,
                        tfdsname_error **error)
{
    g_autoptr(GArray) wanted = tn_wanted_of(c->files, split, &c->next_range);
    if ((c->job->scope.is_part && !wanted->len) || find_other_total(c, split, claims) ||
        find_numbering(c, split, claims) || find_stale_alternative(c, split, claims))
        return true;
    if (split->absent)
        tn_job_find(c->job,
                    tn_finding_new(TN_ERROR, "missing", split->absent,
                                   "%s of the split '%s' are missing; fetch them",
                                   split->shards ? "some files" : "all files", split->name));
    const tn_container *container = tn_container_named(tn_split_format(c->dataset, split));
    tn_group *group = tn_group_new(c->job);
    group->has_logged_columns = c->dataset->partitions != NULL;
    /* Nothing says that a loose file of records holds any. */
    group->is_declared = !c->dataset->layout->is_inferred || !container ||
                         !container->has_examples || container->emptiness == TN_EMPTY_IS_DAMAGE;
    group->missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    uint64_t examples = 0;
    if (!tn_add_wanted(c->job, group,
                       &(tn_claimed){c->dataset, split, c->inventory->entries, claims}, wanted,
                       &examples, error))
        return false;
    find_missing(c, group, split, tn_series_sum(wanted));
    if (!group->missing->len && examples == split->examples)
        expect_total_size(c, group, split, container);
    if (group->files->len == split->shards)
        expect_total_count(c, group, split);
    return true;
}

/* Keeps the search of the tree from taking the split's files for something else. */
static void take_claims(checker *c, const tn_split *split, const GArray *claims)
{
    for (guint i = 0; i < claims->len; i++) {
        const tn_claim *claim = &g_array_index(claims, tn_claim, i);
        if (!tn_is_declared(claim, split))
            continue;
        c->claimed[claim->entry] = split;
        if (!c->dataset->layout->owns_directory)
            continue;
        g_autofree char *path = tn_path_join(c->dataset->dir, entry_at(c, claim->entry)->name);
        g_hash_table_insert(c->job->search.covered, tn_path_parent(path),
                            GINT_TO_POINTER(TN_OWNED));
    }
}

static bool check_splits(checker *c, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = c->dataset;
    /* An index hides no manifest below it, but it alone says what a selection means. */
    bool covers = !dataset->layout->is_index || c->job->scope.is_part;
    for (guint i = 1; covers && i < c->inventory->dirs->len; i++)
        g_hash_table_insert(c->job->search.covered,
                            tn_path_join(dataset->dir, c->inventory->dirs->pdata[i]),
                            GINT_TO_POINTER(TN_SHARED));
    for (size_t i = 0; i < dataset->split_count * dataset->formats->len; i++) {
        const tn_split *split = &dataset->splits[i / dataset->formats->len];
        const char *format = dataset->formats->pdata[i % dataset->formats->len];
        g_autoptr(GArray) claims = tn_claim_files(c->inventory, dataset, split, format, error);
        if (!claims ||
            (tn_equal(format, dataset->file_format) && !check_split(c, split, claims, error)))
            return false;
        find_shared_files(c, split, claims);
        take_claims(c, split, claims);
    }
    return true;
}

static bool has_all_files(const checker *c, const tn_split *split)
{
    for (uint64_t i = 0; i < split->shards; i++) {
        const tn_entry *entry =
            tn_entries_find(c->inventory->entries, tn_shard_at(split, i).form.path);
        if (!entry || entry->kind == TN_DANGLING)
            return false;
    }
    return true;
}

static void survey_alternatives(checker *c)
{
    for (size_t i = 0; !c->has_whole_split && i < c->dataset->split_count; i++)
        c->has_whole_split = has_all_files(c, &c->dataset->splits[i]);
    for (guint i = 0; !c->has_weights && i < c->inventory->entries->len; i++) {
        const char *name = entry_at(c, i)->name;
        c->has_weights =
            tn_path_roles(name) & TN_WEIGHTS && (tn_format_name(name) || tn_names_total(name));
    }
}

static bool select_files(tn_job *job, const tfdsname_dataset *dataset, tn_files *files,
                         tfdsname_error **error)
{
    tfdsname_error **warnings = tn_job_warnings(job);
    g_auto(tn_selection) selection = {0};
    if (job->scope.plan)
        tn_select_rows(&selection, job->scope.plan);
    else if (!tn_selection_init(&selection, dataset, job->scope.expression, job->options,
                                TFDSNAME_BY_FILES, false, warnings, error))
        return false;
    return tn_files_init(files, &selection, warnings, error);
}

bool tn_add_dataset(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error)
{
    bool is_interrupted;
    if (!tn_store_preload(job->store, dataset->dir, error) ||
        !find_interrupted(job, dataset, &is_interrupted, error))
        return false;
    if (is_interrupted)
        return true;
    g_auto(tn_files) files = {0};
    g_auto(tn_inventory) inventory = {0};
    if (!select_files(job, dataset, &files, error) ||
        !tn_inventory_init(&inventory, job->store, dataset, error))
        return false;
    g_autofree const tn_split **claimed = g_new0(const tn_split *, inventory.entries->len);
    checker c = {job, dataset, &inventory, claimed, &files};
    job->search.has_index |= dataset->layout->has_configs;
    if (dataset->layout->has_alternatives)
        survey_alternatives(&c);
    if (!check_splits(&c, error))
        return false;
    tn_collect_other_facts(job, dataset);
    find_blocked(&c);
    if (!find_bad_others(&c, error))
        return false;
    if (!job->scope.is_part && !dataset->layout->is_inferred)
        find_strays(&c);
    tn_group_new(job)->is_declared = true; /* so that even one without splits counts as checked */
    job->report->tallies[TFDSNAME_TALLY_DATASETS]++;
    return true;
}
