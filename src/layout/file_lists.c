#include "layout/file_lists.h"

#include "base/error.h"
#include "base/path.h"
#include "layout/loose.h"
#include "layout/named_files.h"

static bool require_file(tn_store *store, const char *path, tfdsname_error **error)
{
    tn_entry entry;
    if (!tn_limit_length(strlen(path), "path", error) || !tn_store_stat(store, path, &entry, error))
        return false;
    if (entry.kind == TN_FILE)
        return true;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is listed, but is %s", path,
            entry.kind == TN_ABSENT ? "missing" : "not a file");
    return tn_hint(error, "a list holds the paths of files, and no directories or patterns");
}

static const char *without_file_scheme(const char *text)
{
    if (g_str_has_prefix(text, "file://localhost/"))
        return text + strlen("file://localhost");
    bool has_no_host = g_str_has_prefix(text, "file:///") ||
                       (g_str_has_prefix(text, "file:/") && !tn_scheme_length(text));
    return has_no_host ? text + strlen("file:") : text;
}

/* A clean path. In an absolute one, Spark escapes characters as %XX, deltalake does so only in the
 * table's own directory, and Iceberg nowhere. So more and more of it is decoded until it exists. */
static char *plain_path(tn_store *store, const char *text, tfdsname_error **error)
{
    g_autofree char *literal = tn_path_clean(without_file_scheme(text));
    bool may_be_escaped = *literal == '/' && strlen(literal) <= TFDSNAME_TEXT_MAX;
    for (const char *end = literal; may_be_escaped && strchr(literal, '%');) {
        g_autofree char *start = g_uri_unescape_segment(literal, end, "/");
        if (!start)
            break;
        g_autofree char *path = g_strconcat(start, end, NULL);
        tn_entry entry;
        if (!tn_store_stat(store, path, &entry, error))
            return NULL;
        if (entry.kind != TN_ABSENT)
            return g_steal_pointer(&path);
        if (!(end = strchr(end, '%')))
            break;
        end = strchrnul(end, '/');
    }
    return g_steal_pointer(&literal);
}

/* `format` is that of the earlier splits, or the one that was asked for, or NULL. */
static bool settle_format(const tn_loading *loading, const GPtrArray *files, const char **format,
                          tfdsname_error **error)
{
    g_autoptr(GPtrArray) shards = tn_texts_new();
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(shards, g_strdup(files->pdata[i]));
    const char *own;
    if (!tn_pick_shards(loading, "", shards, true, &own, error))
        return false;
    guint same = 0;
    while (same < shards->len && tn_equal(shards->pdata[same], files->pdata[same]))
        same++;
    if (*format && !tn_equal(own, *format))
        same = 0;
    *format = *format ? *format : own;
    if (same == files->len)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s is listed, but is no shard of the format '%s'",
            (char *)files->pdata[same], *format ? *format : TN_UNKNOWN_FORMAT);
    return tn_hint(error, "list only the shards, of one format");
}

static bool require_some(size_t count, tfdsname_error **error)
{
    return count || tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "the list of files is empty");
}

tn_outcome tn_load_file_list(tn_loading *loading, const char *const *paths, size_t count,
                             tfdsname_error **error)
{
    g_autoptr(GPtrArray) files = tn_texts_new();
    for (size_t i = 0; i < count; i++) {
        char *path = plain_path(loading->store, paths[i], error);
        g_ptr_array_add(files, path);
        if (!path || !require_file(loading->store, path, error))
            return TN_BROKEN;
    }
    const char *format = loading->file_format;
    if (!require_some(count, error) || !settle_format(loading, files, &format, error))
        return TN_BROKEN;
    g_autofree char *dir = tn_common_dir(files);
    loading->dir = dir;
    tn_loading_reset(loading, &tn_loose);
    loading->dir = loading->dataset->dir;
    return tn_list_files(loading, "train", files, NULL, error)
               ? tn_list_done(loading, format, error)
               : TN_BROKEN;
}

/* The ways to write the directory that is indexed, each with a slash at its end. */
typedef struct {
    const tn_loading *loading;
    char *cwd;
    char *absolute;
    char *real;
} spellings;

