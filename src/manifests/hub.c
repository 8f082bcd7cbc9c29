/* A Hugging Face repository, whose card gives each config's splits as patterns. */
#include "base/conditions.h"
#include "base/error.h"
#include "base/extensions.h"
#include "base/limits.h"
#include "base/path.h"
#include "card/inference.h"
#include "container/container.h"
#include "container/first_bytes.h"
#include "filenames/unfinished.h"
#include "layout/loose.h"
#include "manifests/hub_losses.h"

#define CARD "README.md"

/* What lasts from one config to the next. */
typedef struct {
    tn_card *card;
    tn_hub_search search;
} repository;

static void repository_free(void *data)
{
    repository *repo = data;
    tn_card_free(repo->card);
    tn_hub_search_clear(&repo->search);
    g_free(repo);
}

static GArray *find_files(const tn_loading *loading, char *const *glob, tfdsname_error **error)
{
    return tn_glob_find(&((repository *)loading->memo)->search.globber, loading->dir, glob, error);
}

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

static bool is_metadata(const tn_loading *loading, const char *name)
{
    static const char *const ignored[] = {CARD, "config.json", "dataset_infos.json",
                                          "dummy_data.zip", NULL};
    return g_strv_contains(ignored, name) || loading->is_manifest(name);
}

/* Whether a wildcard takes a file. `is_lenient` adds the formats that only we know. */
static bool is_data(const tn_loading *loading, char *const *glob, const char *path, bool is_lenient)
{
    const char *name = tn_path_name(path);
    if (is_metadata(loading, name))
        return tn_equal(name, glob[g_strv_length((char **)glob) - 1]);
    return !(tn_path_roles(name) & (TN_TEMPORARY | TN_COMPANION)) && !tn_is_leftover(name) &&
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

static bool add_pattern(tn_loading *loading, const char *pattern, bool is_lenient, tn_matches *m,
                        tfdsname_error **error)
{
    char **glob = tn_glob_parse(pattern, error);
    if (!glob)
        return false;
    g_ptr_array_add(m->globs, glob);
    g_autoptr(GArray) found = find_files(loading, glob, error);
    if (!found)
        return false;
    bool is_literal = !tn_glob_has_wildcard(glob);
    if (is_literal && !found->len &&
        !tn_conditions_exclude(tn_options(loading->options)->where, pattern))
        tn_matches_add(m, pattern, false);
    for (guint i = 0; i < found->len; i++) {
        const tn_entry *entry = &g_array_index(found, tn_entry, i);
        if (is_literal || is_data(loading, glob, entry->name, is_lenient))
            tn_matches_add(m, entry->name, entry->kind == TN_FILE);
    }
    return m->paths->len <= TN_MAX_LISTED ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the shards are over the limit of 4 million");
}

static bool find_split(tn_loading *loading, const tn_card_config *config,
                       const tn_card_split *split, tn_matches *m, tfdsname_error **error)
{
    *m = (tn_matches){g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev), tn_texts_new()};
    if (!split->patterns->len) {
        g_autofree char *like = g_strconcat("*", split->name, "*", NULL);
        return (m->pattern = path_of_pattern(config, like, error)) != NULL;
    }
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

static bool infer_splits(tn_loading *loading, tn_card_config *config, tfdsname_error **error)
{
    g_autofree char *pattern = path_of_pattern(config, "**", error);
    g_auto(GStrv) glob = pattern ? tn_glob_parse(pattern, error) : NULL;
    g_autoptr(GArray) found = glob ? find_files(loading, glob, error) : NULL;
    if (!found)
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        const char *path = g_array_index(found, tn_entry, i).name;
        for (char **above = glob; above[1] && strchr(path, '/'); above++)
            path = strchr(path, '/') + 1;
        if (!is_metadata(loading, tn_path_name(path)))
            g_ptr_array_add(paths, (char *)path);
    }
    return tn_infer_splits(((repository *)loading->memo)->card, config, paths, error);
}

