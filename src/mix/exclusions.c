/* Paths are compared as text with those of the sources' plans, as an excluded file may be gone. */
#include "mix/exclusions.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/path.h"
#include "pattern/expand.h"
#include "read/cursor.h"

enum { MOST_PATHS = 1 << 20 };

typedef struct {
    size_t source, row;
} mix_row;

typedef struct {
    tfdsname_mix *mix;
    const tfdsname_options *options;
    GHashTable *rows; /* from a full path to its array of mix_row */
    uint64_t from;    /* of the exclusion at hand, */
    bool is_found;    /* and whether that has named a file */
} excluding;

/* One spelling for all the paths of a file that don't go through a link. */
static char *full_path(const char *path)
{
    size_t scheme = tn_scheme_length(path);
    if (!scheme)
        return g_canonicalize_filename(path, NULL);
    g_autofree char *rest = g_canonicalize_filename(path + scheme, "/");
    return g_strdup_printf("%.*s%s", (int)scheme, path, rest + strspn(rest, "/"));
}

static void add_name(GHashTable *rows, const char *path, mix_row row)
{
    char *full = full_path(path);
    GArray *known = g_hash_table_lookup(rows, full);
    if (known)
        g_free(full);
    else
        g_hash_table_insert(rows, full, known = g_array_new(FALSE, FALSE, sizeof row));
    g_array_append_val(known, row);
}

/* A pair of files goes by either name, or by their common prefix. */
static void add_names(GHashTable *rows, const tfdsname_plan *plan, mix_row row)
{
    g_autofree char *path = tn_row_path(plan, row.row);
    const tn_container *container = tn_container_named(
        tn_split_format(plan->dataset, &plan->dataset->splits[plan->rows[row.row].split]));
    g_autofree char *companion = container ? tn_companion_path(container, path) : NULL;
    add_name(rows, path, row);
    if (!companion)
        return;
    add_name(rows, companion, row);
    *strrchr(companion, '.') = '\0';
    add_name(rows, companion, row);
}

static void exclude_rows(excluding *e, const GArray *rows)
{
    for (guint i = 0; rows && i < rows->len; i++) {
        mix_row at = g_array_index(rows, mix_row, i);
        tn_mix_source *source = &e->mix->sources[at.source];
        size_t size = source->plan->count * sizeof *source->excluded_from;
        if (!source->excluded_from)
            source->excluded_from = memset(g_malloc(size), 0xff, size);
        source->excluded_from[at.row] = MIN(source->excluded_from[at.row], e->from);
        e->is_found = true;
    }
}

static void exclude_file(excluding *e, const char *path)
{
    g_autofree char *full = full_path(path);
    exclude_rows(e, g_hash_table_lookup(e->rows, full));
}

static bool is_inside(const char *dir, const char *path)
{
    return g_str_has_prefix(path, dir) && path[strlen(dir)] == '/';
}

static void exclude_fitting(excluding *e, const char *text,
                            bool (*fits)(const char *text, const char *path))
{
    g_autofree char *full = full_path(text);
    GHashTableIter all;
    g_hash_table_iter_init(&all, e->rows);
    for (void *path, *rows; g_hash_table_iter_next(&all, &path, &rows);) {
        if (fits(full, path))
            exclude_rows(e, rows);
    }
}

static bool exclude_pattern(excluding *e, const char *text, tfdsname_error **error)
{
    g_autofree char *dir = full_path(e->mix->dir);
    g_autofree char *rebased = tfdsname_pattern_rebase(text, dir, error);
    g_autoptr(tfdsname_pattern) pattern = rebased ? tfdsname_pattern_parse(rebased, error) : NULL;
    if (!pattern)
        return false;
    if (pattern->count > MOST_PATHS)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "'%.200s' is over the limit of 2^20 paths",
                       text);
    g_autoptr(tn_store) store = tn_store_new(e->options);
    g_auto(tn_finder) finder = {store};
    g_autoptr(GPtrArray) words = tn_texts_new();
    g_autoptr(tfdsname_paths) paths =
        tn_pattern_expand(pattern, tn_options(NULL), &finder, &(tn_wildcards){words, words}, error);
    if (!paths)
        return false;
    for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
        exclude_file(e, path);
    for (guint i = 0; i < words->len; i++)
        exclude_fitting(e, words->pdata[i], tn_wildcard_fits_path);
    return true;
}

static bool exclude_path(excluding *e, const tn_exclusion *one, tfdsname_error **error)
{
    g_autofree char *path = tn_mix_path_from(e->mix->dir, one->path);
    e->from = one->from;
    e->is_found = false;
    exclude_file(e, path);
    if (!e->is_found)
        exclude_fitting(e, path, is_inside);
    if (!e->is_found && !exclude_pattern(e, one->path, error))
        return false;
    if (e->is_found)
        return true;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "'exclude' names %s, which no source has", path);
    return tn_hint(error, "paths start at the description's directory; a file that was deleted "
                          "must be put back, unless a manifest still counts it");
}