static void spellings_clear(spellings *dir)
{
    g_free(dir->cwd);
    g_free(dir->absolute);
    g_free(dir->real);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(spellings, spellings_clear)

static bool spell(spellings *dir, tfdsname_error **error)
{
    const char *given = dir->loading->dir;
    dir->cwd = g_get_current_dir();
    g_autofree char *absolute =
        tn_scheme_length(given) ? g_strdup(given) : g_canonicalize_filename(given, dir->cwd);
    g_autofree char *real = tn_store_real_path(given, error);
    dir->absolute = tn_path_join(absolute, "");
    dir->real = real ? tn_path_join(real, "") : NULL;
    return real != NULL;
}

/* Only the text after any scheme counts, as Hadoop's s3a:// is s3:// elsewhere. */
static char *rest_below(const char *start, const char *path)
{
    if (!tn_scheme_length(start) != !tn_scheme_length(path))
        return NULL;
    start += tn_scheme_length(start);
    path += tn_scheme_length(path);
    return g_str_has_prefix(path, start) ? g_strdup(path + strlen(start)) : NULL;
}

/* Takes a path as the shell would. Gives it from the directory, or NULL if it lies outside. */
static char *from_dir(const spellings *dir, const char *path)
{
    if (tn_scheme_length(path))
        return rest_below(dir->absolute, path);
    g_autofree char *absolute = g_canonicalize_filename(path, dir->cwd);
    char *rest = rest_below(dir->absolute, absolute);
    rest = rest ? rest : rest_below(dir->real, absolute);
    if (rest || *path != '/')
        return rest;
    /* The file's own name stays, as it may be a symlink into a cache. */
    g_autofree char *parent = tn_path_parent(path);
    g_autofree char *real_parent = tn_store_identity(parent);
    g_autofree char *real = tn_path_join(real_parent, tn_path_name(path));
    return rest_below(dir->real, real);
}

/* A relative path may start in the directory, or lead to it. */
static char *choose_reading(const spellings *dir, const char *path, const char *inner,
                            const char *outer, tfdsname_error **error)
{
    tn_entry inside;
    tn_entry outside;
    if (!tn_store_stat(dir->loading->store, inner, &inside, error) ||
        !tn_store_stat(dir->loading->store, outer, &outside, error))
        return NULL;
    if (inside.kind == TN_ABSENT || outside.kind == TN_ABSENT)
        return g_strdup(inside.kind == TN_ABSENT ? outer : inner);
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "the listed path %s could mean %s or %s", path, inner,
            outer);
    tn_hint(error, "list absolute paths");
    return NULL;
}

/* A listed file's path, which starts with loading->dir. */
static char *locate(const spellings *dir, const char *text, tfdsname_error **error)
{
    const char *top = dir->loading->dir;
    g_autofree char *path = plain_path(dir->loading->store, text, error);
    if (!path)
        return NULL;
    bool is_relative = !tn_scheme_length(path) && tn_path_stays_inside(path);
    g_autofree char *inner = is_relative ? tn_path_join(top, path) : NULL;
    g_autofree char *rest = from_dir(dir, path);
    g_autofree char *outer = rest ? tn_path_join(top, rest) : NULL;
    if (inner && outer && !tn_equal(inner, outer))
        return choose_reading(dir, path, inner, outer, error);
    if (inner || outer)
        return g_strdup(inner ? inner : outer);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is listed, but does not lie in %s", path, top);
    tn_hint(error, "index a directory that holds all the files");
    return NULL;
}

static bool add_listed(const spellings *dir, const GPtrArray *list, GPtrArray *files,
                       tfdsname_error **error)
{
    for (guint i = 0; i < list->len; i++) {
        char *path = locate(dir, list->pdata[i], error);
        g_ptr_array_add(files, path);
        if (!path || !require_file(dir->loading->store, path, error))
            return false;
    }
    return require_some(list->len, error);
}

static bool add_matched(const tn_loading *loading, char *name, char *pattern, GPtrArray *files,
                        tfdsname_error **error)
{
    g_auto(tn_loading) own = {
        .store = loading->store, .dir = loading->dir, .file_format = loading->file_format};
    g_autoptr(GPtrArray) pair = g_ptr_array_new();
    g_ptr_array_add(pair, name);
    g_ptr_array_add(pair, pattern);
    if (tn_load_named_patterns(&own, pair, error) != TN_LOADED)
        return false;
    for (uint64_t i = 0; i < own.dataset->splits->shards; i++)
        g_ptr_array_add(files, tn_path_join(loading->dir, own.dataset->splits->listed[i].path));
    return true;
}

tn_outcome tn_load_named_lists(tn_loading *loading, const GPtrArray *pairs, GHashTable *lists,
                               tfdsname_error **error)
{
    tn_loading_reset(loading, &tn_loose);
    g_auto(spellings) dir = {.loading = loading};
    const char *format = loading->file_format;
    if (!spell(&dir, error))
        return TN_BROKEN;
    for (guint i = 0; i < pairs->len; i += 2) {
        char *name = pairs->pdata[i];
        char *pattern = pairs->pdata[i + 1];
        g_autoptr(GPtrArray) files = tn_texts_new();
        if (!tn_require_split_name(name, error) ||
            !(tn_equal(pattern, TN_GIVEN_FILES)
                  ? add_listed(&dir, g_hash_table_lookup(lists, name), files, error)
                  : add_matched(loading, name, pattern, files, error)) ||
            !settle_format(loading, files, &format, error) ||
            !tn_list_files(loading, name, files, "", error))
            return TN_BROKEN;
        tn_last_split(loading)->pattern = tn_keep_text(loading, pattern);
    }
    return tn_heed_removals(loading, error) ? tn_list_done(loading, format, error) : TN_BROKEN;
}
