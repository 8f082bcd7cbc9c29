/* A dataset's files, held to its metadata. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/number.h"
#include "base/path.h"
#include "check/job.h"
#include "layout/index.h"
#include "layout/interrupted.h"
#include "layout/inventory.h"
#include "layout/loose.h"
#include "layout/tfds.h"
#include "plan/files.h"
#include "plan/plan.h"

typedef struct {
    tn_job *job;
    const tfdsname_dataset *dataset;
    const GArray *inventory;
    const tn_split **claimed; /* the split of each of the inventory, or NULL */
    bool has_stale_index;     /* it names none of the weights that are there */
    const tn_files *files;
    guint next_range;     /* in files->sorted */
    bool has_whole_split; /* these two are set only for a layout with alternatives */
    bool has_weights;
} checker;

static char *pattern_from(const checker *c, const tn_split *split, uint64_t first)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(tn_series));
    tn_series_append(all, (tn_series){first, split->shards, 1, tn_shard_width(split->shards)});
    return tn_shards_pattern(c->dataset, split, all);
}

/* The shards of a split that this check is about, in order. */
static GArray *wanted_of(checker *c, const tn_split *split)
{
    GArray *wanted = g_array_new(FALSE, FALSE, sizeof(tn_series));
    tn_share share = c->files->share;
    uint64_t share_end = share.count ? share.first + (share.count - 1) * share.stride + 1 : 0;
    for (; c->next_range < c->files->sorted->len; c->next_range++) {
        const tn_shard_range *range =
            &g_array_index(c->files->sorted, tn_shard_range, c->next_range);
        if (range->split != split)
            break;
        uint64_t place = MAX(range->place, share.first);
        place += (share.stride - (place - share.first) % share.stride) % share.stride;
        uint64_t end = MIN(range->place + range->count, share_end);
        if (place < end)
            tn_series_append(wanted, (tn_series){range->first + place - range->place,
                                                 (end - place - 1) / share.stride + 1, share.stride,
                                                 tn_shard_width(split->shards)});
    }
    return wanted;
}

/* Reports faults that explain all of a split's files at once. */
static bool find_mismatch(checker *c, const tn_split *split, const GArray *claims)
{
    const tn_claim *all = (const tn_claim *)(void *)claims->data;
    uint64_t from_one = 0;
    bool has_zero = false;
    bool has_own_total = false;
    for (guint i = 0; i < claims->len; i++) {
        bool own = all[i].shards == split->shards;
        has_own_total |= own;
        has_zero |= own && all[i].exact && !all[i].index;
        from_one += own && all[i].exact && all[i].index && all[i].index <= split->shards;
    }
    if (claims->len && !has_own_total) {
        tn_job_find(c->job, tn_finding_new(TN_ERROR, "metadata", c->dataset->manifest,
                                           "it gives '%s' %" PRIu64
                                           " shard%s, but the files carry the total %" PRIu64
                                           "; fetch the metadata and the files of one build",
                                           split->name, split->shards, tn_plural(split->shards),
                                           all[0].shards));
    } else if (split->shards && tn_counts_from_one(has_zero, from_one == split->shards)) {
        g_autofree char *pattern = pattern_from(c, split, 1);
        tn_job_find(
            c->job,
            tn_finding_new(
                TN_ERROR, "numbering", pattern,
                "the shards of '%s' are all there, but numbered from 1; rename them to count from 0",
                split->name));
    } else {
        return false;
    }
    for (guint i = 0; i < claims->len; i++) {
        if (!has_own_total || (all[i].shards == split->shards && all[i].index <= split->shards))
            c->claimed[all[i].entry] = split;
    }
    return true;
}

