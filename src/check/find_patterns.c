/* A pattern's paths, which must all be there. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "check/find.h"
#include "layout/layout.h"
#include "pattern/escape.h"
#include "pattern/expand.h"
#include "pattern/wildcard.h"
#include "shard/numbering.h"

/* A longer run is compared with a listing, so that time follows the files and not the claim. */
enum { MOST_LOOKED_UP = 64 };

/* The paths that differ in one number. */
typedef struct {
    tn_group *group;
    char *prefix;
    char *suffix;
    uint64_t count;
    bool numbered;
    GPtrArray *dirs; /* those of the paths that are directories */
} stem;

typedef struct {
    tn_job *job;
    tn_finder finder;
    GHashTable *by_key;
    GPtrArray *stems;
    GPtrArray *matches; /* the paths that wildcards found */
    bool has_shards;    /* some regular file has a shard's name */
} checker;

static void checker_clear(checker *c)
{
    tn_finder_clear(&c->finder);
    g_hash_table_unref(c->by_key);
    g_ptr_array_unref(c->stems);
    g_ptr_array_unref(c->matches);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(checker, checker_clear)

static void stem_free(void *data)
{
    g_free(((stem *)data)->prefix);
    g_free(((stem *)data)->suffix);
    g_ptr_array_unref(((stem *)data)->dirs);
    g_free(data);
}

/* A lone path has no number that the pattern counts through, so its name has to tell. */
static void choose_number(tn_run *run)
{
    tn_numbering at;
    if (run->count > 1)
        return;
    if (tn_find_marked_index(run->path, run->length, &at)) {
        run->digits_start = at.index;
        run->digits_end = at.index_end;
    } else if (run->digits_end == run->digits_start || !tn_is_digit(run->path[run->digits_start])) {
        run->digits_start = run->digits_end = at.name;
        while (tn_next_digits(run->path, tn_extension_start(run->path, at.name, run->length),
                              &run->digits_start, &run->digits_end))
            continue;
    }
}

static stem *stem_for(checker *c, const tn_run *run)
{
    bool numbered = run->digits_end > run->digits_start;
    g_autofree char *key =
        g_strdup_printf("%d%zu:%.*s%s", numbered, run->digits_start, (int)run->digits_start,
                        run->path, run->path + run->digits_end);
    stem *found = g_hash_table_lookup(c->by_key, key);
    if (!found) {
        found = g_new(stem, 1);
        *found = (stem){tn_group_new(c->job),
                        g_strndup(run->path, run->digits_start),
                        g_strdup(run->path + run->digits_end),
                        0,
                        numbered,
                        tn_texts_new()};
        found->group->missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
        g_hash_table_insert(c->by_key, g_steal_pointer(&key), found);
        g_ptr_array_add(c->stems, found);
    }
    return found;
}

/* The places in a run whose paths may exist, going by the listing above its number. */
static GArray *places_to_try(checker *c, const tn_run *run, tn_series all, tfdsname_error **error)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *prefix = g_strndup(run->path, run->digits_start);
    const char *start = tn_path_name(prefix);
    g_autofree char *above = g_strndup(prefix, (size_t)(start - prefix));
    g_autofree char *dir = tn_path_clean(above);
    bool remote = tn_scheme_length(run->path);
    if (remote && strchr(run->path + run->digits_end, '/') &&
        !tn_store_preload(c->job->store, dir, error))
        return NULL;
    bool is_short = !remote && run->count <= MOST_LOOKED_UP;
    const GArray *entries = is_short ? NULL : tn_finder_list(&c->finder, dir, error);
    if (!is_short && !entries)
        return NULL;
    guint first = is_short ? 0 : tn_entries_from(entries, start);
    guint end = is_short ? 0 : tn_entries_past(entries, start);
    if (run->count <= MAX(end - first, MOST_LOOKED_UP)) {
        for (uint64_t i = 0; i < run->count; i++)
            g_array_append_val(places, i);
        return g_steal_pointer(&places);
    }
    for (guint i = first; i < end; i++) {
        const char *digits = g_array_index(entries, tn_entry, i).name + strlen(start);
        uint64_t value = tn_skip_digits(digits) - digits >= all.width
                             ? tn_number(digits, digits + all.width)
                             : UINT64_MAX;
        uint64_t place = (value - all.first) / all.step;
        if (value >= all.first && place < all.count &&
            (!places->len || place > g_array_index(places, uint64_t, places->len - 1)))
            g_array_append_val(places, place);
    }
    return g_steal_pointer(&places);
}