static bool require_files_left(const tfdsname_mix *mix, size_t number, tfdsname_error **error)
{
    const tn_mix_source *source = &mix->sources[number];
    uint64_t from = tn_excluded_from(source, source->lasting_row);
    if (!tn_mix_may_draw(mix, number, from, TN_MIX_END))
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "from position %" PRIu64 " on, all the files of source '%.200s' are excluded", from,
            source->name);
    return tn_hint(error, "give that phase 'weights' that leave the source out");
}

static size_t find_lasting_row(const tn_mix_source *source)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < source->plan->count; i++) {
        if (source->plan->rows[i].take &&
            (best == SIZE_MAX || tn_excluded_from(source, i) > tn_excluded_from(source, best)))
            best = i;
    }
    return best;
}

bool tn_mix_exclude(tfdsname_mix *mix, const GArray *exclusions, const tfdsname_options *options,
                    tfdsname_error **error)
{
    if (!exclusions->len)
        return true;
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < mix->source_count; i++) {
        for (size_t row = 0; row < mix->sources[i].plan->count; row++)
            add_names(rows, mix->sources[i].plan, (mix_row){i, row});
    }
    excluding e = {mix, options, rows};
    mix->exclusion_starts = g_new(uint64_t, exclusions->len);
    for (guint i = 0; i < exclusions->len; i++) {
        const tn_exclusion *one = &g_array_index(exclusions, tn_exclusion, i);
        if (!exclude_path(&e, one, error))
            return error && tn_reword(error, tfdsname_error_code(*error), "phases[%zu]: %p",
                                      one->phase, tn_message_of(*error));
        if (!i || one->from != one[-1].from)
            mix->exclusion_starts[mix->exclusion_count++] = one->from;
    }
    for (size_t i = 0; i < mix->source_count; i++) {
        mix->sources[i].lasting_row = find_lasting_row(&mix->sources[i]);
        if (!require_files_left(mix, i, error))
            return false;
    }
    return true;
}

uint64_t tn_mix_next_exclusion(const tfdsname_mix *mix, uint64_t position)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < mix->exclusion_count; i++) {
        if (mix->exclusion_starts[i] > position)
            next = MIN(next, mix->exclusion_starts[i]);
    }
    return next;
}

uint64_t tfdsname_mix_excluded_from(const tfdsname_mix *mix, size_t source, size_t row)
{
    return source < mix->source_count && row < mix->sources[source].plan->count
               ? tn_excluded_from(&mix->sources[source], row)
               : TFDSNAME_UNKNOWN;
}

/* Whether each source that has the file keeps another for as long as it has a weight. */
static bool can_do_without(const tfdsname_mix *mix, const char *path, uint64_t position)
{
    g_autofree char *full = full_path(path);
    for (size_t i = 0; i < mix->source_count; i++) {
        const tn_mix_source *source = &mix->sources[i];
        uint64_t until = position;
        for (size_t row = 0; row < source->plan->count && until < TN_MIX_END; row++) {
            g_autofree char *own = tn_row_path(source->plan, row);
            g_autofree char *other = full_path(own);
            if (source->plan->rows[row].take && !tn_equal(other, full))
                until = MAX(until, tn_excluded_from(source, row));
        }
        if (tn_mix_may_draw(mix, i, until, TN_MIX_END))
            return false;
    }
    return true;
}

/* As a JSON string, from the description's directory if it lies there. */
static char *quoted_path(const tfdsname_mix *mix, const char *path)
{
    g_autofree char *dir = full_path(mix->dir);
    g_autofree char *full = full_path(path);
    tn_json_writer *writer = tn_json_writer_new();
    tn_json_write_text(writer, is_inside(dir, full) ? full + strlen(dir) + 1 : full);
    g_autoptr(GBytes) text = tn_json_written(writer);
    return g_strchomp(g_strdup(g_bytes_get_data(text, NULL)));
}

char *tfdsname_mix_excluding_phase(const tfdsname_mix *mix, size_t source, size_t row,
                                   uint64_t position)
{
    if (source >= mix->source_count || row >= mix->sources[source].plan->count)
        return NULL;
    g_autofree char *path = tn_row_path(mix->sources[source].plan, row);
    if (!can_do_without(mix, path, position))
        return NULL;
    g_autofree char *quoted = quoted_path(mix, path);
    return g_strdup_printf("{\"from\": %" PRIu64 ", \"exclude\": [%s]}", position, quoted);
}
