/* The search for shards below a directory that has no manifest. */
#include "layout/loose.h"

#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/data_dir.h"
#include "name/version.h"

const tn_layout tn_loose = {.name = "loose", .is_inferred = true};

typedef struct {
    tn_loading *loading;
    GHashTable *visited;
    GPtrArray *paths;   /* of a format that their names show, or that was asked for */
    GPtrArray *weights; /* .pt, .pth and .bin, whose first bytes have to tell */
    GPtrArray *others;  /* all that are no first choice, which may be shards if nothing else is */
    GPtrArray *links; /* to directories. They come last, so that a real name goes before an alias */
    char **table;     /* words for the first table that was met, or NULL */
} walker;

static void add_file(walker *w, const char *path)
{
    const char *asked = w->loading->file_format;
    const char *format = tn_first_choice(path);
    const char *name = tn_path_name(path);
    bool is_bare_shard = !strchr(name, '.') && tn_names_total(name);
    if (format ? !asked || tn_equal(format, asked) : asked && is_bare_shard)
        g_ptr_array_add(w->paths, g_strdup(path));
    if (format)
        return;
    g_ptr_array_add(w->others, g_strdup(path));
    tn_format named = tn_format_of_path(path);
    if (named.is_data && !named.is_piece && !named.container &&
        (!asked || tn_equal(asked, tn_container_of_weights()->name)))
        g_ptr_array_add(w->weights, g_strdup(path));
}

static bool is_skipped(const char *name)
{
    return *name == '.' || *name == '_' || tn_equal(name, "lost+found");
}

static bool fail_dangling(const walker *w, const char *relative, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(w->loading->dir, relative);
    return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                   "%s is missing: it is a symlink that leads nowhere", path);
}

/* Only its name can tell what a dangling link was. */
static bool add_dangling(walker *w, const char *relative, tfdsname_error **error)
{
    const char *name = tn_path_name(relative);
    if (tn_first_choice(name) || tn_is_manifest(name) || strchr(name, '='))
        return fail_dangling(w, relative, error);
    if (!strchr(name, '.'))
        tn_warn(&w->loading->dataset->warnings, TFDSNAME_WARNING_BROKEN_LINK,
                "in %s, %s is a symlink that leads nowhere, and may have led to shards",
                w->loading->dir, relative);
    else
        add_file(w, relative);
    return true;
}

static tn_outcome walk(walker *w, const char *relative, const char *real, tfdsname_error **error)
{
    g_autofree char *dir =
        *relative ? tn_path_join(w->loading->dir, relative) : g_strdup(w->loading->dir);
    const char *name = tn_path_name(*tn_path_name(dir) == '.' ? real : dir);
    if (!g_hash_table_add(w->visited, g_strdup(real)))
        return TN_LOADED;
    g_auto(tn_loading) inner = {w->loading->store, dir,
                                .entries = tn_store_list(w->loading->store, dir, error)};
    const GArray *entries = inner.entries;
    bool is_dataset = false;
    if (!entries || (*relative && !tn_holds_dataset(&inner, &is_dataset, error)))
        return TN_BROKEN;
    if (is_dataset) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it lies above the dataset %s", dir);
        tn_guess(error, "%s?", dir);
        return TN_FOREIGN;
    }
    if (!*relative)
        inner.unfollowed = g_strdup(w->loading->unfollowed);
    if (!*w->table)
        *w->table = tn_table_here(&inner);
    if (inner.fault)
        return tn_pass(error, &inner.fault), TN_BROKEN;
    tn_outcome outcome = TN_LOADED;
    for (guint i = 0; outcome == TN_LOADED && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(relative, entry->name);
        if (is_skipped(entry->name))
            continue;
        g_autofree char *below = entry->kind == TN_DIR ? tn_path_join(real, entry->name) : NULL;
        if (!tn_entry_require_known(entry, dir, error))
            outcome = TN_BROKEN;
        else if (entry->kind == TN_DIR && entry->is_link)
            g_ptr_array_add(w->links, g_steal_pointer(&path));
        else if (entry->kind == TN_DIR)
            outcome = walk(w, path, below, error);
        else if (entry->kind == TN_DANGLING)
            outcome = add_dangling(w, path, error) ? TN_LOADED : TN_BROKEN;
        else
            add_file(w, path);
    }
    /* Last, as a dataset below it makes a better hint. */
    if (outcome == TN_LOADED && (tn_version_is_exact(name) || tn_is_unfinished(name))) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                "%s is named like a TFDS dataset that has no metadata", dir);
        tn_hint(error, "copy the metadata again, or name the files with a pattern");
        return TN_FOREIGN;
    }
    return outcome;
}

