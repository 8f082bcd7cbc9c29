/* A Hugging Face repository, whose card gives each config's splits as patterns. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/limits.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/hub_card.h"
#include "layout/loose.h"
#include "pattern/glob.h"

#define CARD "README.md"

/* Of a split's gaps, this many names are tried against its patterns. */
enum { MOST_TRIED = 100000 };

/* What lasts from one config to the next. */
typedef struct {
    tn_card *card;
    tn_finder finder;
} repository;

/* The files of one split. */
typedef struct {
    GPtrArray *globs;
    GPtrArray *paths;
    guint present;
    const char *absent; /* the first of the paths that is not there, or NULL */
    char *pattern;      /* the first, from the dataset's directory */
    char *unnamed;      /* a pattern for absent shards whose names end in a hash; or NULL */
} matches;

static void repository_free(void *data)
{
    repository *repo = data;
    tn_card_free(repo->card);
    tn_finder_clear(&repo->finder);
    g_free(repo);
}

static void matches_clear(matches *m)
{
    g_clear_pointer(&m->globs, g_ptr_array_unref);
    g_clear_pointer(&m->paths, g_ptr_array_unref);
    g_free(m->pattern);
    g_free(m->unnamed);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matches, matches_clear)

/* Whether datasets has a reader for one of a name's extensions. Of media, these are the common. */
static bool is_read_by_datasets(const char *name)
{
    static const char known[] =
        ".csv.tsv.json.jsonl.ndjson.parquet.geoparquet.gpq.arrow.txt.conll.conllu.tar.xml.hdf5.h5"
        ".eval.lance.tsfile.zip.pdf.nii.glb.ply.stl.png.jpg.jpeg.jp2.gif.bmp.tif.tiff.webp.ppm.pgm"
        ".wav.mp3.flac.ogg.opus.aiff.au.mp4.mkv.avi.mov.mpeg.webm.";
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *closed = g_strconcat(lower, ".", NULL);
    for (const char *dot = strchr(closed, '.'), *next; (next = strchr(dot + 1, '.')); dot = next) {
        if (memmem(known, sizeof known, dot, (size_t)(next + 1 - dot)))
            return true;
    }
    return false;
}

/* Whether a wildcard takes a file. `is_lenient` adds the formats that only we know. */
static bool is_data(const tn_loading *loading, char *const *glob, const char *path, bool is_lenient)
{
    static const char *const ignored[] = {CARD, "config.json", "dataset_infos.json",
                                          "dummy_data.zip", NULL};
    const char *name = tn_path_name(path);
    if (g_strv_contains(ignored, name) || loading->is_manifest(name))
        return tn_equal(name, glob[g_strv_length((char **)glob) - 1]);
    return !(tn_path_roles(name) & (TN_TEMPORARY | TN_COMPANION)) &&
           (is_read_by_datasets(name) || (is_lenient && tn_format_of_path(name).is_data));
}

static char *path_of_pattern(const tn_card_config *config, const char *pattern,
                             tfdsname_error **error)
{
    const char *dir = config->data_dir ? config->data_dir : ".";
    if (!tn_limit_length(strnlen(dir, TN_MIB) + 1 + strnlen(pattern, TN_MIB), "pattern", error))
        return NULL;
    g_autofree char *joined = g_strconcat(dir, "/", pattern, NULL);
    g_autofree char *clean = tn_path_clean(joined);
    if (*pattern != '/' && !tn_scheme_length(pattern) && !tn_scheme_length(dir) &&
        tn_path_stays_inside(clean))
        return g_steal_pointer(&clean);
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "'%.200s' of the config '%s' points outside its directory",
            config->data_dir ? joined : pattern, config->name);
    return NULL;
}

static void add_path(matches *m, const char *path, bool is_present)
{
    char *copy = g_strdup(path);
    g_ptr_array_add(m->paths, copy);
    m->present += is_present;
    m->absent = m->absent || is_present ? m->absent : copy;
}

static bool add_pattern(tn_loading *loading, const char *pattern, bool is_lenient, matches *m,
                        tfdsname_error **error)
{
    char **glob = tn_glob_parse(pattern, error);
    if (!glob)
        return false;
    g_ptr_array_add(m->globs, glob);
    g_autoptr(GArray) found =
        tn_glob_find(&((repository *)loading->memo)->finder, loading->dir, glob, error);
    if (!found)
        return false;
    bool is_literal = !tn_glob_has_wildcard(glob);
    if (is_literal && !found->len)
        add_path(m, pattern, false);
    for (guint i = 0; i < found->len; i++) {
        const tn_entry *entry = &g_array_index(found, tn_entry, i);
        if (is_literal || is_data(loading, glob, entry->name, is_lenient))
            add_path(m, entry->name, entry->kind == TN_FILE);
    }
    return m->paths->len <= TN_MAX_LISTED ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the shards are over the limit of 4 million");
}

