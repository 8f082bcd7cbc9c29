/* Refusing a table's files where its log did not choose them, as they may hold deleted rows. */
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "container/container.h"
#include "filenames/words.h"
#include "layout/loose.h"

extern const tn_layout tn_delta;

static const struct table {
    const char *kind;
    const char *log;   /* a subdirectory */
    const char *holds; /* a wildcard for a name in it, where its own name is too common; or NULL */
    const tn_layout *layout; /* that may be able to follow the log; or NULL */
} tables[] = {
    {.kind = "Delta", .log = "_delta_log", .layout = &tn_delta},
    {.kind = "Iceberg", .log = "metadata", .holds = "*.metadata.json*"},
    {.kind = "Hudi", .log = ".hoodie"},
    {.kind = "Lance", .log = "_versions"},
};

static const struct table *table_at(tn_loading *loading)
{
    for (const struct table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        if (tn_loading_has(loading, table->log) &&
            (!table->holds || tn_loading_holds(loading, table->log, table->holds)))
            return table;
    }
    return NULL;
}

const char *tn_table_log(tn_loading *loading)
{
    const struct table *table = table_at(loading);
    return table ? table->log : NULL;
}

char *tn_table_here(tn_loading *loading)
{
    const struct table *table = table_at(loading);
    const char *why = loading->unfollowed;
    return table ? g_strdup_printf("the %s table %s%s%s", table->kind, loading->dir,
                                   why ? ", which " : "", why ? why : "")
                 : NULL;
}

/* In a store, each level above a file costs a request. So there we look only above Parquet files
 * with a UUID in their names, as the writers of tables put one there. */
static bool may_be_in_table(const char *path)
{
    if (!tn_scheme_length(path))
        return true;
    return tn_format_of_path(path).container == tn_container_named("parquet") &&
           tn_has_random_word(tn_path_name(path));
}

bool tn_fail_table(tfdsname_error **error, const char *table)
{
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "these files may hold deleted rows, as they were not chosen by the log of %s", table);
    return tn_hint(error, "list the live files with the table's own library, and {give files}");
}

/* Sets `root` to the table that a real directory is or lies in, or to NULL. `seen` has the answers
 * so far, and owns them. */
static bool find_root(tn_store *store, const char *dir, GHashTable *seen, const char **root,
                      tfdsname_error **error)
{
    if (g_hash_table_lookup_extended(seen, dir, NULL, (void **)root))
        return true;
    g_auto(tn_loading) loading = {.store = store, .dir = dir};
    bool is_table = table_at(&loading);
    g_autofree char *parent = tn_path_parent(dir);
    char *key = g_strdup(dir);
    g_hash_table_insert(seen, key, NULL);
    *root = NULL;
    /* Access is often granted to one directory alone, and a table above it can't be known then. */
    if (loading.fault)
        return tn_reason_of(loading.fault) == TN_FORBIDDEN || tn_pass(error, &loading.fault);
    if (is_table)
        *root = key;
    else if (!tn_equal(parent, ".") && !find_root(store, parent, seen, root, error))
        return false;
    g_hash_table_insert(seen, g_strdup(dir), (char *)*root);
    return true;
}

bool tn_lies_in_table(tn_store *store, const char *real, bool *is_in_table, tfdsname_error **error)
{
    g_autoptr(GHashTable) seen = tn_text_set_new();
    const char *root;
    bool is_known = find_root(store, real, seen, &root, error);
    *is_in_table = is_known && root;
    return is_known;
}

/* Loads the table at log->dir, and fails unless its log can be followed. */
static bool follow(tn_loading *log, tfdsname_error **error)
{
    const struct table *table = table_at(log);
    tn_outcome outcome = TN_FOREIGN;
    g_autoptr(tfdsname_error) cause = NULL;
    if (table && table->layout) {
        tn_loading_reset(log, table->layout);
        outcome = table->layout->load(log, &cause);
    }
    if (log->fault || outcome == TN_BROKEN)
        return tn_pass(error, log->fault ? &log->fault : &cause);
    g_autofree char *words = outcome == TN_FOREIGN ? tn_table_here(log) : NULL;
    return outcome == TN_LOADED || tn_fail_table(error, words ? words : log->dir);
}

/* `files` are real paths below `root`. */
static bool require_live(tn_store *store, const char *root, const GPtrArray *files,
                         bool is_wildcard, tfdsname_error **error)
{
    g_auto(tn_loading) log = {.store = store, .dir = root};
    if (!follow(&log, error))
        return false;
    g_autofree char *start = tn_path_join(root, "");
    const char *removed = NULL;
    for (guint i = 0; is_wildcard && !removed && i < files->len; i++) {
        if (tn_is_removed(log.dataset, (char *)files->pdata[i] + strlen(start)))
            removed = files->pdata[i];
    }
    if (is_wildcard && !removed)
        return true;
    g_autofree char *table = tn_table_here(&log);
    if (removed)
        tn_fail(error, TFDSNAME_ERROR_METADATA, "the wildcard matches %s, which %s has removed",
                removed, table);
    else
        tn_fail_table(error, table);
    g_autofree char *quoted = tn_quote(root);
    return tn_hint(error, "open the table itself, %s; or list live files, and {give files}",
                   quoted);
}

bool tn_require_no_table(tn_store *store, const char *dir, const GPtrArray *relative_paths,
                         bool is_wildcard, tfdsname_error **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) files = tn_texts_new(); /* the last ones, which lie in one table */
    g_autofree char *parent = NULL;
    g_autofree char *real = NULL;
    const char *root = NULL;
    for (guint i = 0; i < (is_wildcard ? relative_paths->len : MIN(relative_paths->len, 1)); i++) {
        const char *relative = relative_paths->pdata[i];
        g_autofree char *path = *dir && *relative != '/' && !tn_scheme_length(relative)
                                    ? tn_path_join(dir, relative)
                                    : g_strdup(relative);
        if (!may_be_in_table(path))
            continue;
        /* The walk of a directory has looked at all that is below it. */
        g_autofree char *own = is_wildcard ? tn_path_parent(path) : g_strdup(dir);
        if (!tn_equal(own, parent)) {
            const char *last = root;
            g_free(parent);
            parent = g_steal_pointer(&own);
            g_free(real);
            if (!(real = tn_store_real_path(parent, error)) ||
                !find_root(store, real, seen, &root, error))
                return false;
            if (last && last != root && !require_live(store, last, files, is_wildcard, error))
                return false;
            if (last != root)
                g_ptr_array_set_size(files, 0);
        }
        if (root)
            g_ptr_array_add(files, tn_path_join(real, tn_path_name(path)));
    }
    return !root || require_live(store, root, files, is_wildcard, error);
}