static tn_outcome walk_from(walker *w, const char *relative, tfdsname_error **error)
{
    g_autofree char *dir =
        *relative ? tn_path_join(w->loading->dir, relative) : g_strdup(w->loading->dir);
    g_autofree char *real = tn_store_real_path(dir, error);
    return real ? walk(w, relative, real, error) : TN_BROKEN;
}

static bool starts_as_zip(const walker *w, const char *relative, tn_kind *kind, bool *is_zip,
                          tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(w->loading->dir, relative);
    tn_entry entry;
    if (!tn_store_stat(w->loading->store, path, &entry, error))
        return false;
    *is_zip = w->loading->known_shards && g_hash_table_contains(w->loading->known_shards, relative);
    if ((*kind = entry.kind) != TN_FILE || *is_zip)
        return true;
    return tn_starts_as(w->loading->store, path, entry.size, tn_container_of_weights(), is_zip,
                        error);
}

/* A file that is named like a zip one belongs with it whatever it holds, so that a damaged last
 * shard is not left out. */
static bool add_zipped_weights(walker *w, tfdsname_error **error)
{
    g_autoptr(GHashTable) skeletons = tn_text_set_new();
    g_autoptr(GHashTable) tried = tn_text_set_new();
    g_autofree tn_kind *kinds = g_new(tn_kind, w->weights->len);
    for (guint i = 0; i < w->weights->len; i++) {
        bool is_zip;
        /* Names that show another format are seldom wrong, so one of each set is enough to try. */
        kinds[i] = TN_FILE;
        if (tn_format_name(w->weights->pdata[i]) &&
            !g_hash_table_add(tried, tn_skeleton_of(w->weights->pdata[i])))
            continue;
        if (!starts_as_zip(w, w->weights->pdata[i], &kinds[i], &is_zip, error))
            return false;
        if (is_zip)
            g_hash_table_add(skeletons, tn_skeleton_of(w->weights->pdata[i]));
    }
    for (guint i = 0; i < w->weights->len; i++) {
        g_autofree char *skeleton = tn_skeleton_of(w->weights->pdata[i]);
        if (!g_hash_table_contains(skeletons, skeleton))
            continue;
        if (kinds[i] == TN_ABSENT)
            return fail_dangling(w, w->weights->pdata[i], error);
        g_ptr_array_add(w->paths, g_strdup(w->weights->pdata[i]));
    }
    return true;
}

static bool fail_two_formats(const walker *w, const char *first, const char *format,
                             const char *other, const char *own, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s holds two formats: %s is %s, and %s is %s",
            w->loading->dir, first, format, other, own);
    return tn_hint(error, "choose one, as in {file_format %s}", own);
}

static bool require_one_format(const walker *w, const char **format, tfdsname_error **error)
{
    for (guint i = 0; !w->loading->file_format && i < w->paths->len; i++) {
        const char *own = tn_format_name(w->paths->pdata[i]);
        if (i && !tn_equal(own, *format))
            return fail_two_formats(w, w->paths->pdata[0], *format, w->paths->pdata[i], own, error);
        *format = own;
    }
    return true;
}