static bool find_split(tn_loading *loading, const tn_card_config *config,
                       const tn_card_split *split, matches *m, tfdsname_error **error)
{
    *m = (matches){g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev), tn_texts_new()};
    for (int is_lenient = 0; is_lenient < 2 && !m->paths->len; is_lenient++) {
        for (guint i = 0; i < split->patterns->len; i++) {
            g_autofree char *pattern = path_of_pattern(config, split->patterns->pdata[i], error);
            if (!pattern || !add_pattern(loading, pattern, is_lenient, m, error))
                return false;
            m->pattern = m->pattern ? m->pattern : g_steal_pointer(&pattern);
        }
    }
    return true;
}

static bool has_file(tn_loading *loading, const tn_card_config *config, bool *has,
                     tfdsname_error **error)
{
    *has = false;
    for (guint i = 0; !*has && i < config->splits->len; i++) {
        g_auto(matches) m = {0};
        if (!find_split(loading, config, &g_array_index(config->splits, tn_card_split, i), &m,
                        error))
            return false;
        *has = m.present;
    }
    return true;
}

static bool would_match(const matches *m, const char *path, unsigned *tried)
{
    for (guint i = 0; i < m->globs->len; i++, ++*tried) {
        if (tn_glob_has_wildcard(m->globs->pdata[i]) && tn_glob_fits(m->globs->pdata[i], path))
            return true;
    }
    return false;
}

/* A wildcard names only what is there, so a shard that it would have matched may be missing. */
static bool find_gaps(const tn_loading *loading, matches *m, tfdsname_error **error)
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
        g_autoptr(GArray) missing = tn_set_missing(set);
        for (guint k = 0; set->total != TFDSNAME_UNKNOWN && k < missing->len; k++) {
            tn_series gap = g_array_index(missing, tn_series, k);
            for (uint64_t n = 0; n < gap.count && (!n || tried < MOST_TRIED); n++) {
                char path[TFDSNAME_TEXT_MAX + 1];
                tn_set_path(set, (tn_index){gap.first + n * gap.step, gap.width}, 0, path);
                if (!g_str_has_prefix(path, start) || !would_match(m, path + strlen(start), &tried))
                    continue;
                if (!loading->is_for_check)
                    return tn_fail_missing(set, missing, error);
                if (!set->hashed) {
                    add_path(m, path + strlen(start), false);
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

static bool fail_two_formats(const tn_loading *loading, const char *path, const char *own,
                             const char *other, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "the card of %s names two formats: %s is %s, and others are %s", loading->dir, path,
            own, other);
    return tn_hint(error, "choose one, as in {file_format %s}", other);
}

/* The format that a split's files are taken in; or NULL if they are all of others. A check takes
 * the first of several, and judges the rest as loose files. */
static bool choose_format(const tn_loading *loading, const matches *m, const char **format,
                          bool *is_shown, tfdsname_error **error)
{
    const char *asked = loading->file_format;
    bool some_show = false;
    *format = NULL;
    for (guint i = 0; i < m->paths->len; i++) {
        const char *own = tn_format_name(m->paths->pdata[i]);
        some_show |= own != NULL;
        if (!own || (asked && !tn_equal(own, asked)))
            continue;
        if (*format && !tn_equal(own, *format) && !loading->is_for_check)
            return fail_two_formats(loading, m->paths->pdata[i], own, *format, error);
        *format = *format ? *format : own;
    }
    *is_shown = some_show;
    if (!some_show)
        *format = asked ? asked : TN_UNKNOWN_FORMAT;
    return true;
}

/* Sets `first_format`, unless an earlier split has. */
static bool add_files(tn_loading *loading, const char *name, uint64_t examples, const matches *m,
                      const char **first_format, tfdsname_error **error)
{
    const char *format;
    bool is_shown = false;
    if (!choose_format(loading, m, &format, &is_shown, error))
        return false;
    if (!format)
        return true;
    *first_format = *first_format ? *first_format : format;
    bool is_odd = !tn_equal(format, *first_format);
    if (is_odd && !loading->is_for_check)
        return fail_two_formats(loading, m->paths->pdata[0], format, *first_format, error);
    size_t first = tn_listed(loading);
    const char *left_out = NULL;
    for (guint i = 0; i < m->paths->len; i++) {
        const char *path = m->paths->pdata[i];
        if (is_shown && !tn_equal(tn_format_name(path), format))
            left_out = left_out ? left_out : path;
        else if (!tn_list_shard(loading, NULL, tn_shard_of(path), error))
            return false;
    }
    if (!tn_list_split(loading, name, is_odd ? format : NULL, first, tn_listed(loading) - first,
                       error))
        return false;
    if (left_out && !loading->file_format && !loading->is_for_check)
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_LEFT_OUT,
                "the split '%s' of %s has only its %s files, though the card names %s too", name,
                loading->dir, format, left_out);
    tn_last_split(loading)->absent = tn_keep_text(loading, m->unnamed);
    if (!left_out && !m->absent && !m->unnamed && examples != TFDSNAME_UNKNOWN) {
        tn_last_split(loading)->is_stated = TN_STATED_EXACTLY;
        tn_last_split(loading)->stated_examples = examples;
    }
    return true;
}

static bool add_split(tn_loading *loading, const tn_card_config *config, const tn_card_split *split,
                      const char *name, const char **format, tfdsname_error **error)
{
    g_auto(matches) m = {0};
    if (!find_split(loading, config, split, &m, error))
        return tn_blame_manifest(loading, error), false;
    if (!m.present && !loading->wants_all) {
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_LEFT_OUT,
                "%s lacks the split '%s' that its card names, as no file fits %s", loading->dir,
                name, m.pattern);
        return true;
    }
    if (!m.paths->len) {
        if (!tn_list_split(loading, name, NULL, tn_listed(loading), 0, error))
            return false;
        g_autofree char *pattern = tn_path_join(loading->dir, m.pattern);
        tn_last_split(loading)->absent = tn_keep_text(loading, pattern);
        return true;
    }
    if (m.absent && !loading->is_for_check) {
        g_autofree char *path = tn_path_join(loading->dir, m.absent);
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing", path);
        return tn_hint(error, "{check} says what else the card names that is not here");
    }
    return find_gaps(loading, &m, error) &&
           add_files(loading, name, split->examples, &m, format, error);
}

