/* The files that patterns name, as splits. */
#include "base/conditions.h"
#include "base/error.h"
#include "base/path.h"
#include "dataset/partitions.h"
#include "filenames/split_name.h"
#include "layout/commits.h"
#include "layout/loose.h"
#include "layout/named_files.h"
#include "pattern/escape.h"
#include "pattern/expand.h"

/* Of a set's gaps, this many names are tried against the wildcards. */
enum { MOST_TRIED = 10000 };

/* A wildcard names only what is there, so a shard that it would have matched may be missing. */
static bool require_whole_sets(tfdsname_sets *matches, const GPtrArray *wildcards,
                               const GPtrArray *where, tfdsname_error **error)
{
    unsigned tried = 0;
    for (size_t i = 0, count = tfdsname_sets_finish(matches); i < count; i++) {
        const tn_set *set = tn_sets_at(matches, i);
        g_autoptr(GArray) missing = tn_set_missing(set);
        for (guint k = 0; set->total != TFDSNAME_UNKNOWN && k < missing->len; k++) {
            tn_series gap = g_array_index(missing, tn_series, k);
            for (uint64_t n = 0; n < gap.count && (!n || tried < MOST_TRIED); n++) {
                char path[TFDSNAME_TEXT_MAX + 1];
                tn_set_path(set, (tn_index){gap.first + n, gap.width}, 0, path);
                for (guint w = 0; w < wildcards->len; w++, tried++) {
                    if (tn_wildcard_fits_path(wildcards->pdata[w], path) &&
                        !tn_conditions_exclude(where, path))
                        return tn_fail_missing(set, missing, error);
                }
            }
        }
    }
    return true;
}

/* Where the directories end that all of a wildcard's matches share. */
static size_t literal_length(const char *wildcard)
{
    g_autoptr(GString) start = g_string_new(NULL);
    tn_literal_start(wildcard, start);
    return (size_t)(tn_path_name(start->str) - start->str);
}

/* What one wildcard takes into the split train is all held out, or none of it is. */
static bool require_no_leak(const GPtrArray *matches, const GPtrArray *wildcards,
                            tfdsname_error **error)
{
    bool has_held_out = false;
    for (guint i = 0; !has_held_out && i < matches->len; i++)
        has_held_out = tn_is_held_out(matches->pdata[i]);
    for (guint w = 0; has_held_out && w < wildcards->len; w++) {
        const char *of_kind[2] = {0};
        size_t shared = literal_length(wildcards->pdata[w]);
        for (guint i = 0; i < matches->len; i++) {
            const char *path = matches->pdata[i];
            if (tn_wildcard_fits_path(wildcards->pdata[w], path) && tn_is_shard_name(path))
                of_kind[tn_is_held_out(path + MIN(shared, strlen(path)))] = path;
            if (of_kind[false] && of_kind[true])
                return tn_fail_held_out(of_kind[true], of_kind[false], "train", error);
        }
    }
    return true;
}

/* Adds the clean paths of the files that a pattern names for a split. */
static tn_outcome add_files(tn_loading *loading, const char *split, const char *text,
                            GPtrArray *files, tfdsname_error **error)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, error);
    const GPtrArray *where = tn_options(loading->options)->where;
    g_auto(tn_finder) finder = {loading->store, .with_dangling = true, .where = where};
    g_autoptr(GPtrArray) matched = tn_texts_new();
    g_autoptr(GPtrArray) unmatched = tn_texts_new();
    g_autoptr(tfdsname_paths) paths =
        pattern
            ? tn_pattern_expand(pattern, NULL, &finder, &(tn_wildcards){matched, unmatched}, error)
            : NULL;
    if (!paths || (unmatched->len && !tn_fail_no_match(unmatched->pdata[0], error)))
        return error && tfdsname_error_code(*error) == TFDSNAME_ERROR_IO ? TN_BROKEN : TN_FOREIGN;
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    g_autoptr(GPtrArray) matches = tn_texts_new();
    for (tn_run run; tn_paths_next_run(paths, &run);) {
        for (;; tn_run_advance(&run, 1)) {
            if (tn_conditions_exclude(where, run.path)) {
                if (run.count == 1)
                    break;
                continue;
            }
            g_autofree char *path = tn_path_clean(run.path);
            tn_entry entry;
            if (!tn_store_stat_link(loading->store, path, &entry, error))
                return TN_BROKEN;
            if (entry.kind != TN_FILE) {
                tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is %s", path,
                        entry.kind == TN_ABSENT     ? "missing"
                        : entry.kind == TN_DANGLING ? "missing: it is a symlink that leads nowhere"
                                                    : "not a file");
                tn_hint(error, "{check} says what else is wrong with the pattern's files");
                return TN_FOREIGN;
            }
            if (run.is_match) {
                tfdsname_sets_add(sets, run.path, run.length, NULL);
                g_ptr_array_add(matches, g_strdup(run.path));
            }
            g_ptr_array_add(files, g_steal_pointer(&path));
            if (run.count == 1)
                break;
        }
    }
    if (where && !files->len)
        return tn_fail_none_selected(text, where, NULL, error), TN_BROKEN;
    if (matched->len && (!tn_require_no_table(loading->store, "", files, true, error) ||
                         !tn_require_live_parts(loading->store, files, error)))
        return TN_BROKEN;
    return require_whole_sets(sets, matched, where, error) &&
                   (!tn_equal(split, "train") || require_no_leak(matches, matched, error))
               ? TN_LOADED
               : TN_BROKEN;
}