/* Gives false if nothing is there. */
static bool add_path(checker *c, stem *to, const char *path, uint64_t index)
{
    tn_file *file = tn_group_add(c->job, to->group, path, index, TN_INCIDENTAL);
    if (!file)
        return false;
    if (file->kind == TN_DIR) {
        g_ptr_array_add(to->dirs, g_strdup(file->path));
    } else if (tn_is_manifest(file->path)) {
        g_ptr_array_add(to->dirs, tn_path_parent(file->path));
    } else {
        file->role = TN_NAMED;
        c->has_shards = c->has_shards || tn_is_shard_name(path);
        return true;
    }
    g_ptr_array_set_size(to->group->files, (int)to->group->files->len - 1);
    g_array_set_size(to->group->indexes, to->group->files->len);
    return true;
}

/* A directory is searched, unless it stands where a file was meant. Spark's x.parquet is one. */
static void add_dirs(checker *c, const stem *of)
{
    bool among_files = of->numbered && of->group->files->len;
    for (guint i = 0; i < of->dirs->len; i++) {
        const char *dir = of->dirs->pdata[i];
        bool like_shard = tn_is_shard_name(dir);
        guint first = c->job->groups->len;
        if (!among_files && !(like_shard && c->has_shards))
            tn_add_named_dir(c->job, dir);
        if (tn_job_found_any(c->job, first, c->job->groups->len))
            continue;
        if (among_files || like_shard)
            tn_group_add(c->job, tn_group_new(c->job), dir, 0, TN_NAMED);
        else
            tn_job_expect(c->job, dir, first);
    }
}

static bool add_run(checker *c, stem *to, tn_run *run, tfdsname_error **error)
{
    tn_series rest = {tn_number(run->path + run->digits_start, run->path + run->digits_end),
                      run->count, run->step, (int)(run->digits_end - run->digits_start)};
    if (tn_is_opaque(run->path))
        return tn_fail(error, TFDSNAME_ERROR_IO,
                       "can't check %s: it is fetched or run by its reader", run->path);
    g_autoptr(GArray) places = places_to_try(c, run, rest, error);
    if (!places)
        return false;
    to->count += run->count;
    const tn_series all = rest;
    for (guint i = 0; i < places->len; i++) {
        uint64_t place = g_array_index(places, uint64_t, i);
        tn_run_advance(run, place - (all.count - run->count));
        uint64_t index = all.first + place * all.step;
        if (add_path(c, to, run->path, index))
            tn_series_skip_to(&rest, index, to->group->missing);
    }
    tn_series_append(to->group->missing, rest);
    return tn_job_progress(c->job, 0, TFDSNAME_UNKNOWN, error);
}