/* Among several configs, a split is called CONFIG/SPLIT. */
static tn_outcome load_configs(tn_loading *loading, const GPtrArray *chosen, tfdsname_error **error)
{
    const char *format = NULL;
    for (guint i = 0; i < chosen->len; i++) {
        const tn_card_config *config = chosen->pdata[i];
        if (chosen->len == 1)
            loading->dataset->parts[TFDSNAME_PART_CONFIG] = tn_keep_text(loading, config->name);
        for (guint k = 0; k < config->splits->len; k++) {
            const tn_card_split *split = &g_array_index(config->splits, tn_card_split, k);
            g_autofree char *full = g_strconcat(config->name, "/", split->name, NULL);
            if (!add_split(loading, config, split, chosen->len == 1 ? split->name : full, &format,
                           error))
                return TN_BROKEN;
        }
    }
    if (!format && loading->file_format) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the card of %s names no file stored as '%s'",
                loading->dir, loading->file_format);
        return TN_BROKEN;
    }
    tn_outcome outcome = tn_list_done(loading, format ? format : TN_UNKNOWN_FORMAT, error);
    /* Nothing selects among the splits of such a check, so their names need no warning. */
    if (loading->wants_all)
        g_clear_pointer(&loading->dataset->warnings, tfdsname_error_free);
    return outcome;
}

static bool hint_configs(const GPtrArray *configs, tfdsname_error **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < configs->len; i++)
        g_ptr_array_add(names, (char *)((tn_card_config *)configs->pdata[i])->name);
    g_autofree char *some = tn_join_some(names, 20);
    if (error)
        tn_reword(error, tfdsname_error_code(*error), "%p: %s", tn_message_of(*error), some);
    return tn_hint(error, "choose one with {config NAME}; {list DIR} {prints} them all");
}

static bool require_patterns(const tn_loading *loading, const tn_card_config *config,
                             tfdsname_error **error)
{
    if (config->splits->len)
        return true;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the config '%s' of %s has no data_files",
            config->name, loading->dir);
    return tn_hint(error,
                   "open its files by their directory or a pattern, or choose another config "
                   "with {config NAME}");
}