static bool has_file(tn_loading *loading, tn_card_config *config, bool *has, tfdsname_error **error)
{
    *has = false;
    if (config->needs_inference && !infer_splits(loading, config, error))
        return false;
    for (guint i = 0; !*has && i < config->splits->len; i++) {
        g_auto(tn_matches) m = {0};
        if (!find_split(loading, config, &g_array_index(config->splits, tn_card_split, i), &m,
                        error))
            return false;
        *has = m.present;
    }
    return true;
}

static bool fail_two_formats(const tn_loading *loading, const char *path, const char *own,
                             const char *other, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "the card of %s names two formats: %s is %s, and others are %s", loading->dir, path,
            own, other);
    return tn_hint(error, "choose one, as in {file_format %s}",
                   tn_equal(other, TN_UNKNOWN_FORMAT) ? own : other);
}

/* Where a name such as x.json leaves the format open, the first such file speaks for the rest. */
static bool find_formats(const tn_loading *loading, const GPtrArray *paths, const char **formats,
                         tfdsname_error **error)
{
    const tn_container *asked =
        loading->file_format ? tn_container_named(loading->file_format) : NULL;
    const tn_container *shown = asked && asked->shared.is_shown ? asked : NULL;
    bool has_looked = asked != NULL;
    for (guint i = 0; i < paths->len; i++) {
        tn_format named = tn_format_of_path(paths->pdata[i]);
        bool is_open = tn_may_identify(&named);
        if (is_open && !has_looked &&
            !tn_identify_file(loading->store, loading->dir, paths->pdata[i], &shown, error))
            return false;
        has_looked |= is_open;
        formats[i] = is_open && shown ? shown->name : tn_name_of_format(&named);
    }
    return true;
}

/* The format that a split's files are taken in; or NULL if they are all of others. A check takes
 * the first of several, and judges the rest as loose files. Sets `formats` to each file's own. */
static bool choose_format(const tn_loading *loading, const tn_matches *m, const char **formats,
                          const char **format, bool *is_shown, tfdsname_error **error)
{
    const char *asked = loading->file_format;
    bool some_show = false;
    *format = NULL;
    if (!find_formats(loading, m->paths, formats, error))
        return false;
    for (guint i = 0; i < m->paths->len; i++) {
        const char *own = formats[i];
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
static bool add_files(tn_loading *loading, const char *name, uint64_t examples, const tn_matches *m,
                      const char **first_format, tfdsname_error **error)
{
    const char *format;
    bool is_shown = false;
    g_autofree const char **formats = g_new0(const char *, m->paths->len);
    if (!choose_format(loading, m, formats, &format, &is_shown, error))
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
        if (is_shown && !tn_equal(formats[i], format))
            left_out = left_out ? left_out : path;
        else if (!tn_list_shard(loading, NULL, tn_shard_of(path), error))
            return false;
    }
    if (!tn_list_split(loading, name, is_odd ? format : NULL, first, tn_listed(loading) - first,
                       error))
        return false;
    if (left_out && !loading->file_format && !loading->is_for_check)
        return fail_two_formats(loading, left_out, "of no known format", format, error);
    tn_last_split(loading)->absent = tn_keep_text(loading, m->unnamed);
    if (!left_out && !m->absent && !m->unnamed && examples != TFDSNAME_UNKNOWN) {
        tn_last_split(loading)->is_stated = true;
        tn_last_split(loading)->stated_examples = examples;
    }
    return true;
}

static bool add_split(tn_loading *loading, const tn_card_config *config, const tn_card_split *split,
                      const char *name, const char **format, tfdsname_error **error)
{
    g_auto(tn_matches) m = {0};
    if (!find_split(loading, config, split, &m, error))
        return tn_blame_manifest(loading, error), false;
    if (!m.present && !loading->wants_all) {
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_LEFT_OUT,
                "%s lacks the split '%s' that its card names, as no file fits %s", loading->dir,
                name, m.pattern);
        loading->dataset->absent_split = tn_keep_text(loading, name);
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
        return tn_hint(
            error, "fetch it, or name the files with a pattern; {check} lists all that is missing");
    }
    /* The card counts the rows that pass its filters. */
    uint64_t examples = config->has_filters ? TFDSNAME_UNKNOWN : split->examples;
    return tn_find_losses(loading, &((repository *)loading->memo)->search, &m, error) &&
           add_files(loading, name, examples, &m, format, error);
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

static bool hint_pattern(tfdsname_error **error, const char *step)
{
    return tn_hint(error, "%s, or name the files with a pattern in place of the directory", step);
}

/* Filters and separators change no file, so a check of all files need not apply them. */
static bool require_readable(tn_loading *loading, const tn_card_config *config,
                             tfdsname_error **error)
{
    if (!(config->has_filters || config->has_odd_separator) || loading->wants_all)
        return true;
    loading->needs_config = true;
    if (config->has_odd_separator) {
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "%s gives the config '%s' a separator other than a comma, semicolon, tab or bar",
                loading->dataset->manifest, config->name);
        return tn_hint(error, "write the files with one of those, and say so in the card");
    }
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "%s gives the config '%s' filters, and only whole files can be read",
            loading->dataset->manifest, config->name);
    return tn_hint(error,
                   "for all their rows, name the files with a pattern in place of the "
                   "directory%s",
                   ((repository *)loading->memo)->card->configs->len > 1
                       ? "; or choose a config without filters"
                       : "");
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
    if (has || loading->wants_all)
        return true;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "the files of the config '%s' are missing in %s",
            config->name, loading->dir);
    return hint_pattern(error, "fetch them");
}