static tn_file *add_shard(const checker *c, tn_group *group, const tn_claim *claim)
{
    const tn_split *split = group->split;
    g_autofree char *path =
        tn_path_join(c->dataset->dir, g_array_index(c->inventory, tn_entry, claim->entry).name);
    tn_file *file = tn_group_add(c->job, group, path, claim->index);
    if (!file)
        return NULL;
    /* Old PyTorch weights are no zip files, and a compressed .json need not be lines. */
    const tn_container *container = tn_container_named(tn_split_format(c->dataset, split));
    bool is_certain = container && !tn_equal(container->name, "zip") && !file->format.candidate;
    if (!split->listed || (!file->format.container && is_certain))
        file->format.container = container;
    file->examples = tn_shard_length(split, claim->index);
    const tn_shard *shard =
        split->listed ? &(claim->is_unpacked ? split->unpacked : split->listed)[claim->index]
                      : NULL;
    file->bytes = shard ? shard->bytes : TFDSNAME_UNKNOWN;
    if (shard && file->size == tn_add(shard->bytes, shard->header))
        file->bytes = file->size;
    file->digest = shard ? shard->digest : NULL;
    return file;
}

/* Adds the wanted files that are there, and notes the rest, without counting through those. */
static bool add_shards(checker *c, tn_group *group, const tn_split *split, const GArray *wanted,
                       const GArray *claims, uint64_t *examples, tfdsname_error **error)
{
    guint next = 0;
    for (guint i = 0; i < wanted->len; i++) {
        tn_series rest = g_array_index(wanted, tn_series, i);
        for (uint64_t last = TFDSNAME_UNKNOWN; next < claims->len; next++) {
            const tn_claim *claim = &g_array_index(claims, tn_claim, next);
            if (claim->index == last && claim->is_unpacked)
                add_shard(c, group, claim);
            if (!tn_is_declared(claim, split) || claim->index < rest.first)
                continue;
            if (!rest.count || claim->index > tn_series_last(rest))
                break;
            if ((claim->index - rest.first) % rest.step || !add_shard(c, group, claim))
                continue;
            last = claim->index;
            *examples = tn_add(*examples, tn_shard_length(split, last));
            tn_series_skip_to(&rest, last, group->missing);
            if (!tn_job_progress(c->job, 0, TFDSNAME_UNKNOWN, error))
                return false;
        }
        tn_series_append(group->missing, rest);
    }
    return true;
}

static bool has_all_files(const checker *c, const tn_split *split)
{
    for (uint64_t i = 0; i < split->shards; i++) {
        const tn_entry *entry = tn_entries_find(c->inventory, split->listed[i].path);
        if (!entry || entry->kind == TN_DANGLING)
            return false;
    }
    return true;
}

static bool has_whole_split(const checker *c)
{
    for (size_t i = 0; i < c->dataset->split_count; i++) {
        if (has_all_files(c, &c->dataset->splits[i]))
            return true;
    }
    return false;
}

static bool has_weights(const checker *c)
{
    for (guint i = 0; i < c->inventory->len; i++) {
        const char *name = g_array_index(c->inventory, tn_entry, i).name;
        if (tn_path_roles(name) & TN_WEIGHTS && (tn_format_name(name) || tn_names_total(name)))
            return true;
    }
    return false;
}

/* A model that is saved again in other shards, or fetched in one format, keeps its old index. */
static bool find_stale_index(checker *c, const tn_split *split)
{
    if (!c->has_whole_split && !c->has_weights)
        return false;
    c->has_stale_index = true;
    tn_job_find(
        c->job,
        tn_finding_new(
            c->has_whole_split && !c->job->narrowed ? TN_WARNING : TN_ERROR, "metadata",
            split->manifest,
            "it names none of the weights beside it, but files such as %s; fetch those, or the index of these",
            split->listed[0].path));
    return true;
}

/* TFDS records the bytes of a whole split's examples, and not those of each file. */
static bool has_total_size(const tn_split *split)
{
    return !split->listed && split->starts && split->shards && split->bytes != TFDSNAME_UNKNOWN;
}