static bool choose_named(tn_loading *loading, const tn_card *card, GPtrArray *chosen,
                         tfdsname_error **error)
{
    tn_card_config *config = g_hash_table_lookup(card->by_name, loading->config);
    bool has;
    if (!config) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no config '%s', only these", loading->dir,
                loading->config);
        return hint_configs(card->configs, error);
    }
    if (!has_file(loading, config, &has, error))
        return tn_blame_manifest(loading, error), false;
    g_ptr_array_add(chosen, config);
    return require_patterns(loading, config, error) &&
           (has || loading->wants_all ||
            tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                    "the files of the config '%s' are missing in %s", config->name, loading->dir));
}

/* Two defaults are none. */
static tn_card_config *default_of(const tn_card *card)
{
    tn_card_config *found = NULL;
    for (guint i = 0; i < card->configs->len; i++) {
        tn_card_config *config = card->configs->pdata[i];
        if (config->is_default && found)
            return NULL;
        found = config->is_default ? config : found;
    }
    return found;
}

static bool choose_present(tn_loading *loading, const tn_card *card, GPtrArray *chosen,
                           tfdsname_error **error)
{
    tn_card_config *usual = loading->wants_all ? NULL : default_of(card);
    bool has = false;
    if (usual && !require_patterns(loading, usual, error))
        return false;
    if (usual && !has_file(loading, usual, &has, error))
        return tn_blame_manifest(loading, error), false;
    if (has) {
        g_ptr_array_add(chosen, usual);
        return true;
    }
    for (guint i = 0; i < card->configs->len; i++) {
        if (!has_file(loading, card->configs->pdata[i], &has, error))
            return tn_blame_manifest(loading, error), false;
        if (has)
            g_ptr_array_add(chosen, card->configs->pdata[i]);
    }
    if (chosen->len < 2 || loading->wants_all)
        return true;
    loading->needs_config = true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s has the files of %u configs, and of no default",
            loading->dir, chosen->len);
    return hint_configs(chosen, error);
}

static tn_outcome read_card(tn_loading *loading, tfdsname_error **error)
{
    const tn_entry *listed = loading->entries ? tn_entries_find(loading->entries, CARD) : NULL;
    const char *path = loading->dataset->manifest;
    tn_entry entry = {.kind = TN_ABSENT};
    if ((listed || !loading->entries) && !tn_store_stat(loading->store, path, &entry, error))
        return TN_BROKEN;
    if (entry.kind != TN_FILE)
        return TN_FOREIGN;
    g_autoptr(tfdsname_error) cause = NULL;
    size_t length;
    g_autofree char *text = tn_store_read(loading->store, path, TN_MAX_JSON, &length, &cause);
    tn_card *card = text ? tn_card_parse(text, length, &cause) : NULL;
    if (!card && tfdsname_error_code(cause) != TFDSNAME_ERROR_IO && !loading->config)
        return tn_pass_over(loading, tfdsname_error_message(cause));
    if (!card)
        return tn_pass(error, &cause), tn_blame_manifest(loading, error);
    repository *repo = g_new(repository, 1);
    *repo = (repository){card, {loading->store}};
    loading->memo = repo;
    loading->free_memo = repository_free;
    return TN_LOADED;
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    tfdsname_dataset *dataset = loading->dataset;
    g_autofree char *path = tn_path_join(loading->dir, CARD);
    dataset->manifest = tn_keep_text(loading, path);
    g_ptr_array_add(dataset->manifests, (char *)CARD);
    tn_outcome outcome = loading->memo ? TN_LOADED : read_card(loading, error);
    if (outcome != TN_LOADED)
        return outcome;
    const tn_card *card = ((repository *)loading->memo)->card;
    if (!card->configs->len)
        return TN_FOREIGN;
    for (guint i = 0; loading->only_names && i < card->configs->len; i++)
        g_ptr_array_add(
            dataset->configs,
            (char *)tn_keep_text(loading, ((tn_card_config *)card->configs->pdata[i])->name));
    if (loading->only_names)
        return TN_LOADED;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    if (!(loading->config ? choose_named : choose_present)(loading, card, chosen, error))
        return TN_BROKEN;
    return chosen->len ? load_configs(loading, chosen, error)
                       : tn_pass_over(loading, "none of its configs has a file here");
}

const tn_layout tn_hub = {.name = "hub", .load = load, .has_configs = true, .others = {CARD}};