/* If it picks any, they replace the paths so far. */
static bool add_last_resort(walker *w, const char **format, tfdsname_error **error)
{
    g_auto(tn_picked) picked = {tn_texts_new()};
    if (!tn_pick_last_resort(w->loading, w->loading->dir, w->others, &picked, error))
        return false;
    if (picked.rival)
        return fail_two_formats(w, picked.paths->pdata[0], picked.format, picked.rival,
                                picked.rival_format, error);
    if (picked.format) {
        g_ptr_array_set_size(w->paths, 0);
        *format = picked.format;
    }
    for (guint i = 0; i < picked.paths->len; i++) {
        g_autofree char *path = tn_path_join(w->loading->dir, picked.paths->pdata[i]);
        tn_entry entry;
        if (!tn_store_stat(w->loading->store, path, &entry, error) ||
            (entry.kind == TN_ABSENT && !fail_dangling(w, picked.paths->pdata[i], error)))
            return false;
        g_ptr_array_add(w->paths, g_strdup(picked.paths->pdata[i]));
    }
    return true;
}

/* Leaves the shards in w->paths. Who asks for tokens means their files, whatever lies beside them.
 */
static bool pick_shards(walker *w, const char **format, tfdsname_error **error)
{
    *format = NULL;
    if (tn_options(w->loading->options)->tokens && !add_last_resort(w, format, error))
        return false;
    if (*format)
        return true;
    *format = w->loading->file_format;
    if (w->paths->len)
        return require_one_format(w, format, error);
    *format = tn_container_of_weights()->name;
    return add_zipped_weights(w, error) && (w->paths->len || add_last_resort(w, format, error));
}

static tn_outcome load(tn_loading *loading, char **table, tfdsname_error **error)
{
    tn_loading_reset(loading, &tn_loose);
    g_autoptr(GHashTable) visited = tn_text_set_new();
    g_autoptr(GPtrArray) paths = tn_texts_new();
    g_autoptr(GPtrArray) weights = tn_texts_new();
    g_autoptr(GPtrArray) links = tn_texts_new();
    g_autoptr(GPtrArray) others = tn_texts_new();
    walker w = {loading, visited, paths, weights, others, links, table};
    tn_outcome outcome = walk_from(&w, "", error);
    for (guint i = 0; outcome == TN_LOADED && i < links->len; i++)
        outcome = walk_from(&w, links->pdata[i], error);
    if (outcome != TN_LOADED)
        return outcome;
    const char *format;
    if (!pick_shards(&w, &format, error))
        return TN_BROKEN;
    if (paths->len)
        return tn_list_sets(loading, paths, table, error) ? tn_list_done(loading, format, error)
                                                          : TN_BROKEN;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it has no other manifest, and no file of %s%s",
            loading->file_format ? "the format " : "a known format",
            loading->file_format ? loading->file_format : "");
    tn_hint(
        error,
        "name the files with a pattern, or their format with {file_format}; man tfdsname-layouts says what opens");
    return TN_FOREIGN;
}

tn_outcome tn_load_loose(tn_loading *loading, tfdsname_error **error)
{
    g_autofree char *table = NULL;
    g_autoptr(tfdsname_error) cause = NULL;
    tn_outcome outcome = load(loading, &table, &cause);
    if (outcome == TN_LOADED)
        return !table || tn_fail_table(error, table) ? TN_LOADED : TN_BROKEN;
    /* The usual hints name patterns, which would lead to a table's deleted rows. */
    bool needs_table = tfdsname_error_code(cause) != TFDSNAME_ERROR_IO && !tn_has_guess(cause);
    if (needs_table && !table && !tn_scheme_length(loading->dir))
        table = tn_table_around(loading->store, loading->dir, NULL);
    if (needs_table && table) {
        tn_fail_table(error, table);
        return TN_BROKEN;
    }
    tn_pass(error, &cause);
    return outcome;
}