static bool check_split(checker *c, const tn_split *split, const GArray *claims,
                        tfdsname_error **error)
{
    g_autoptr(GArray) wanted = wanted_of(c, split);
    const tn_container *container = tn_container_named(c->dataset->file_format);
    uint64_t examples = 0;
    if ((c->job->narrowed && !wanted->len) || find_mismatch(c, split, claims) ||
        (!claims->len && find_stale_index(c, split)))
        return true;
    tn_group *group = tn_group_new(c->job);
    group->split = split;
    /* Nothing says that a loose file of records holds any. */
    group->is_declared = c->dataset->layout != &tn_loose || !container ||
                         !container->has_examples || container->emptiness == TN_EMPTY_IS_DAMAGE;
    group->missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
    if (!add_shards(c, group, split, wanted, claims, &examples, error))
        return false;
    if (group->missing->len) {
        g_autofree char *pattern = tn_shards_pattern(c->dataset, split, group->missing);
        g_autofree char *what =
            g_strdup_printf("%sshards of '%s'",
                            tn_series_sum(wanted) < split->shards ? "selected " : "", split->name);
        g_autoptr(GArray) numbers = tn_shards_numbers(c->dataset, split, group->missing);
        tn_group_find_missing(group, pattern, tn_series_sum(wanted), what, numbers);
    } else if (container && container->framing && has_total_size(split) &&
               examples == split->examples) {
        group->bytes = split->bytes;
        group->framing = tn_multiply(examples, container->framing);
        group->pattern = pattern_from(c, split, 0);
    }
    return true;
}

/* Marks the split's files as accounted for, and reports if another split has them too. */
static void take_claims(checker *c, const tn_split *split, const GArray *claims)
{
    bool reported = false;
    for (guint i = 0; i < claims->len; i++) {
        const tn_claim *claim = &g_array_index(claims, tn_claim, i);
        if (!tn_is_declared(claim, split))
            continue;
        g_autofree char *path =
            tn_path_join(c->dataset->dir, g_array_index(c->inventory, tn_entry, claim->entry).name);
        const tn_split *other = c->claimed[claim->entry];
        if (other && other != split && !split->listed && !reported) {
            tn_job_find(
                c->job,
                tn_finding_new(
                    TN_ERROR, "metadata", c->dataset->manifest,
                    "the splits '%s' and '%s' both name %s; build the dataset again, with {SPLIT} in its template",
                    other->name, split->name, path));
            reported = true;
        }
        c->claimed[claim->entry] = split;
        if (!split->listed)
            g_hash_table_insert(c->job->covered, tn_path_parent(path), "all");
    }
}

/* What the layout's own library reads beside the shards. */
static bool check_other_files(const checker *c, tfdsname_error **error)
{
    const tfdsname_dataset *dataset = c->dataset;
    const tn_layout *layout = dataset->layout;
    if (dataset->blocked)
        tn_job_find(
            c->job,
            tn_finding_new(TN_WARNING, "metadata", dataset->manifest,
                           "TFDS refuses this dataset, which is blocked: %s; use another version",
                           dataset->blocked));
    for (guint i = 0; i < c->inventory->len; i++) {
        const tn_entry *entry = &g_array_index(c->inventory, tn_entry, i);
        if (dataset->dirs || c->claimed[i] || strchr(entry->name, '/') || *entry->name == '.')
            continue;
        g_autofree char *path = tn_path_join(dataset->dir, entry->name);
        g_autoptr(tfdsname_error) cause = NULL;
        if (entry->kind == TN_DANGLING)
            tn_group_add_listed(c->job, tn_group_new(c->job), path, 0,
                                layout->is_vital && layout->is_vital(entry->name));
        else if (layout->verify_other && !layout->verify_other(c->job->store, path, &cause) &&
                 !tn_find_bad_metadata(c->job, path, &cause, error))
            return false;
    }
    return true;
}