/* Such files mostly have no header, and their first example would be taken for one. */
static bool require_header_choice(const tn_loading *loading, const tn_card_config *config,
                                  tfdsname_error **error)
{
    if (!config->names_columns || loading->wants_all || !loading->options ||
        loading->options->dialect.header)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "%s names the columns of the config '%s', so its files may have no header",
            loading->dataset->manifest, config->name);
    return tn_hint(error, "give {header no}, or {header yes} if each file starts with one");
}

/* Sets `count` to the number of defaults, and gives one of them. */
static tn_card_config *default_of(const tn_card *card, guint *count)
{
    tn_card_config *found = NULL;
    *count = 0;
    for (guint i = 0; i < card->configs->len; i++) {
        tn_card_config *config = card->configs->pdata[i];
        *count += config->is_default;
        found = config->is_default ? config : found;
    }
    return found;
}

static bool choose_present(tn_loading *loading, const tn_card *card, GPtrArray *chosen,
                           tfdsname_error **error)
{
    guint defaults;
    tn_card_config *usual = default_of(card, &defaults);
    bool has = false;
    if (defaults == 1 && !loading->wants_all && !has_file(loading, usual, &has, error))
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
    if (!chosen->len) {
        tn_fail(error, loading->wants_all ? TFDSNAME_ERROR_CONFLICT : TFDSNAME_ERROR_NOT_FOUND,
                "%s: none of its configs has a file here", loading->dataset->manifest);
        return hint_pattern(error, "fetch those of one");
    }
    if (loading->wants_all || (chosen->len == 1 && !defaults))
        return true;
    loading->needs_config = true;
    if (defaults == 1)
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                "%s has no file of its default config '%s', only of these", loading->dir,
                usual->name);
    else if (defaults)
        tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s has %u default configs, and the files of these",
                loading->dir, defaults);
    else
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
    if (!card && tfdsname_error_code(cause) == TFDSNAME_ERROR_METADATA)
        hint_pattern(&cause, "mend the card");
    if (!card)
        return tn_pass(error, &cause), tn_blame_manifest(loading, error);
    repository *repo = g_new(repository, 1);
    *repo = (repository){card, {.globber.finder.store = loading->store}};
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
    if (!(loading->config ? choose_named : choose_present)(loading, card, chosen, error) ||
        !require_readable(loading, chosen->pdata[0], error) ||
        !require_header_choice(loading, chosen->pdata[0], error))
        return TN_BROKEN;
    return load_configs(loading, chosen, error);
}

const tn_layout tn_hub = {.name = "hub", .load = load, .has_configs = true, .others = {CARD}};