/* Leaves the shards in `files`. `format` is that of the earlier splits, or NULL. */
static bool settle_format(const tn_loading *loading, GPtrArray *files, const char **format,
                          tfdsname_error **error)
{
    const char *own;
    if (!tn_pick_shards(loading, "", files, true, &own, error))
        return false;
    if (!own)
        return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "none of the files is stored as '%s'",
                       loading->file_format);
    if (*format && !tn_equal(own, *format)) {
        tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                "the files have two formats: %s is %s, and others are %s", (char *)files->pdata[0],
                own, *format);
        return tn_hint(error, "narrow the pattern, or choose one with {file_format}");
    }
    *format = own;
    return true;
}

/* A selection may leave the files of one partition only. Their rows keep its column, so the dataset
 * starts above the partitions that the pattern does not spell out. */
static void leave_matched_partitions(char **dir, const char *text)
{
    for (char *at = *dir, *end; (end = strchr(at, '=')); at = end + 1) {
        const char *slash = memrchr(*dir, '/', (size_t)(end - *dir));
        const char *name = slash ? slash + 1 : *dir;
        g_autofree char *partition = g_strdup_printf("%.*s/", (int)strcspn(name, "/"), name);
        if (strstr(text, partition))
            continue;
        char *above = slash ? g_strndup(*dir, MAX((size_t)(slash - *dir), 1)) : g_strdup(".");
        g_free(*dir);
        *dir = above;
        return;
    }
}

tn_outcome tn_load_pattern(tn_loading *loading, const char *text, tfdsname_error **error)
{
    g_autoptr(GPtrArray) files = tn_texts_new();
    const char *format = NULL;
    tn_outcome outcome = add_files(loading, "train", text, files, error);
    if (outcome != TN_LOADED)
        return outcome;
    if (!settle_format(loading, files, &format, error))
        return TN_BROKEN;
    g_autofree char *dir = tn_common_dir(files);
    if (tn_options(loading->options)->where)
        leave_matched_partitions(&dir, text);
    loading->dir = dir;
    tn_loading_reset(loading, &tn_loose);
    loading->dir = loading->dataset->dir;
    if (!tn_list_files(loading, "train", files, NULL, error))
        return TN_BROKEN;
    return tn_list_done(loading, format, error);
}

static bool add_named(tn_loading *loading, const char *name, const char *text, const char **format,
                      tfdsname_error **error)
{
    if (!tn_require_split_name(name, error))
        return false;
    g_autoptr(GPtrArray) files = tn_texts_new();
    g_autofree char *start = tn_path_join(loading->dir, "");
    g_auto(GStrv) items = g_strsplit(text, "::", -1);
    g_autoptr(GString) whole = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        if (**item == '/' || tn_scheme_length(*item))
            return tn_fail(error, TFDSNAME_ERROR_SYNTAX, "the pattern '%s' must be relative to %s",
                           text, loading->dir);
        g_string_append(whole, item > items ? "::" : "");
        tn_escape_pattern(whole, start, strlen(start), 0);
        g_string_append(whole, *item);
    }
    if (add_files(loading, name, whole->str, files, error) != TN_LOADED ||
        !settle_format(loading, files, format, error) ||
        !tn_list_files(loading, name, files, "", error))
        return false;
    tn_last_split(loading)->pattern = tn_keep_text(loading, text);
    return true;
}

tn_outcome tn_load_named_patterns(tn_loading *loading, const GPtrArray *pairs,
                                  tfdsname_error **error)
{
    tn_loading_reset(loading, &tn_loose);
    const char *format = NULL;
    for (guint i = 0; i < pairs->len; i += 2) {
        if (!add_named(loading, pairs->pdata[i], pairs->pdata[i + 1], &format, error))
            return TN_BROKEN;
    }
    return tn_heed_removals(loading, error) ? tn_list_done(loading, format, error) : TN_BROKEN;
}
