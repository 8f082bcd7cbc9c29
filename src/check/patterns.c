/* A pattern's paths, which must all be there. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "check/job.h"
#include "shard/escape.h"
#include "shard/expand.h"
#include "shard/numbering.h"
#include "shard/wildcard.h"

/* A longer run is compared with a listing, so that time follows the files and not the claim. */
enum { MOST_LOOKED_UP = 64 };

/* The paths that differ in one number. */
typedef struct {
    tn_group *group;
    char *prefix;
    char *suffix;
    uint64_t count;
    bool numbered;
} stem;

static void stem_free(void *data)
{
    g_free(((stem *)data)->prefix);
    g_free(((stem *)data)->suffix);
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

static stem *stem_for(tn_job *job, const tn_run *run, GHashTable *by_key, GPtrArray *stems)
{
    bool numbered = run->digits_end > run->digits_start;
    g_autofree char *key =
        g_strdup_printf("%d%zu:%.*s%s", numbered, run->digits_start, (int)run->digits_start,
                        run->path, run->path + run->digits_end);
    stem *found = g_hash_table_lookup(by_key, key);
    if (!found) {
        found = g_new(stem, 1);
        *found = (stem){tn_group_new(job), g_strndup(run->path, run->digits_start),
                        g_strdup(run->path + run->digits_end), 0, numbered};
        found->group->missing = g_array_new(FALSE, FALSE, sizeof(tn_series));
        g_hash_table_insert(by_key, g_steal_pointer(&key), found);
        g_ptr_array_add(stems, found);
    }
    return found;
}

/* The places in a run whose paths may exist, going by the listing above its number. */
static GArray *places_to_try(tn_job *job, const tn_run *run, tn_series all, tfdsname_error **error)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *prefix = g_strndup(run->path, run->digits_start);
    const char *start = tn_path_name(prefix);
    g_autofree char *above = g_strndup(prefix, (size_t)(start - prefix));
    g_autofree char *dir = tn_path_clean(above);
    bool remote = tn_scheme_length(run->path);
    if (remote && strchr(run->path + run->digits_end, '/') &&
        !tn_store_preload(job->store, dir, error))
        return NULL;
    g_autoptr(GArray) entries = remote || run->count > MOST_LOOKED_UP
                                    ? tn_store_list(job->store, dir, error)
                                    : tn_entries_new();
    if (!entries)
        return NULL;
    for (uint64_t i = 0; run->count <= MOST_LOOKED_UP && i < run->count; i++)
        g_array_append_val(places, i);
    for (guint i = tn_entries_from(entries, start); run->count > MOST_LOOKED_UP && i < entries->len;
         i++) {
        const char *name = g_array_index(entries, tn_entry, i).name;
        if (!g_str_has_prefix(name, start))
            break;
        const char *digits = name + strlen(start);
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

/* A directory that a pattern names is searched. A worker that is dealt one gets all of it. */
static bool add_if_dir(tn_job *job, const char *path)
{
    g_autofree char *clean = tn_path_clean(path);
    if (tn_store_peek(job->store, clean) != TN_DIR)
        return false;
    const tn_job before = *job;
    tfdsname_options whole = *job->options;
    whole.worker_count = 0;
    job->options = &whole;
    job->narrowed = false;
    tfdsname_error *cause = NULL;
    tn_add_tree(job, clean, &cause);
    *tn_list_end(&job->report->warnings) = cause;
    job->options = before.options;
    job->narrowed = before.narrowed;
    return true;
}

static bool add_run(tn_job *job, stem *to, tn_run *run, tfdsname_error **error)
{
    tn_series rest = {tn_number(run->path + run->digits_start, run->path + run->digits_end),
                      run->count, run->step, (int)(run->digits_end - run->digits_start)};
    if (tn_is_opaque(run->path))
        return tn_fail(error, TFDSNAME_ERROR_IO,
                       "can't check %s: it is fetched or run by its reader", run->path);
    g_autoptr(GArray) places = places_to_try(job, run, rest, error);
    if (!places)
        return false;
    to->count += run->count;
    const tn_series all = rest;
    for (guint i = 0; i < places->len; i++) {
        uint64_t place = g_array_index(places, uint64_t, i);
        tn_run_advance(run, place - (all.count - run->count));
        uint64_t index = all.first + place * all.step;
        if (!add_if_dir(job, run->path) && !tn_group_add(job, to->group, run->path, index))
            continue;
        tn_series_append(
            to->group->missing,
            (tn_series){rest.first, (index - rest.first) / all.step, all.step, all.width});
        rest = (tn_series){index + all.step, all.count - place - 1, all.step, all.width};
    }
    tn_series_append(to->group->missing, rest);
    return tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error);
}

static void find_missing(const stem *of)
{
    if (!of->group->missing->len)
        return;
    if (of->numbered) {
        g_autofree char *pattern =
            tn_stem_pattern(of->prefix, strlen(of->prefix), of->group->missing, of->suffix);
        tn_group_find_missing(of->group, pattern, of->count, "files");
        return;
    }
    g_autofree char *path = g_strconcat(of->prefix, of->suffix, NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    tn_escape_pattern(pattern, path, strlen(path), 0);
    g_ptr_array_add(of->group->findings, tn_finding_new(TN_ERROR, "missing", pattern->str,
                                                        "this file is missing; fetch it"));
}

/* A lone wildcard only names what is there, so the names have to tell what is not. */
static void add_matches(tn_job *job, tfdsname_paths *paths, const char *text)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) datasets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *path; (path = tfdsname_paths_next(paths, NULL));) {
        char *clean = tn_path_clean(path);
        g_autofree char *dir = tn_path_parent(clean);
        g_ptr_array_add(files, clean);
        if (tn_equal(tn_path_name(clean), TN_INFO_NAME) && add_if_dir(job, dir))
            g_hash_table_add(datasets, g_steal_pointer(&dir));
    }
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        g_autofree char *dir = tn_path_parent(path);
        if (!g_hash_table_contains(datasets, dir) && !add_if_dir(job, path))
            tfdsname_sets_add(sets, path, strlen(path), NULL);
    }
    tfdsname_sets_finish(sets);
    tn_add_sets(job, sets, true, tn_path_name(text));
}