static void find_missing(tn_job *job, const stem *of)
{
    if (!of->group->missing->len)
        return;
    if (of->numbered) {
        g_autofree char *pattern =
            tn_series_pattern(of->prefix, strlen(of->prefix), of->group->missing, of->suffix);
        tn_group_find_missing(job, of->group, pattern, of->count, "files", of->group->missing);
        return;
    }
    g_autofree char *path = g_strconcat(of->prefix, of->suffix, NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    tn_group_find_absent(
        job, of->group,
        tn_fetching(TN_FETCH_PATTERN, tn_finding_new(TN_ERROR, "missing", pattern->str,
                                                     "this file is missing; fetch it")));
}

/* A share of what a wildcard found says nothing of the set, so all matches are noted. */
static bool note_matches(checker *c, const tfdsname_pattern *pattern, tfdsname_sets *matches,
                         tfdsname_error **error)
{
    g_autoptr(GPtrArray) words = tn_texts_new();
    g_autoptr(tfdsname_paths) all =
        tn_pattern_expand(pattern, NULL, &c->finder, &(tn_wildcards){words, words}, error);
    for (tn_run run; all && tn_paths_next_run(all, &run);) {
        if (run.is_match)
            tfdsname_sets_add(matches, run.path, run.length, NULL);
    }
    return all != NULL;
}

/* A directory or a manifest among the matches is searched. */
static void add_matches(tn_job *job, const GPtrArray *paths, const GPtrArray *wildcards)
{
    if (!paths->len)
        return;
    g_autoptr(GHashTable) datasets = tn_text_set_new();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *dir = tn_path_parent(paths->pdata[i]);
        if (tn_is_manifest(paths->pdata[i]) && g_hash_table_add(datasets, g_strdup(dir)))
            tn_add_named_dir(job, dir);
    }
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *dir = tn_path_parent(path);
        if (g_hash_table_contains(datasets, dir))
            continue;
        tn_entry entry;
        tfdsname_error *cause = NULL;
        if (!tn_store_stat(job->store, path, &entry, &cause))
            tn_job_find(job, tn_finding_unreadable(path, cause));
        else if (entry.kind == TN_DIR)
            tn_add_named_dir(job, path);
        else
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    tfdsname_sets_finish(sets);
    tn_add_matched_sets(job, sets, wildcards);
}

bool tn_add_pattern(tn_job *job, const char *text, tfdsname_sets *matches, tfdsname_error **error)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, error);
    if (!pattern)
        return false;
    g_auto(checker) c = {job,
                         {job->store, .with_dangling = !job->scope.is_part},
                         tn_text_set_new(),
                         g_ptr_array_new_with_free_func(stem_free),
                         tn_texts_new()};
    if (job->scope.is_part && tn_pattern_reads_files(pattern) &&
        !note_matches(&c, pattern, matches, error))
        return false;
    g_autoptr(GPtrArray) matched = tn_texts_new();
    g_autoptr(GPtrArray) unmatched = tn_texts_new();
    g_autoptr(tfdsname_paths) paths = tn_pattern_expand(pattern, job->options, &c.finder,
                                                        &(tn_wildcards){matched, unmatched}, error);
    if (!paths)
        return false;
    if (pattern->count == 1 && unmatched->len == 1 && !job->scope.is_part)
        return tn_fail_no_match(unmatched->pdata[0], error);
    for (const tfdsname_error *noted = tfdsname_paths_warnings(paths); noted;
         noted = tfdsname_error_next(noted))
        tn_warn(tn_job_warnings(job), tfdsname_error_code(noted), "%p", tn_message_of(noted));
    for (guint i = 0; i < unmatched->len; i++)
        tn_job_find(job, tn_finding_new(TN_ERROR, "missing", unmatched->pdata[i],
                                        "no file fits this wildcard; fetch it"));
    if (!tfdsname_paths_count(paths))
        tn_group_new(job)->is_declared = true; /* an empty share is whole */

    for (tn_run run; tn_paths_next_run(paths, &run);) {
        if (run.is_match && !job->scope.is_part) {
            g_ptr_array_add(c.matches, tn_path_clean(run.path));
            continue;
        }
        choose_number(&run);
        if (!add_run(&c, stem_for(&c, &run), &run, error))
            return false;
        if (c.stems->len > TN_MAX_SETS_CHECKED)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the pattern is over the limit of %d sets to check",
                           TN_MAX_SETS_CHECKED);
    }
    for (guint i = 0; i < c.stems->len; i++) {
        find_missing(job, c.stems->pdata[i]);
        add_dirs(&c, c.stems->pdata[i]);
    }
    add_matches(job, c.matches, matched);
    return true;
}