/* Beside listed shards, the files that are no strays are left to be judged as loose ones. */
static void find_strays(const checker *c, const tn_inventory *inventory)
{
    const tfdsname_dataset *dataset = c->dataset;
    g_autofree tn_role *roles = g_new(tn_role, c->inventory->len);
    for (guint i = 0; i < c->inventory->len; i++)
        roles[i] = c->claimed[i] ? TN_SHARD : TN_OTHER_FILE;
    if (!c->has_stale_index)
        tn_find_strays(inventory, dataset, roles);
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < c->inventory->len; i++) {
        g_autofree char *path =
            tn_path_join(dataset->dir, g_array_index(c->inventory, tn_entry, i).name);
        if (roles[i] == TN_STRAY)
            tfdsname_sets_add(sets, path, strlen(path), NULL);
        if (roles[i] != TN_OTHER_FILE && dataset->dirs)
            g_hash_table_add(c->job->accounted, g_steal_pointer(&path));
    }
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, i, 0);
        tn_job_find(
            c->job,
            tn_finding_new(
                TN_WARNING, "stray", pattern,
                "the metadata declares no such shard; a wildcard might read it, so move it away%s",
                dataset->layout == &tn_index_layout ? ", or index it too, if that matters" : ""));
    }
}

bool tn_add_dataset(tn_job *job, const tfdsname_dataset *dataset, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    if (!tn_store_preload(job->store, dataset->dir, &cause) ||
        !tn_require_no_rename(job->store, dataset->dir, &cause)) {
        if (tfdsname_error_code(cause) != TFDSNAME_ERROR_INTERRUPTED)
            return tn_pass(error, &cause);
        tn_job_find(job, tn_finding_new(TN_ERROR, "interrupted", dataset->dir, "%s; %s",
                                        tfdsname_error_message(cause), tfdsname_error_hint(cause)));
        return true;
    }
    tfdsname_error **warnings = tn_job_warnings(job);
    g_auto(tn_selection) selection = {0};
    if (job->plan)
        tn_select_rows(&selection, job->plan);
    else if (!tn_selection_init(&selection, dataset, job->expression, job->options,
                                TFDSNAME_BY_FILES, false, warnings, error))
        return false;
    g_auto(tn_files) files = {0};
    if (!tn_files_init(&files, &selection, warnings, error))
        return false;
    g_auto(tn_inventory) inventory = {0};
    if (!tn_inventory_init(&inventory, job->store, dataset, error))
        return false;
    g_autofree const tn_split **claimed = g_new0(const tn_split *, inventory.entries->len);
    checker c = {job, dataset, inventory.entries, claimed, false, &files};
    c.has_whole_split = dataset->layout->has_alternatives && has_whole_split(&c);
    c.has_weights = dataset->layout->has_alternatives && has_weights(&c);
    if (dataset->dirs)
        g_ptr_array_add(job->datasets, tn_dataset_ref(dataset));
    for (guint i = 1; dataset->dirs && i < dataset->dirs->len; i++)
        g_hash_table_insert(job->covered, tn_path_join(dataset->dir, dataset->dirs->pdata[i]),
                            NULL);
    for (size_t i = 0; i < dataset->split_count * dataset->formats->len; i++) {
        const tn_split *split = &dataset->splits[i / dataset->formats->len];
        const char *format = dataset->formats->pdata[i % dataset->formats->len];
        g_autoptr(GArray) claims = tn_claim_files(&inventory, dataset, split, format, error);
        if (!claims ||
            (tn_equal(format, dataset->file_format) && !check_split(&c, split, claims, error)))
            return false;
        take_claims(&c, split, claims);
    }
    if (!check_other_files(&c, error))
        return false;
    if (!job->narrowed && dataset->layout != &tn_loose)
        find_strays(&c, &inventory);
    tn_group_new(job)->is_declared = true; /* so that even one without splits counts as checked */
    job->report->tallies[TFDSNAME_TALLY_DATASETS]++;
    return true;
}