/* A share of what a wildcard found says nothing of the set, so the check will warn if that has
 * gaps. */
static void note_matches(tn_job *job, const tfdsname_pattern *pattern)
{
    g_autoptr(tfdsname_paths) all = tn_pattern_expand(pattern, NULL, job->store, NULL, NULL);
    size_t length;
    for (const char *path; all && (path = tfdsname_paths_next(all, &length));)
        tfdsname_sets_add(job->named_files, path, length, NULL);
}

bool tn_add_pattern(tn_job *job, const tfdsname_pattern *pattern, const char *text,
                    tfdsname_error **error)
{
    bool lone_wildcard =
        pattern->count == 1 && tn_pattern_reads_files(pattern) && !strstr(text, "@*");
    if (lone_wildcard && job->narrowed)
        note_matches(job, pattern);
    lone_wildcard &= !job->narrowed;
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(tfdsname_paths) paths = tn_pattern_expand(pattern, job->options, job->store,
                                                        lone_wildcard ? NULL : unmatched, error);
    if (!paths)
        return false;
    if (lone_wildcard) {
        add_matches(job, paths, text);
        return true;
    }
    for (const tfdsname_error *noted = tfdsname_paths_warnings(paths); noted;
         noted = tfdsname_error_next(noted))
        tn_warn(&job->report->warnings, tfdsname_error_code(noted), "%s",
                tfdsname_error_message(noted));
    for (guint i = 0; i < unmatched->len; i++)
        tn_job_find(job, tn_finding_new(TN_ERROR, "missing", unmatched->pdata[i],
                                        "no file fits this wildcard; fetch it"));
    if (!tfdsname_paths_count(paths))
        tn_group_new(job)->has_metadata = true; /* an empty share is whole */

    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func(stem_free);
    for (tn_run run; tn_paths_next_run(paths, &run);) {
        choose_number(&run);
        if (!add_run(job, stem_for(job, &run, by_key, stems), &run, error))
            return false;
        if (stems->len > TN_MAX_SETS_CHECKED)
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "the pattern is over the limit of %d sets to check",
                           TN_MAX_SETS_CHECKED);
    }
    for (guint i = 0; i < stems->len; i++)
        find_missing(stems->pdata[i]);
    return true;
}
